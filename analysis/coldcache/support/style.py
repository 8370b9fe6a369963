"""The one plot style. It can be read by colour-blind readers and in grey.

Colour never tells two things apart by itself: lines also differ in dashes and markers, and areas
in hatching. Nothing here touches pyplot or Matplotlib's global settings. The helpers treat their
text as plain text; pass any other text that a user can choose through `literal`.
"""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import ScaledTranslation

from coldcache.support.plot import DPI, Plot
from coldcache.support.text import printable

# Okabe and Ito's palette, without its yellow, which is too pale for a line on white.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK = "#E69F00", "#56B4E9", "#222222"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK)
GREY, SILVER, PALE = "#6B6B6B", "#BBBBBB", "#E4E4E4"

SEQUENTIAL = matplotlib.colormaps["cividis"]
DIVERGING = LinearSegmentedColormap.from_list("coldcache", [BLUE, "#F7F7F7", VERMILION])

FONT_POINTS = 9
LEGEND: Mapping[str, Any] = {"frameon": False, "fontsize": FONT_POINTS}
END_LABEL = "end-label"  # the `get_label()` of the texts that `label_ends` draws

# Their counts have no common factor, so the first 45 series all differ without colour.
_DASHES = ("solid", (0, (4, 1.5)), (0, (1, 1.2)), (0, (4, 1.2, 1, 1.2)), (0, (2, 2)))
_MARKERS = "os^DvPX<>"
_KEY_INCHES = (0.06, 0.22, 0.38)  # from the axes: a key's start, marker and end


class EndLabel(NamedTuple):
    text: str
    y: float
    look: Mapping[str, Any] | None = None  # of its line, which is shown before the text


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (6.8, 3.8), **grid: Any
) -> tuple[Plot, list[Axes]]:
    """A figure of `size` inches and its axes, row by row. `grid` goes to `Figure.subplots`."""
    figure = Plot(figsize=size, dpi=DPI, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    panels = list(figure.subplots(rows, columns, squeeze=False, **grid).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelcolor=INK, labelsize=FONT_POINTS)
        axes.grid(axis="y", color=PALE, linewidth=0.7)
        axes.set_axisbelow(True)
    return figure, panels


def series_style(index: int, layer: int = 0) -> dict[str, Any]:
    """Keywords for `Axes.plot`. Hollow markers grow with `layer`, so that equal points all show."""
    return {
        "color": PALETTE[index % len(PALETTE)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.5,
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": 4 + 2.8 * min(layer, 3),
        "fillstyle": "none",
    }


def shade_past(axes: Axes, start: float, end: float) -> str:
    """Shades what was extrapolated, and gives the words for the axis's label."""
    if end <= start:
        return ""
    axes.axvspan(start, end, color=PALE, alpha=0.5, linewidth=0)
    return "; shaded: extrapolated"


def literal(text: object) -> str:
    """Text that Matplotlib draws as typed, and not as mathematics."""
    return printable(text).replace("$", r"\$")


def shortened(text: str, columns: int) -> str:
    """As `literal`, and cut so that a long name leaves room to plot."""
    return literal(text if len(text) <= columns else f"{text[: columns - 1]}\u2026")


def label_axes(
    axes: Axes, *, x: str | None = None, y: str | None = None, title: str | None = None
) -> None:
    """Give each axis its unit, as in "message length (blocks)"."""
    if x is not None:
        axes.set_xlabel(literal(x), fontsize=FONT_POINTS, color=INK)
    if y is not None:
        axes.set_ylabel(literal(y), fontsize=FONT_POINTS, color=INK)
    if title is not None:
        axes.set_title(literal(title), loc="left", fontsize=FONT_POINTS + 1, color=INK)


def headline(figure: Figure, text: str, setting: str = "") -> None:
    """One title above all the panels, and their `setting` in small print below them."""
    figure.suptitle(literal(text), x=0.01, ha="left", fontsize=FONT_POINTS + 2, color=INK)
    if setting:
        small_print = literal(textwrap.fill(setting, int(15 * figure.get_figwidth())))
        figure.supxlabel(small_print, x=0.01, ha="left", fontsize=FONT_POINTS - 1, color=INK)


def count_ticks(axis: Axis, most: int = 7) -> None:
    """Whole numbers with thousands separators."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(nbins=most, integer=True, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{value:,.10g}".replace("-", "\u2212"))
    )


def label_ends(axes: Axes, labels: Sequence[EndLabel]) -> None:
    """Names lines to the right of the axes, moved apart where they would overlap.

    Call it last, when the limits and the scale are final.
    """
    axes.get_ylim()  # applies any autoscaling that is still pending
    to_axes = axes.transData + axes.transAxes.inverted()
    line_height = 1.5 * FONT_POINTS / 72 * axes.figure.dpi / axes.bbox.height
    ordered = sorted(labels, key=lambda label: label.y)
    heights = [float(to_axes.transform((1, label.y))[1]) for label in ordered]
    for label, height in zip(ordered, _spread(heights, line_height), strict=True):
        edge = ScaledTranslation(1, height, axes.transAxes)  # type: ignore[arg-type]
        beside = axes.figure.dpi_scale_trans + edge
        if label.look:
            look = {**label.look, "markevery": [1], "transform": beside, "clip_on": False}
            axes.figure.add_artist(Line2D(_KEY_INCHES, [0, 0, 0], **look)).set_in_layout(False)
        axes.text(
            _KEY_INCHES[0] + (_KEY_INCHES[-1] if label.look else 0),
            0,
            literal(label.text),
            transform=beside,
            label=END_LABEL,
            color=INK,
            fontsize=FONT_POINTS,
            va="center",
        )


def _spread(heights: Sequence[float], gap: float) -> list[float]:
    """Rising heights at least `gap` apart, and between 0 and 1 if they fit."""
    spread: list[float] = []
    for height in heights:
        spread.append(max(height, spread[-1] + gap if spread else 0.0))
    return [min(height, 1 - gap * (len(spread) - 1 - rank)) for rank, height in enumerate(spread)]
