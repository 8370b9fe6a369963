"""A process that shares the caches, and runs Prime+Probe around the measured calls."""

from collections.abc import Mapping

import numpy as np

from coldcache.engines.measurements import Log, Measurements
from coldcache.engines.taint import Sight
from coldcache.experiments.experiment import Experiment
from coldcache.machine.caches import CacheId
from coldcache.machine.model import Machine
from coldcache.observers.base import Observer, View, Views


def places(probed: Mapping[str, int], name: str) -> range:
    """Where in a view the counts of a cache are."""
    start = 0
    for other, counts in probed.items():
        if other == name:
            return range(start, start + counts)
        start += counts
    return range(0)


class State(Observer):
    name = "state"
    sight = Sight(caches=True)
    sees = "how many of its own lines it lost in each cache set"
    unit = "lines lost"
    primes = True

    def views(self, measured: Measurements, experiment: Experiment) -> Views:
        assert measured.lost_lines is not None
        return Views.of_rows(measured.lost_lines)

    def share(self, log: Log, machine: Machine) -> View:
        missed = log.compress(log["miss"])
        counts = [np.zeros(1, np.int64)]
        for name, size in machine.probed.items():
            cache, which = machine.caches[name], CacheId[name.upper()]
            # The log does not say which of the first level's misses the second had too.
            own = missed if which == CacheId.L2 else missed[missed["cache"] == which.value]
            lines = own["address"] // machine.line_size(cache)
            if not cache.partition_ways:
                counts.append(np.bincount(lines % size, minlength=size))
        return np.concatenate(counts)

    def summary(self, view: View) -> str:
        return f"{view.sum():,} lines lost in {len(view):,} sets"

    def spell(self, view: View, experiment: Experiment) -> str:
        machine = experiment.machine
        if len(view) != sum(machine.probed.values()):
            return "sets of each cache in turn, as the script has them: " + " ".join(map(str, view))
        return "\n".join(
            f"{name} {'lines' if getattr(machine, name).is_keyed else 'sets'}: "
            + (" ".join(str(view[place]) for place in places(machine.probed, name)) or "none")
            for name in dict.fromkeys(["icache", "dcache", *machine.probed])
        )
