"""A sweep as lines or as a heat map, with a panel for each value of any further axes."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator, NullLocator

from coldcache.errors import InputError
from coldcache.support import style
from coldcache.support.names import choose
from coldcache.support.plot import Plot, record
from coldcache.support.text import listed
from coldcache.support.units import format_size
from coldcache.sweep.grid import Grid
from coldcache.sweep.settings import is_size
from coldcache.sweep.sweepable import unit_of

_MOST_PANELS = 12
_MOST_LINES = 14
_MOST_TICKS = 12
_MOST_LABELLED_CELLS = 160
_WIDE_RANGE = 12  # a ratio of values beyond which a scale is logarithmic
_UNITS = {"switch_every": "blocks", "quantum": "cycles"}


class Arrangement(NamedTuple):
    value: str
    kind: str
    x: str
    y: str | None  # a map's rows, or the lines
    panels: list[str]
    unit: str = ""  # of a message's length


def choose_layout(study: Grid, value: str | None, kind: str | None) -> Arrangement:
    """The last axis that varies runs across, and the one before it gives the rows or lines."""
    numeric = [
        name for name, each in study.analysis.columns.items() if each.kind in ("Int64", "Float64")
    ]
    value = choose("column to plot", value or numeric[0], numeric)
    varying = [name for name, values in study.axes.items() if len(values) > 1]
    *others, x = varying or list(study.axes)
    y = others.pop() if others else None
    few_names = y is None or (
        not _are_numbers(study.axes[y]) and len(study.axes[y]) <= len(style.PALETTE)
    )
    kind = choose("kind of plot", kind or ("lines" if few_names else "map"), ("lines", "map"))
    if kind == "lines" and y and len(study.axes[y]) > _MOST_LINES:
        raise InputError(f"{y} has over {_MOST_LINES} values, too many for lines. Draw a map.")
    if (panels := math.prod(len(study.axes[name]) for name in others)) > _MOST_PANELS:
        raise InputError(
            f"A plot would need {panels:,} panels for {', '.join(others)}, over the limit of "
            f"{_MOST_PANELS}. Put the longest axes last in [grid], or draw from the --out table."
        )
    return Arrangement(value, kind, x, y, others)


def plot_sweep(
    study: Grid,
    table: Mapping[str, np.ndarray],
    platforms: Sequence[str],
    value: str | None,
    kind: str | None,
) -> Plot:
    layout = choose_layout(study, value, kind)._replace(unit=unit_of(table))
    shape = (-1, len(study.axes[layout.y]) if layout.y else 1, len(study.axes[layout.x]))
    values, status = (table[name].reshape(shape) for name in (layout.value, "status"))
    columns = min(2, len(values))
    rows = -(-len(values) // columns)
    size = (6.8 if columns == 1 else 10.5, 0.6 + 3.4 * rows)
    figure, panels = style.new_figure(rows, columns, size=size, sharey=layout.kind == "lines")
    names = [study.fixed.get(each, each.upper()) for each in study.analysis.workloads]
    ends = [f"{layout.value}_{end}" for end in ("low", "high")]
    has_bars = layout.kind == "lines" and study.analysis.bars and ends[0] in table
    setting = [f"On {listed(platforms)}."] if platforms else []
    setting += [study.analysis.bars] if has_bars else []
    title = study.description or study.analysis.headline.format(*names)
    style.headline(figure, title, " ".join(setting))
    bars = np.stack([table[end].reshape(shape) for end in ends], -1) if has_bars else None
    for unused in panels[len(values) :]:
        unused.remove()
    panels = panels[: len(values)]
    places = itertools.product(*(study.axes[name] for name in layout.panels))
    for panel, (axes, place) in enumerate(zip(panels, places, strict=True)):
        cells, states = values[panel], status[panel]
        words = [f"{n} = {_label(n, v)}" for n, v in zip(layout.panels, place, strict=True)]
        style.label_axes(axes, x=_title(layout.x), title=", ".join(words))
        for (row, column), cell in np.ndenumerate(cells):
            at = {layout.y: row, layout.x: column}
            point: dict[str, Any] = {
                name: _label(name, study.axes[name][i]) for name, i in at.items() if name
            }
            point |= {
                layout.value: cell if np.isfinite(cell) else None,
                "status": states[row, column],
            }
            point |= {} if bars is None else dict(zip(ends, bars[panel, row, column], strict=True))
            record(axes, ", ".join(words), **point)
    if layout.kind == "lines":
        _draw_lines(panels, study, layout, values, status, bars)
    else:
        _draw_maps(panels, study, layout, values, status)
    return figure


def _draw_maps(
    panels: list[Axes], study: Grid, layout: Arrangement, values: np.ndarray, status: np.ndarray
) -> None:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    norm = LogNorm(low, high) if _is_wide(known) else Normalize(low, max(high, low + 1))
    colours = style.SEQUENTIAL.with_extremes(bad=style.PALE)
    is_labelled = values[0].size <= _MOST_LABELLED_CELLS
    for axes, cells, states in zip(panels, values, status, strict=True):
        image = axes.imshow(cells, cmap=colours, norm=norm, origin="lower", aspect="auto")
        axes.grid(visible=False)
        _name_ticks(axes.xaxis, layout.x, study.axes[layout.x])
        _name_ticks(axes.yaxis, layout.y or "", study.axes[layout.y] if layout.y else [""])
        style.label_axes(axes, y=_title(layout.y or ""))
        if not is_labelled:
            axes.plot(*np.nonzero(states == "error")[::-1], "x", color=style.VERMILION)
            continue
        for (row, column), cell in np.ndenumerate(cells):
            text = _number(cell) if np.isfinite(cell) else states[row, column].replace("ok", "")
            ink = "white" if np.isfinite(cell) and norm(cell) < 0.55 else style.INK
            axes.text(column, row, text, color=ink, fontsize=8, ha="center", va="center")
    bar = panels[0].figure.colorbar(image, ax=panels, shrink=0.9)
    key = "; grey: never" if not is_labelled and (status == "never").any() else ""
    style.label_axes(bar.ax, y=_title(layout.value, layout.unit) + key)
    _value_ticks(bar.ax, layout.value, is_log=_is_wide(known))


def _draw_lines(
    panels: list[Axes],
    study: Grid,
    layout: Arrangement,
    values: np.ndarray,
    status: np.ndarray,
    bars: np.ndarray | None,
) -> None:
    across = study.axes[layout.x]
    is_even = _are_numbers(across) and not _is_wide(np.array(across)) and not is_size(layout.x)
    x = np.array(across) if is_even else np.arange(len(across))
    order = np.argsort(x)
    is_log = _is_wide(values[np.isfinite(values)])
    joined: dict[str, Any] = {} if _are_numbers(across) else {"linestyle": "none"}
    count = values.shape[1]
    looks = [style.series_style(index, layer=count - 1 - index) | joined for index in range(count)]
    highest = values[np.isfinite(values)].max(initial=1)
    is_never = (status == "never") & np.isnan(values)
    never = np.where(is_never, highest * (3 if is_log else 1.3), np.nan)  # where it is drawn
    for axes, lines, ends in zip(panels, values, bars, strict=True) if bars is not None else ():
        for line, (low, high), look in zip(lines, ends.transpose(0, 2, 1), looks, strict=True):
            axes.errorbar(
                x, line, [line - low, high - line], fmt="none", ecolor=look["color"], capsize=3
            )
    for axes, lines, nevers in zip(panels, values, never, strict=True):
        for line, heights, look in zip(lines, nevers, looks, strict=True):
            axes.plot(x[order], line[order], **look)
            axes.plot(x, heights, **look)[0].set_linestyle("none")
        if not is_even:
            _name_ticks(axes.xaxis, layout.x, across)
        elif len(across) <= _MOST_TICKS:
            axes.set_xticks(x)
        style.label_axes(axes, y=_title(layout.value, layout.unit))
        axes.set_yscale("log" if is_log else "linear")
        axes.margins(y=0.15)
        _value_ticks(axes, layout.value, is_log=is_log)
    if not is_log:
        panels[0].set_ylim(bottom=0)
    if is_never.any():
        _mark_never(panels, highest, np.nanmax(never))
    for axes, lines in zip(panels, np.fmax(values, never), strict=True) if layout.y else ():
        style.label_ends(axes, _line_names(axes, study, layout.y or "", lines[:, order], looks))


def _mark_never(panels: list[Axes], highest: float, height: float) -> None:
    """A band of its own above the scale, so that nobody reads a number off it."""
    (bottom, top), edge = panels[0].get_ylim(), math.sqrt(highest * height)
    ticks = [tick for tick in panels[0].get_yticks() if bottom <= tick < edge]
    for axes in panels:
        axes.axhspan(edge, top, color=style.PALE, alpha=0.5, linewidth=0)
        axes.set_yticks([*ticks, height], [*map(_number, ticks), "never"])
        axes.set_ylim(bottom, top)


def _line_names(
    axes: Axes, study: Grid, name: str, lines: np.ndarray, looks: list[dict[str, Any]]
) -> list[style.EndLabel]:
    labels = []
    for value, line, look in zip(study.axes[name], lines, looks, strict=True):
        text = _label(name, value)
        text = text if isinstance(value, str) else f"{name} = {text}"
        height = line[-1] if np.isfinite(line[-1]) else axes.get_ylim()[1]
        labels.append(style.EndLabel(text, height, look))
    return labels


def _value_ticks(axes: Axes, column: str, *, is_log: bool) -> None:
    if is_log:
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_minor_locator(NullLocator())
    elif column == "break_even":
        style.count_ticks(axes.yaxis)
    axes.yaxis.set_major_formatter("{x:,.10g}")
    axes.tick_params(labelsize=style.FONT_POINTS)


def _name_ticks(axis: Any, name: str, values: Sequence[Any]) -> None:
    places = range(0, len(values), -(-len(values) // _MOST_TICKS) if _are_numbers(values) else 1)
    labels = [style.literal(_label(name, values[place])) for place in places]
    is_crowded = axis.axis_name == "x" and sum(map(len, labels)) > 50
    axis.set_ticks(places, labels, **({"rotation": 35, "ha": "right"} if is_crowded else {}))


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(type(value) in (int, float) for value in values)


def _is_wide(values: np.ndarray) -> bool:
    return bool(values.size and values.min() > 0 and values.max() > _WIDE_RANGE * values.min())


def _title(name: str, length_unit: str = "") -> str:
    unit = f"{length_unit}s" if "crossing" in name or name == "break_even" else _UNITS.get(name)
    return f"{name} ({unit})" if unit else name


def _label(name: str, value: Any) -> str:
    if value is None or value == ():
        return "none"
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if is_size(name):
        return format_size(value)
    return f"{value:,}" if type(value) is int else str(value)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 or value == round(value) else f"{value:.3g}"
