"""An analysis as data, so that a sweep can run it without knowing what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from coldcache.workload.catalog import load_workload
from coldcache.workload.spec import Workload

Row = dict[str, Any]


class Column(NamedTuple):
    kind: str  # a pandas type
    value: Callable[[Any], Any]  # from a result
    title: str | None = None  # if it is printed. {unit} stands for what the `unit` column says.


def count_columns(
    titles: Mapping[str, str | None], counts: Callable[[Any], Mapping[str, int] | None]
) -> dict[str, Column]:
    """A column for each of a result's `counts`. One that it lacks is left empty."""

    def column(name: str) -> Column:
        return Column("Int64", lambda result: (counts(result) or {}).get(name), titles[name])

    return {name: column(name) for name in titles}


@dataclass(frozen=True)
class Analysis:
    name: str
    # It is called with the workloads, and then keywords: its settings, the shared options and
    # `jobs`. Its result has `notes` and `versions`.
    function: Callable[..., Any]
    workloads: tuple[str, ...]  # what a study calls them
    settings: Mapping[str, Any]  # the type of each
    columns: Mapping[str, Column]  # of a sweep's table. The first is the one that is plotted.
    headline: str = "{}"  # of a plot, with a place for each workload's name
    platform: Callable[[Any], str] = lambda result: result.experiment.platform  # and under that
    status: Callable[[Any], str] = lambda result: "ok"
    bars: str = ""  # what a column's NAME_low and NAME_high show in a plot
    doubt: str | None = None  # a flag column. Where it is set, its name is printed for the first.
    # What a study's name for a workload stands for, given the point's other settings.
    load: Callable[[str, Mapping[str, Any]], Workload | Path] = lambda name, _: load_workload(name)
    options: tuple[str, ...] | None = None  # the shared ones that it takes, unless it takes all
