"""What `leak` returns."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.document import header, versions
from coldcache.analyses.leak import samples
from coldcache.analyses.leak.aes.curve import KeyCurve
from coldcache.analyses.leak.bench import Bench, Stream
from coldcache.analyses.leak.exact import CONFIDENCE, LEAK, probability_ruled_out, worst
from coldcache.analyses.leak.findings import Finding
from coldcache.analyses.leak.noisy import NoisyTest
from coldcache.analyses.leak.tables import Table
from coldcache.analyses.leak.witness import WitnessRun
from coldcache.analyses.statistics.information import Information
from coldcache.experiments.experiment import Experiment
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike, atomic_path
from coldcache.support.progress import Progress

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Exposure:
    """What one observer learns. A trial is a pair of runs that differ only in the secret."""

    name: str
    verdict: str
    trials: int
    differing: int
    edge_trials: int
    edge_differing: int
    witness: tuple[WitnessRun, WitnessRun] | None = None
    information: Information | None = None
    welch: NoisyTest | None = None
    key_curves: tuple[KeyCurve, ...] = ()
    caveat: str | None = None  # what a none-seen verdict rests on, and may not hold

    @property
    def probability_ruled_out(self) -> float | None:
        """The share of random pairs that a leak, if there is one, stays under."""
        return None if self.verdict == LEAK else probability_ruled_out(self.trials)

    @property
    def first_round_key_bits(self) -> float | None:
        has_curve = self.name == "address" and self.key_curves
        return self.key_curves[0].recovered_bits if has_curve else None

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        del fields["name"]
        for entry, curve in zip(fields["key_curves"], self.key_curves, strict=True):
            entry |= {"recovered_bits": curve.recovered_bits, "reading": curve.reading}
        if self.first_round_key_bits is not None:
            fields["first_round_key_bits"] = self.first_round_key_bits
        return fields | {
            "probability_ruled_out": self.probability_ruled_out,
            "confidence": CONFIDENCE,
        }


@dataclass(frozen=True)
class Leakage:
    observers: Mapping[str, Exposure]
    findings: tuple[Finding, ...]
    tables: tuple[Table, ...]  # those that the findings read or write
    trials: int
    notes: tuple[str, ...]
    bench: Bench = field(repr=False)

    @property
    def experiment(self) -> Experiment:
        return self.bench.experiment

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: exposure.verdict for name, exposure in self.observers.items()}

    @property
    def verdict(self) -> str:
        """The worst of them."""
        return worst(self.verdicts.values())

    def to_dict(self) -> dict[str, Any]:
        bench = self.bench
        first = bench.draw_pinned(Stream.PAIRS, range(1))
        return {
            **header(self.experiment.to_dict(), bench.seed, versions([bench.pilot]), self.notes),
            "secret": bench.secret,
            "blocks": bench.blocks,
            "noise": bench.noise,
            "key": None if bench.key is None else bytes(first.keys[0]).hex(),
            "input": None if bench.input is None else bytes(first.inputs[0, 0]).hex(),
            "trials": self.trials,
            "verdict": self.verdict,
            "observers": {name: exposure.to_dict() for name, exposure in self.observers.items()},
            "findings": [asdict(finding) for finding in self.findings],
            "tables": [asdict(table) for table in self.tables],
        }

    def to_sarif(self) -> dict[str, Any]:
        """The findings as a SARIF 2.1.0 log."""
        from coldcache.present.sarif import sarif_log

        return sarif_log(self)

    def table(self) -> "pd.DataFrame":
        """One row for each observer."""
        import pandas as pd

        return pd.DataFrame(
            {
                "observer": name,
                "verdict": each.verdict,
                "trials": each.trials,
                "differing": each.differing,
                "probability_ruled_out": each.probability_ruled_out,
                "information_bits": each.information and each.information.bits,
                "key_bits": max((curve.recovered_bits for curve in each.key_curves), default=None),
            }
            for name, each in self.observers.items()
        )

    @entry_point
    def observations(self, progress: Progress | None = None) -> dict[str, NDArray[Any]]:
        """The random pairs and what each observer saw of them, as arrays. It runs them again."""
        return samples.observations(
            self.bench.reporting_to(progress), list(self.observers), self.trials
        )

    @entry_point
    def save(self, path: PathLike, progress: Progress | None = None) -> None:
        """Writes `observations()` as a NumPy .npz file."""
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            arrays: dict[str, Any] = self.observations(progress)
            np.savez_compressed(file, **arrays)

    @entry_point
    def plot(self) -> "Figure":
        """The plots below in one figure, as far as they apply."""
        from coldcache.present.leakage import plot_leakage

        return plot_leakage(self)

    @entry_point
    def plot_timing(self) -> "Figure":
        """Cycles under a fixed and under a random secret, for one public input."""
        from coldcache.present.leakage import plot_timing

        return plot_timing(self)

    def plot_key_entropy(self) -> "Figure":
        """The AES key bits that each analysis leaves unknown, against traces."""
        from coldcache.present.leakage import plot_key_entropy

        return plot_key_entropy(self)

    @entry_point
    def plot_lookups(self) -> "Figure":
        """Which lines of the blamed tables hit and miss over one run."""
        from coldcache.present.leakage import plot_lookups

        return plot_lookups(self)
