"""What `compare` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from coldcache.analyses.breakeven.result import describe
from coldcache.analyses.compare.ranges import LengthRange
from coldcache.analyses.curve import Curve
from coldcache.analyses.document import header

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_MOST_SPELT = 3
_FIGURES = (
    *("code_bytes", "table_bytes", "ram_bytes"),
    *("setup_cycles", "cold_cycles", "warm_cycles", "steady_cycles"),
)


@dataclass(frozen=True)
class Entry:
    """One workload. Blocks are those of `Comparison.block_bytes`, and cycles are means."""

    name: str
    curve: Curve = field(repr=False)
    code_bytes: int | None  # the sizes are None for code that only gem5 can run
    table_bytes: int | None
    ram_bytes: int | None
    # These three mean the same in any scenario, so they ignore --start, --phase and switches.
    setup_cycles: float  # from a cold start
    cold_cycles: float  # the set-up and a message of one block, from a cold start
    warm_cycles: float  # for each block of a call whose lines are resident
    steady_cycles: float  # for each block of a long message
    fastest: tuple[LengthRange, ...]
    verdicts: Mapping[str, str]  # by observer

    def fastest_text(self) -> str:
        texts = [str(lengths) for lengths in self.fastest]
        if len(texts) > _MOST_SPELT:
            texts[_MOST_SPELT - 1 : -1] = ["..."]
        return "; ".join(texts)

    def figures(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in _FIGURES}

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "workload": self.curve.experiment.workload.reference,
            **self.figures(),
            "fastest": [asdict(lengths) for lengths in self.fastest],
            "observers": {name: {"verdict": verdict} for name, verdict in self.verdicts.items()},
        }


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

    def setting(self) -> str:
        """The machine and scenario in a few words."""
        return "; ".join(dict.fromkeys(describe(e.curve.experiment) for e in self.entries))

    def table(self) -> "pd.DataFrame":
        """One row for each workload."""
        import pandas as pd

        return pd.DataFrame(
            {"name": e.name, **e.figures(), "fastest": e.fastest_text(), **e.verdicts}
            for e in self.entries
        )

    def plot(self) -> "Figure":
        from coldcache.present.compare import plot_comparison

        return plot_comparison(self)

    def to_dict(self) -> dict[str, Any]:
        experiments = {entry.name: entry.curve.experiment.to_dict() for entry in self.entries}
        return {
            **header(experiments, self.seed, self.versions, self.notes),
            "block_bytes": self.block_bytes,
            "max_blocks": self.max_blocks,
            "trials": self.entries[0].curve.trials,
            "workloads": [entry.to_dict() for entry in self.entries],
        }
