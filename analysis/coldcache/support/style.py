"""The one plot style: colours that colour-blind readers can tell apart, units and direct labels.

Nothing here touches pyplot or Matplotlib's global settings. Importing this module imports
Matplotlib, which is slow: import it where a plot is asked for. The helpers below treat their
text as plain text; pass any other text that a user can choose through `literal`.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from coldcache.errors import InputError
from coldcache.support.files import PathLike, atomic_path, check_writable
from coldcache.support.text import printable

# Okabe and Ito's palette, without its yellow, which is too pale for a line on white.
BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, INK = "#E69F00", "#56B4E9", "#222222"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK)
GREY, PALE = "#6B6B6B", "#E4E4E4"

SEQUENTIAL = matplotlib.colormaps["cividis"]
DIVERGING = LinearSegmentedColormap.from_list("coldcache", [BLUE, "#F7F7F7", VERMILION])

FONT_POINTS = 9
FORMATS = ("png", "svg", "pdf")
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_DPI = 130
# Without dates, the same plot is the same file.
_METADATA: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Plot(Figure):
    """A figure that Jupyter shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return figure_bytes(self, "png")


class EndLabel(NamedTuple):
    text: str
    y: float
    colour: str


def new_figure(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (6.8, 3.8), **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `size` inches and its axes, row by row. `grid` goes to `Figure.subplots`."""
    figure = Plot(figsize=size, dpi=_DPI, layout="constrained", facecolor="white")
    FigureCanvasAgg(figure)
    panels = list(figure.subplots(rows, columns, squeeze=False, **grid).flat)
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(GREY)
        axes.tick_params(color=GREY, labelcolor=INK, labelsize=FONT_POINTS)
        axes.grid(axis="y", color=PALE, linewidth=0.7)
        axes.set_axisbelow(True)
        axes.set_prop_cycle(color=PALETTE)
    return figure, panels


def series_style(index: int) -> dict[str, Any]:
    """Keywords for `Axes.plot`. When the colours run out, the dashes change."""
    lap, place = divmod(index, len(PALETTE))
    return {"color": PALETTE[place], "linestyle": _DASHES[lap % len(_DASHES)], "linewidth": 1.8}


def literal(text: object) -> str:
    """Text that Matplotlib draws as typed, and not as mathematics."""
    return printable(text).replace("$", r"\$")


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


def headline(figure: Figure, text: str) -> None:
    """One title above all the panels."""
    figure.suptitle(literal(text), x=0.01, ha="left", fontsize=FONT_POINTS + 2, color=INK)


def count_ticks(axis: Axis) -> None:
    """Whole numbers with thousands separators."""
    if axis.get_scale() == "linear":
        axis.set_major_locator(MaxNLocator(nbins=7, integer=True, steps=[1, 2, 5, 10]))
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
        axes.text(
            1.015,
            height,
            literal(label.text),
            transform=axes.transAxes,
            color=label.colour,
            fontsize=FONT_POINTS,
            va="center",
        )


def _spread(heights: Sequence[float], gap: float) -> list[float]:
    """Rising heights at least `gap` apart, and between 0 and 1 if they fit."""
    spread: list[float] = []
    for height in heights:
        spread.append(max(height, spread[-1] + gap if spread else 0.0))
    return [min(height, 1 - gap * (len(spread) - 1 - rank)) for rank, height in enumerate(spread)]


def figure_bytes(figure: Figure, kind: str = "png") -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "coldcache"}):  # else its ids are random
        figure.savefig(buffer, format=kind, dpi=_DPI, metadata=_METADATA.get(kind))
    return buffer.getvalue()


def check_figure_path(path: PathLike) -> str:
    """The format that `path` asks for. Call it before the work, so that a bad path costs none."""
    kind = Path(path).suffix.lower().lstrip(".")
    if kind not in FORMATS:
        raise InputError(f"Cannot draw {path}: end its name with .png, .svg or .pdf.")
    check_writable(path)
    return kind


def save_figure(figure: Figure, path: PathLike) -> None:
    drawn = figure_bytes(figure, check_figure_path(path))
    with atomic_path(path) as scratch:
        scratch.write_bytes(drawn)
