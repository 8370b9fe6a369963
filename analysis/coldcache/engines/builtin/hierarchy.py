"""A machine's caches as the C++ takes them: levels, behind address maps for code and data."""

from typing import NamedTuple

from coldcache.engines.measurements import ACCESSES
from coldcache.experiments.placement import Lock, Placement
from coldcache.machine.caches import Cache, CacheId
from coldcache.machine.model import Machine


class Level(NamedTuple):
    id: CacheId
    name: str  # its counts are NAME_misses and NAME_accesses
    cache: Cache
    line_bytes: int
    sets: int
    probe_counts: int
    hit_cycles: int
    buffers_stores: bool
    lock: Lock
    next: CacheId  # an earlier level, or else memory

    @property
    def counts_accesses(self) -> bool:
        return f"{self.name}_accesses" in ACCESSES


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
    probed: list[CacheId]


def level(machine: Machine, which: CacheId, lock: Lock | None = None) -> Level:
    name = which.name.lower()
    cache = getattr(machine, name)
    return Level(
        id=which,
        name=name,
        cache=cache,
        line_bytes=machine.line_size(cache),
        sets=machine.sets(cache),
        probe_counts=machine.probed.get(name, 0),
        hit_cycles=getattr(cache, "hit_cycles", 0),
        buffers_stores=getattr(cache, "buffers_stores", True),
        lock=lock or Lock(),
        next=CacheId.L2 if machine.l2.size and which != CacheId.L2 else CacheId.NONE,
    )


def routing(machine: Machine, placement: Placement) -> list[Region]:
    spans = machine.spans(placement.routed_lines, machine.minicache)
    regions = [Region(start, end - start, CacheId.MINICACHE) for start, end in spans]
    return regions if machine.minicache.size else []


def hierarchy(machine: Machine, placement: Placement) -> Hierarchy:
    locks = {CacheId.ICACHE: placement.icache_lock, CacheId.DCACHE: placement.dcache_lock}
    present = [CacheId[name.upper()] for name in machine.caches]
    code, data = (which if which in present else CacheId.NONE for which in locks)
    return Hierarchy(
        [level(machine, which, locks.get(which)) for which in reversed(present)],
        AddressMap([], code),
        AddressMap(routing(machine, placement), data),
        [CacheId[name.upper()] for name in machine.probed],
    )
