"""One who watches every line that is used, but cannot see within a line."""

from collections.abc import Mapping

import numpy as np

from coldcache.engines.measurements import Log
from coldcache.engines.taint import Sight
from coldcache.machine.caches import CACHE_NAMES
from coldcache.machine.model import Machine
from coldcache.observers.base import SequenceObserver, View


class Address(SequenceObserver):
    name = "address"
    sight = Sight()
    sees = "every line address fetched, loaded or stored, in order"

    def values(self, log: Log, machine: Machine) -> View:
        caches = [None, *(getattr(machine, name) for name in CACHE_NAMES)]  # by CacheId
        masks = ~np.array([machine.line_size(cache) - 1 for cache in caches], np.uint32)
        lines: View = log["address"] & (masks[log["cache"]] if np.ptp(masks) else masks[0])
        return lines

    def summarise(self, counts: Mapping[int, int]) -> str:
        return f"{sum(counts.values()):,} accesses to {len(counts):,} lines"

    def spell_values(self, values: list[int]) -> str:
        return "lines: " + " ".join(f"{line:x}" for line in values)
