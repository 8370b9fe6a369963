"""What `leak` returns."""

from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.document import attributes, header, versions
from coldcache.analyses.evidence.sampler import Stream
from coldcache.analyses.leak import samples
from coldcache.analyses.leak.figures import LeakFigures
from coldcache.analyses.leak.sarif import sarif_log
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike, atomic_path
from coldcache.support.lazy import DataFrame, Figure, data_frame
from coldcache.support.progress import Progress


class Leakage(LeakFigures):
    """The figures, and ways to show them: as a table, plots, JSON, SARIF or raw observations."""

    @property
    def versions(self) -> dict[str, str]:
        return versions([self.sampler.pilot])

    def to_dict(self) -> dict[str, Any]:
        sampler = self.sampler
        first = sampler.draw_pinned(Stream.PAIRS, range(1))
        return {
            **header(self.experiment.to_dict(), sampler.seed, self.versions, self.notes),
            **attributes(sampler, "secret", "blocks", "noise"),
            "key": None if sampler.key is None else bytes(first.keys[0]).hex(),
            "input": None if sampler.input is None else bytes(first.inputs[0, 0]).hex(),
            "trials": self.trials,
            "verdict": self.verdict,
            "observers": {name: exposure.to_dict() for name, exposure in self.observers.items()},
            "findings": [asdict(finding) for finding in self.findings],
            "tables": [asdict(table) for table in self.tables],
        }

    def to_sarif(self) -> dict[str, Any]:
        """The findings as a SARIF 2.1.0 log."""
        return sarif_log(self)

    def table(self) -> DataFrame:
        """One row for each observer."""
        return data_frame(
            {
                "observer": name,
                **attributes(
                    each, "verdict", "proved", "trials", "differing", "probability_ruled_out"
                ),
                "information_bits": each.information and each.information.bits,
                "key_bits": max((curve.recovered_bits for curve in each.key_curves), default=None),
                "traces_to_key": each.traces_to_key,
            }
            for name, each in self.observers.items()
        )

    @entry_point
    def observations(self, progress: Progress | None = None) -> dict[str, NDArray[Any]]:
        """The random pairs and what each observer saw of them, as arrays. It runs them again."""
        return samples.observations(
            self.sampler.reporting_to(progress), list(self.observers), self.trials
        )

    @entry_point
    def save(self, path: PathLike, progress: Progress | None = None) -> None:
        """Writes `observations()` as a NumPy .npz file."""
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            arrays: dict[str, Any] = self.observations(progress)
            np.savez_compressed(file, **arrays)

    def plot(self) -> Figure:
        """The plots below in one figure, as far as they apply."""
        return self._plot(None)

    def plot_timing(self) -> Figure:
        """Cycles under a fixed and under a random secret, for one public input."""
        return self._plot("timing")

    def plot_key_entropy(self) -> Figure:
        """The AES key bits that each analysis leaves unknown, against traces."""
        return self._plot("key entropy")

    def plot_lookups(self) -> Figure:
        """Which lines of the blamed tables hit and miss over one run."""
        return self._plot("lookups")

    @entry_point
    def _plot(self, only: str | None) -> Figure:
        from coldcache.analyses.leak.plots import plot_leakage

        return plot_leakage(self, only)
