"""An analysis as data, so that a sweep can run it without knowing what it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Row = dict[str, Any]


@dataclass(frozen=True)
class Analysis:
    name: str
    # It is called with the workloads, and then keywords: its settings, the shared options and
    # `jobs`. Its result has `notes` and `versions`.
    function: Callable[..., Any]
    workloads: tuple[str, ...]  # what a study calls them
    settings: Mapping[str, Any]  # the type of each
    columns: Mapping[str, str]  # of a sweep's table, with pandas types. The first is plotted.
    row: Callable[[Any], Row]  # a result's columns, and its `status` if that is not "ok"
    shown: Mapping[str, str]  # the columns to print, with their titles
    headline: str = "{}"  # of a plot, with a place for each workload's name
