"""The two engines' figures, side by side."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from coldcache.analyses.crosscheck.cases import Case
from coldcache.analyses.crosscheck.checks import Check, SideBySide
from coldcache.analyses.document import header
from coldcache.experiments.experiment import Experiment
from coldcache.support.lazy import DataFrame, Figure, data_frame


@dataclass(frozen=True)
class Crosscheck:
    subjects: tuple[Experiment, ...]
    seed: int
    cpus: tuple[str, ...]
    is_recorded: bool
    gem5_version: str
    cases: tuple[SideBySide, ...]
    break_evens: tuple[SideBySide, ...]
    verdicts: tuple[SideBySide, ...]  # how many pairs each observer told apart
    checks: tuple[Check, ...]
    versions: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def agrees(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def provenance(self) -> str:
        return (
            f"{self.gem5_version}, {'from the recording' if self.is_recorded else 'run just now'}"
        )

    def table(self) -> DataFrame:
        """A row for each case on each engine: `builtin`, `timing` and `minor`."""
        return data_frame(
            {**_describe(row), "engine": engine, **figures}
            for row in self.cases
            for engine, figures in {"builtin": row.builtin, **row.gem5}.items()
        )

    def plot(self) -> Figure:
        from coldcache.analyses.crosscheck.plots import plot_crosscheck

        machine = self.subjects[0].machine.name
        return plot_crosscheck(self.cases, self.cpus, f"{self.provenance}, on {machine}")

    def to_dict(self) -> dict[str, Any]:
        experiments = [subject.to_dict() for subject in self.subjects]
        return {
            **header(experiments, self.seed, self.versions, self.notes),
            "agrees": self.agrees,
            "recorded": self.is_recorded,
            "checks": [asdict(check) for check in self.checks],
            "cases": [{**_describe(row), "builtin": row.builtin, **row.gem5} for row in self.cases],
            "break_even": [
                {"race": row.task.label, "builtin": row.builtin, **row.gem5}
                for row in self.break_evens
            ],
            "verdicts": [
                {"case": row.task.label, "builtin": row.builtin, **row.gem5}
                for row in self.verdicts
            ],
        }


def _describe(row: SideBySide) -> dict[str, str]:
    assert isinstance(row.task, Case)
    subject = row.task.experiment
    return {"case": row.task.label, "group": row.task.group, "workload": subject.workload.name}
