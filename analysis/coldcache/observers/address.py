"""One who watches every line that is used, but cannot see within a line."""

from collections.abc import Mapping

import numpy as np

from coldcache.engines.measurements import Log
from coldcache.machine.model import Machine
from coldcache.observers.base import SequenceObserver, View


class Address(SequenceObserver):
    name = "address"
    sees = "every line address fetched, loaded or stored, in order"

    def values(self, log: Log, machine: Machine) -> View:
        lines: View = log["address"] & ~np.uint32(machine.line_bytes - 1)
        return lines

    def summarise(self, counts: Mapping[int, int]) -> str:
        return f"{sum(counts.values()):,} accesses to {len(counts):,} lines"

    def spell_values(self, values: list[int]) -> str:
        return "lines: " + " ".join(f"{line:x}" for line in values)
