"""Cycles as stacked bars, by what the core was doing or waiting for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from coldcache.engines.measurements import CAUSES
from coldcache.support import style
from coldcache.support.plot import record

_LABEL_COLUMNS = 32
_LOOKS = {  # label, colour and hatching
    "cycles": ("all causes", style.SILVER, ""),  # gem5 does not tell them apart
    "issue_cycles": ("instructions", style.SILVER, ""),
    "interlock_cycles": ("interlocks", style.GREEN, ""),
    "branch_cycles": ("branches", style.PURPLE, "..."),
    "fetch_miss_cycles": ("code misses", style.SKY, "///"),
    "data_miss_cycles": ("data misses", style.ORANGE, "xxx"),
    "write_stall_cycles": ("write stalls", style.INK, ""),
}


def draw_cause_bars(
    axes: Axes, names: Sequence[str], cycles: Sequence[Mapping[str, float]], longest: float
) -> None:
    """A bar for each name, from the top down, with room for one of `longest` cycles."""
    totals = np.zeros(len(names))
    for cause in CAUSES if cycles[0].get(CAUSES[0]) is not None else ["cycles"]:
        label, colour, hatch = _LOOKS[cause]
        own = [each[cause] for each in cycles]
        record(axes, "cycles by cause", name=names, cause=label, cycles=own)
        if any(own):
            look: dict[str, Any] = {
                "color": colour,
                "hatch": hatch,
                "edgecolor": style.INK,
                "linewidth": 0.4,
            }
            bars = axes.barh(range(len(names)), own, 0.62, totals, label=label, **look)
            totals = totals + own
    texts = [f"{total:,.0f}" for total in totals]
    axes.bar_label(bars, texts, padding=3, fontsize=style.FONT_POINTS, color=style.INK)
    axes.set_yticks(range(len(names)), [style.shortened(name, _LABEL_COLUMNS) for name in names])
    axes.set(xlim=(0, 1.25 * longest), ylim=(len(names) - 0.5, -0.5))
    axes.grid(visible=False)
    axes.figure.legend(
        *axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, **style.LEGEND
    )
    style.label_axes(axes, x="time (cycles)")
    style.count_ticks(axes.xaxis, most=4)
