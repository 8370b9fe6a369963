"""A process that shares the caches, and runs Prime+Probe around the measured calls."""

import numpy as np

from coldcache.engines.measurements import Log, Measurements
from coldcache.experiments.experiment import Experiment
from coldcache.machine.model import CacheId, Machine
from coldcache.observers.base import Observer, View, Views


def places(machine: Machine, cache: CacheId) -> range:
    """Where in a view the sets of a cache are."""
    code_sets, data_sets = machine.sets(machine.icache), machine.sets(machine.dcache)
    return range(code_sets) if cache == CacheId.ICACHE else range(code_sets, code_sets + data_sets)


class State(Observer):
    name = "state"
    sees = "how many of its own lines it lost in each cache set"
    unit = "lines lost"
    primes = True

    def views(self, measured: Measurements, experiment: Experiment) -> Views:
        assert measured.lost_lines is not None
        return Views.of_rows(measured.lost_lines)

    def share(self, log: Log, machine: Machine) -> View:
        missed = log.compress(log["miss"])
        counts = []
        for cache in (CacheId.ICACHE, CacheId.DCACHE):
            lines = missed["address"][missed["cache"] == cache.value] // machine.line_bytes
            sets = len(places(machine, cache)) or 1
            counts.append(np.bincount(lines % sets, minlength=sets))
        return np.concatenate(counts)

    def summary(self, view: View) -> str:
        return f"{view.sum():,} lines lost in {len(view):,} sets"

    def spell(self, view: View, experiment: Experiment) -> str:
        return "\n".join(
            f"{cache.name.lower()} sets: "
            + (" ".join(str(view[place]) for place in places(experiment.machine, cache)) or "none")
            for cache in (CacheId.ICACHE, CacheId.DCACHE)
        )
