"""An analysis as data, so that a sweep can run it without knowing what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

Row = dict[str, Any]


class Column(NamedTuple):
    kind: str  # a pandas type
    value: Callable[[Any], Any]  # from a result
    title: str | None = None  # if it is printed. {unit} stands for what the `unit` column says.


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
    status: Callable[[Any], str] = lambda result: "ok"
    doubt: str | None = None  # a flag column. Where it is set, its name is printed for the first.
