"""A machine's caches as the C++ takes them: levels, behind address maps for code and data."""

from typing import NamedTuple

from coldcache.experiments.placement import Lock, Placement
from coldcache.machine.model import Cache, CacheId, Machine, MiniCache


class Level(NamedTuple):
    id: CacheId
    name: str  # its counts are NAME_misses and NAME_accesses
    cache: Cache
    line_bytes: int
    sets: int
    buffers_stores: bool
    lock: Lock
    next: CacheId = CacheId.NONE  # an earlier level, or else memory

    @property
    def holds_data(self) -> bool:
        return self.id != CacheId.ICACHE


class Region(NamedTuple):
    start: int
    size: int
    level: CacheId


class AddressMap(NamedTuple):
    regions: list[Region]
    elsewhere: CacheId


class Hierarchy(NamedTuple):
    levels: list[Level]
    code: AddressMap
    data: AddressMap


def level(machine: Machine, which: CacheId, lock: Lock | None = None) -> Level:
    name = which.name.lower()
    cache = getattr(machine, name)
    buffers = cache.buffers_stores if isinstance(cache, MiniCache) else True
    return Level(
        which, name, cache, machine.line_bytes, machine.sets(cache), buffers, lock or Lock()
    )


def hierarchy(machine: Machine, placement: Placement) -> Hierarchy:
    locks = {CacheId.ICACHE: placement.icache_lock, CacheId.DCACHE: placement.dcache_lock}
    present = [CacheId[name.upper()] for name in machine.caches]
    spans = machine.spans(placement.routed_lines) if CacheId.MINICACHE in present else []
    code, data = (which if which in present else CacheId.NONE for which in locks)
    return Hierarchy(
        [level(machine, which, locks.get(which)) for which in present],
        AddressMap([], code),
        AddressMap([Region(start, end - start, CacheId.MINICACHE) for start, end in spans], data),
    )
