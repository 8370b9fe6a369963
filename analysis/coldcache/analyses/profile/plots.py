"""A profile's costliest functions by cause, and its misses against cache size."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes

from coldcache.analyses.cause_bars import draw_cause_bars
from coldcache.analyses.profile.miss_curve import Point
from coldcache.experiments.experiment import Experiment
from coldcache.support import style
from coldcache.support.plot import Plot, record
from coldcache.support.units import format_size

_MOST_FUNCTIONS = 10


def plot_profile(
    subject: Experiment,
    functions: Sequence[Mapping[str, Any]],
    curves: Mapping[str, Sequence[Point]] | None,
) -> Plot:
    figure, panels = style.new_figure(2 if curves else 1, size=(7.4, 7.0 if curves else 3.8))
    style.headline(figure, f"{subject.workload.name} on {subject.platform}")
    _draw_functions(panels[-1], functions[:_MOST_FUNCTIONS])
    if curves:
        _draw_curves(panels[0], subject, curves)
    return figure


def _draw_functions(axes: Axes, functions: Sequence[Mapping[str, Any]]) -> None:
    draw_cause_bars(axes, [each["name"] for each in functions], functions, functions[0]["cycles"])
    style.label_axes(axes, title="The costliest functions")


def _draw_curves(axes: Axes, subject: Experiment, curves: Mapping[str, Sequence[Point]]) -> None:
    axes.set_xscale("log", base=2)
    axes.set_yscale("symlog", linthresh=1)  # before any line, or the margins are a linear scale's
    labels = []
    for index, (name, points) in enumerate(curves.items()):
        line, own = style.series_style(index), getattr(subject.machine, name).size
        sizes, misses = [p.size for p in points], [p.misses for p in points]
        axes.plot(sizes, misses, **line)
        record(axes, "miss curve", name=name, size_bytes=sizes, misses=misses)
        for point in (point for point in points if point.size == own):
            axes.plot(own, point.misses, "o", markersize=11, fillstyle="none", color=line["color"])
        labels.append(style.EndLabel(name, misses[-1], line))
    axes.xaxis.set_major_formatter(lambda size, _: format_size(int(size)))
    style.count_ticks(axes.yaxis)
    title = "Misses against cache size; a ring marks the machine's own"
    style.label_axes(axes, x="cache size", y="misses (line fills)", title=title)
    style.label_ends(axes, labels)
