"""What `profile` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from coldcache.analyses.document import header
from coldcache.analyses.profile.costs import Costs, named, summed
from coldcache.analyses.profile.miss_curve import Point
from coldcache.experiments.experiment import Experiment
from coldcache.support.lazy import DataFrame, Figure, data_frame


@dataclass(frozen=True, eq=False)
class Profile:
    """`functions` and `lines` each add up to `total`, and start with the most cycles."""

    experiment: Experiment = field(repr=False)
    exit_status: int | None  # None for a call of a function
    stdout: bytes = field(repr=False)
    stderr: bytes = field(repr=False)
    total: Mapping[str, Any]  # a cause is None on gem5
    apart: Mapping[str, int] = field(repr=False)  # switches, and the cycles of others
    costs: Costs = field(repr=False)
    miss_curve: Mapping[str, list[Point]] | None = field(repr=False)
    seed: int
    versions: Mapping[str, str] = field(repr=False)
    notes: tuple[str, ...]

    @cached_property
    def functions(self) -> list[dict[str, Any]]:
        """Each one's own counts, without those of what it calls."""
        totals = summed(self.costs, lambda place: place.function)
        return [{"name": name, **named(counts)} for name, counts in totals.items()]

    @cached_property
    def lines(self) -> list[dict[str, Any]]:
        totals = summed(self.costs, lambda place: (place.file, place.line))
        return [{"file": at[0], "line": at[1], **named(counts)} for at, counts in totals.items()]

    def table(self) -> DataFrame:
        """One row for each function."""
        return data_frame(self.functions)

    def plot(self) -> Figure:
        """The miss curve, if there is one, and the costliest functions."""
        from coldcache.analyses.profile.plots import plot_profile

        return plot_profile(self.experiment, self.functions, self.miss_curve)

    def to_dict(self) -> dict[str, Any]:
        curves = self.miss_curve
        return {
            **header(self.experiment.to_dict(), self.seed, self.versions, self.notes),
            "exit_status": self.exit_status,
            "stdout": self.stdout.decode(errors="replace"),
            "stderr": self.stderr.decode(errors="replace"),
            "total": dict(self.total),
            **self.apart,
            "functions": self.functions,
            "lines": self.lines,
            "miss_curve": curves and {name: [*map(asdict, own)] for name, own in curves.items()},
        }
