"""The cost a block of several workloads, against message length."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from coldcache.analyses.breakeven.plots import length_label
from coldcache.analyses.compare.entry import Entry
from coldcache.analyses.compare.ranges import message_cycles
from coldcache.support import style

_POINTS = 400
_INCHES_A_LABEL = 0.22


def plot_comparison(
    entries: Sequence[Entry], unit: str, block_bytes: int, max_blocks: int, setting: str
) -> Figure:
    changes = [lengths.first for entry in entries for lengths in entry.fastest]
    end = max(max_blocks, 2 * max(changes))
    lengths = np.unique(np.geomspace(1, end, _POINTS).round().astype(np.int64))
    figure, (axes,) = style.new_figure(size=(6.8, max(4.2, 1 + _INCHES_A_LABEL * len(entries))))
    labels = []
    for index, entry in enumerate(entries):
        cycles = message_cycles(entry.curve, lengths, block_bytes) / lengths
        line = style.series_style(index)
        axes.plot(lengths, cycles, label=style.literal(entry.name), **line)
        labels.append(style.EndLabel(entry.name, cycles[-1], line["color"]))
    axes.set(xscale="log", yscale="log", xlim=(1, end))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5), numticks=100))
        axis.set_minor_formatter(NullFormatter())
        style.count_ticks(axis)
    if end > max_blocks:
        axes.axvspan(max_blocks, end, color=style.PALE, alpha=0.5, linewidth=0)
    shade = "; shaded: extrapolated" if end > max_blocks else ""
    style.label_axes(
        axes,
        x=length_label(unit, block_bytes, shade),
        y=f"mean cycles a {unit}",
        title=setting,
    )
    style.headline(figure, "The lowest line is the fastest")
    if len(labels) <= len(style.PALETTE):
        style.label_ends(axes, labels)
    else:  # colours repeat, and only a legend shows the dashes
        lines = sorted(axes.lines, key=lambda drawn: -np.asarray(drawn.get_ydata())[-1])
        figure.legend(
            handles=lines, loc="outside right center", frameon=False, fontsize=style.FONT_POINTS
        )
    return figure
