"""Simulated cycles beside a chip's own."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from coldcache.analyses.document import header
from coldcache.machine.model import Machine
from coldcache.support.lazy import DataFrame, data_frame


class Benchmark(NamedTuple):
    name: str  # its archive, and its number there
    level: str  # of optimisation
    cache: bool
    line_buffer: bool
    write_buffer: bool
    chip: int  # cycles
    simulated: int
    error: float


class Group(NamedTuple):
    """The benchmarks of one optimisation level and one mode of the cache."""

    level: str
    cache: bool
    benchmarks: int
    mean_error: float  # of the errors' sizes
    bias: float  # of the errors themselves
    worst: str
    worst_error: float


@dataclass(frozen=True)
class Silicon:
    machine: Machine
    benchmarks: tuple[Benchmark, ...]
    failures: Mapping[str, str]  # why each of the others has no figure
    seed: int
    versions: Mapping[str, str]
    notes: tuple[str, ...]

    @property
    def groups(self) -> list[Group]:
        found = []
        for level, cache in sorted({(each.level, each.cache) for each in self.benchmarks}):
            own = [each for each in self.benchmarks if (each.level, each.cache) == (level, cache)]
            errors = [each.error for each in own]
            worst = max(own, key=lambda each: abs(each.error))
            means = fmean(map(abs, errors)), fmean(errors)
            found.append(Group(level, cache, len(own), *means, worst.name, worst.error))
        return found

    def table(self) -> DataFrame:
        return data_frame([each._asdict() for each in self.benchmarks])

    def to_dict(self) -> dict[str, Any]:
        machine = {"machine": self.machine.model_dump(mode="json")}
        return {
            **header(machine, self.seed, self.versions, self.notes),
            "groups": [each._asdict() for each in self.groups],
            "benchmarks": [each._asdict() for each in self.benchmarks],
            "failures": dict(self.failures),
        }
