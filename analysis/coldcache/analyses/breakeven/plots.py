"""Two cycle curves, and their difference with its confidence band."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coldcache.analyses.breakeven.figures import BreakEvenFigures
from coldcache.support import style

_FEWEST_BLOCKS = 8
_MOST_POINTS = 2000
_MOST_MARKERS = 24
_TITLE_WIDTH = 72  # characters


def plot_breakeven(result: BreakEvenFigures, answer: str, setting: str) -> Figure:
    figure, (totals, gap) = style.new_figure(2, size=(6.8, 5.2), sharex=True, height_ratios=[3, 2])
    style.headline(figure, fill(answer, _TITLE_WIDTH))
    style.label_axes(totals, title=fill(setting, _TITLE_WIDTH))
    draw_gap(gap, result)
    draw_curves(totals, result)
    totals.set_xlabel("")
    return figure


def draw_curves(axes: Axes, result: BreakEvenFigures) -> None:
    lengths = _lengths(result)
    columns = result.columns(lengths)
    labels = []
    for side, name, colour in zip("ab", result.names, style.PALETTE, strict=False):
        _draw_line(axes, result, lengths, columns[f"{side}_cycles"], colour)
        labels.append(style.EndLabel(name, columns[f"{side}_cycles"][-1], colour))
    axes.set_ylim(bottom=0)
    _finish(axes, result, "mean cycles")
    style.label_ends(axes, labels)


def draw_gap(axes: Axes, result: BreakEvenFigures) -> None:
    lengths = _lengths(result)
    columns = result.columns(lengths)
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    band = (columns["difference_low"], columns["difference_high"])
    axes.fill_between(lengths, *band, color=style.INK, alpha=0.15, linewidth=0)
    _draw_line(axes, result, lengths, columns["difference"], style.INK)
    labels = [style.EndLabel("simulated, 95% band", columns["difference"][-1], style.INK)]
    if result.predictions:
        predicted = columns["b_predicted"] - columns["a_predicted"]
        axes.plot(lengths, predicted, color=style.GREEN, linestyle="dotted", linewidth=1.8)
        labels.append(style.EndLabel("closed form", predicted[-1], style.GREEN))
    if result.crossing:
        axes.annotate(
            f"{result.crossing:,.2f}",
            (result.crossing, 0),
            xytext=(5, 5),
            textcoords="offset points",
            fontsize=style.FONT_POINTS,
        )
    a, b = result.names
    style.label_axes(axes, title=f"{b} minus {a}")
    _finish(axes, result, "cycles")
    style.label_ends(axes, labels)


def length_label(unit: str, block_bytes: int, remark: str) -> str:
    size = f"{block_bytes}-byte " * (block_bytes > 1)
    return f"{'number of calls' if unit == 'call' else 'message length'} ({size}{unit}s{remark})"


def _lengths(result: BreakEvenFigures) -> np.ndarray:
    """Far enough to show the last crossing, or with none, all that was asked for."""
    last = result.crossings[-1].blocks if result.crossings else None
    end = result.max_blocks if last is None else max(2 * last, _FEWEST_BLOCKS)
    if last is not None and last <= result.max_blocks:
        end = min(end, result.max_blocks)
    spread = np.linspace(1, max(end, 2), _MOST_POINTS).round().astype(np.int64)
    return np.union1d(spread, [min(end, result.max_blocks)])


def _draw_line(
    axes: Axes, result: BreakEvenFigures, lengths: np.ndarray, cycles: np.ndarray, colour: str
) -> None:
    within, past = lengths <= result.max_blocks, lengths >= result.max_blocks
    marker = "o" if len(lengths) <= _MOST_MARKERS else ""
    axes.plot(lengths[within], cycles[within], color=colour, marker=marker, markersize=3.5)
    axes.plot(lengths[past], cycles[past], color=colour, linestyle="dashed")


def _finish(axes: Axes, result: BreakEvenFigures, unit: str) -> None:
    if result.crossing:
        axes.axvline(result.crossing, color=style.GREY, linewidth=0.8, linestyle="dashed")
    dashes = "; dashed: extrapolated" if _lengths(result)[-1] > result.max_blocks else ""
    style.label_axes(axes, x=length_label(result.unit, result.block_bytes, dashes), y=unit)
    style.count_ticks(axes.xaxis)
    style.count_ticks(axes.yaxis)
