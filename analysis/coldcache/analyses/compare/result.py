"""What `compare` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from coldcache.analyses.breakeven.result import describe
from coldcache.analyses.compare.entry import Entry
from coldcache.analyses.curve import unit_of
from coldcache.analyses.document import header
from coldcache.support.lazy import DataFrame, Figure, data_frame


@dataclass(frozen=True)
class Comparison:
    """`comparison[name]` is an entry."""

    entries: tuple[Entry, ...]  # fastest first, by `steady_cycles`
    block_bytes: int  # the smallest of the workloads' blocks
    max_blocks: int  # longer messages are extrapolated
    seed: int
    versions: Mapping[str, str] = field(repr=False)
    notes: tuple[str, ...]

    def __getitem__(self, name: str) -> Entry:
        return {entry.name: entry for entry in self.entries}[name]

    @property
    def unit(self) -> str:
        """What a length counts: a block, a byte or a call."""
        return unit_of([entry.curve.experiment for entry in self.entries])

    def setting(self, *, for_figure: bool = False) -> str:
        """The machine and scenario in a few words."""
        each = (describe(e.curve.experiment, for_figure=for_figure) for e in self.entries)
        return "; ".join(dict.fromkeys(each))

    def table(self) -> DataFrame:
        """One row for each workload."""
        return data_frame(
            {"name": e.name, **e.figures(), "fastest": e.fastest_text(), **e.verdicts}
            for e in self.entries
        )

    def plot(self) -> Figure:
        from coldcache.analyses.compare.plots import plot_comparison

        return plot_comparison(
            self.entries,
            self.unit,
            self.block_bytes,
            self.max_blocks,
            self.setting(for_figure=True),
        )

    def to_dict(self) -> dict[str, Any]:
        experiments = {entry.name: entry.curve.experiment.to_dict() for entry in self.entries}
        return {
            **header(experiments, self.seed, self.versions, self.notes),
            "block_bytes": self.block_bytes,
            "max_blocks": self.max_blocks,
            "unit": self.unit,
            "trials": self.entries[0].curve.trials,
            "workloads": [entry.to_dict() for entry in self.entries],
        }
