"""The worst case, and what constant-time checkers assume."""

import numpy as np

from coldcache.analyses.observers.base import Log, SequenceObserver, View
from coldcache.experiments.experiment import Experiment
from coldcache.machine.model import Machine


class Address(SequenceObserver):
    name = "address"
    sees = "every line address fetched, loaded or stored, in order"

    def values(self, log: Log, machine: Machine) -> View:
        lines: View = log["address"] & ~np.uint32(machine.line_bytes - 1)
        return lines

    def summary(self, view: View) -> str:
        return f"{len(view):,} accesses to {len(np.unique(view)):,} lines"

    def spell(self, view: View, experiment: Experiment) -> str:
        return "lines: " + " ".join(f"{line:x}" for line in view.tolist())
