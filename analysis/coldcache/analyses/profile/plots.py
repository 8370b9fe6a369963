"""A profile's costliest functions by cause, and its misses against cache size."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coldcache.analyses.profile.miss_curve import Point
from coldcache.engines.measurements import CAUSES
from coldcache.experiments.experiment import Experiment
from coldcache.support import style
from coldcache.support.units import format_size

_MOST_FUNCTIONS = 10
_LABEL_COLUMNS = 32


def plot_profile(
    subject: Experiment,
    functions: Sequence[Mapping[str, Any]],
    curves: Mapping[str, Sequence[Point]] | None,
) -> Figure:
    figure, panels = style.new_figure(2 if curves else 1, size=(7.4, 7.0 if curves else 3.8))
    style.headline(figure, f"{subject.workload.name} on {subject.machine.name}")
    _draw_functions(panels[-1], functions[:_MOST_FUNCTIONS])
    if curves:
        _draw_curves(panels[0], subject, curves)
    return figure


def _draw_functions(axes: Axes, functions: Sequence[Mapping[str, Any]]) -> None:
    left = np.zeros(len(functions))
    for cause, colour in zip(CAUSES, style.PALETTE, strict=False):
        cycles = [each[cause] for each in functions]
        label = cause.removesuffix("_cycles").replace("_", " ")
        axes.barh(range(len(functions)), cycles, 0.62, left, color=colour, label=label)
        left = left + cycles
    names = [style.literal(each["name"][:_LABEL_COLUMNS]) for each in functions]
    axes.set_yticks(range(len(functions)), names)
    axes.invert_yaxis()
    axes.grid(visible=False)
    axes.legend(loc="lower right", frameon=False, fontsize=style.FONT_POINTS, handlelength=1)
    style.label_axes(axes, x="time (cycles)", title="The costliest functions")
    style.count_ticks(axes.xaxis)
    axes.xaxis.get_major_locator().set_params(nbins=4)  # type: ignore[call-arg]


def _draw_curves(axes: Axes, subject: Experiment, curves: Mapping[str, Sequence[Point]]) -> None:
    axes.set_xscale("log", base=2)
    axes.set_yscale("symlog", linthresh=1)  # before any line, or the margins are a linear scale's
    labels = []
    for index, (name, points) in enumerate(curves.items()):
        line, own = style.series_style(index), getattr(subject.machine, name).size
        axes.plot([p.size for p in points], [p.misses for p in points], marker=".", **line)
        for point in (point for point in points if point.size == own):
            axes.plot(own, point.misses, "o", markersize=9, fillstyle="none", color=line["color"])
        labels.append(style.EndLabel(name, points[-1].misses, line["color"]))
    axes.xaxis.set_major_formatter(lambda size, _: format_size(int(size)))
    style.count_ticks(axes.yaxis)
    title = "Misses against cache size; a ring marks the machine's own"
    style.label_axes(axes, x="cache size", y="misses (line fills)", title=title)
    style.label_ends(axes, labels)
