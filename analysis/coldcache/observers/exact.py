"""What constant-time checkers assume: an observer of every address, whatever the caches are."""

from collections.abc import Mapping

import numpy as np

from coldcache.engines.measurements import Log, is_arithmetic
from coldcache.engines.taint import Sight
from coldcache.machine.model import Machine
from coldcache.observers.base import SequenceObserver, View

_CYCLES = 1 << 32  # marks a value that is no address


class Exact(SequenceObserver):
    name = "exact"
    sight = Sight(bytes=True)
    sees = "each instruction's address, each byte address, and each multiply's and divide's time"

    def values(self, log: Log, machine: Machine) -> View:
        return np.where(
            is_arithmetic(log), log["cycles"].astype(np.int64) + _CYCLES, log["address"]
        )

    def summarise(self, counts: Mapping[int, int]) -> str:
        uses = [count for value, count in counts.items() if value < _CYCLES]
        cycles = sum((value - _CYCLES) * n for value, n in counts.items() if value >= _CYCLES)
        arithmetic = f", and {cycles:,} cycles of multiplies and divides" * bool(cycles)
        return f"{sum(uses):,} accesses to {len(uses):,} addresses{arithmetic}"

    def spell_values(self, values: list[int]) -> str:
        spelt = (f"{each:x}" if each < _CYCLES else f"({each - _CYCLES})" for each in values)
        return "addresses, and (cycles): " + " ".join(spelt)
