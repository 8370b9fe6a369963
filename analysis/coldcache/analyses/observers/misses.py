"""A power or electromagnetic trace, in which a miss stands out from a hit."""

import numpy as np

from coldcache.analyses.observers.base import Log, SequenceObserver, View
from coldcache.experiments.experiment import Experiment
from coldcache.machine.model import Machine


class Misses(SequenceObserver):
    name = "misses"
    sees = "the sequence of hits and misses"
    unit = "misses"

    def values(self, log: Log, machine: Machine) -> View:
        return log["miss"].astype(np.uint8)

    def summary(self, view: View) -> str:
        return f"{np.count_nonzero(view):,} misses in {len(view):,} accesses"

    def spell(self, view: View, experiment: Experiment) -> str:
        return "M is a miss: " + "".join(".M"[miss] for miss in view.tolist())
