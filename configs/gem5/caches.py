"""All the caches of a running system: their counts, and flushing them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import m5
from debug_output import captured
from event_log import ACCESS_KINDS, FILL_KINDS, Level
from faults import OutputFault
from system import caches_of, is_locked, role_of


class Caches:
    def __init__(self, system: Any) -> None:
        self.all = [*caches_of(system).values()]
        self.levels = {
            cache.path().encode(): Level(role_of(cache), holds_code(cache)) for cache in self.all
        }
        self.flushes = 0
        self._predictor = system.cpu.branchPred
        self._statistics = [each for cache in self.all for each in _statistics(cache)]
        self._tallied = [
            (f"{cache.path()}.{count}", cache.resolveStat(f"{kind}.{count}"))
            for cache in self.all
            for kind in ACCESS_KINDS
            for count in ("accesses", "misses")
        ]

    def counts(self) -> Counter[str]:
        """Fields of coldcache's measurements."""
        counts: Counter[str] = Counter()
        for name, statistic, is_by_requestor in self._statistics:
            if not is_by_requestor:
                counts[name] += int(statistic.total)
                continue
            for requestor, fills in zip(statistic.subnames, statistic.value):  # noqa: B905 (Python 3.8)
                counts["prefetches" if "prefetcher" in requestor else name] += int(fills)
        return counts

    def tally(self) -> Counter[str]:
        """Each cache's accesses by a CPU, and how many of them missed."""
        tally: Counter[str] = Counter()
        for name, statistic in self._tallied:
            tally[name] += int(statistic.total)
        return tally

    def flush(self, spared: Sequence[str] = (), *, counts_dirty: bool = False) -> int:
        """Empties the other caches and the branch target buffer. Returns the dirty lines."""
        m5.drain()
        self.flushes += 1
        caches = [each for each in self.all if role_of(each) not in spared and not is_locked(each)]
        dirty = self._write_back(caches) if counts_dirty else 0
        empty(caches)
        if hasattr(self._predictor, "btb"):
            self._predictor.btb.memInvalidate()
        return dirty

    def _write_back(self, caches: Sequence[Any]) -> int:
        """gem5 keeps no statistic of these writes, so they are counted in its debug output."""
        with captured("MemoryAccess") as take:
            for cache in caches:
                cache.memWriteback()
            text = take()
        writes = text.count(b": Write from ")
        if text and not writes:
            raise OutputFault("a flush printed something, but no write")
        return writes


def empty(caches: Sequence[Any]) -> None:
    for cache in caches:
        cache.memWriteback()
    for cache in caches:
        cache.memInvalidate()


def holds_code(cache: Any) -> bool:
    return role_of(cache) == "icache" or bool(cache.is_read_only)


def _statistics(cache: Any) -> Iterator[tuple[str, Any, bool]]:
    """Each with the count that it adds to, and whether an earlier cache's prefetches are in it."""
    role = role_of(cache)
    yield "prefetches", cache.resolveStat("HardPFReq.mshrMisses"), False
    # A script may put a cache anywhere, so it may be asked in either way.
    for kind in (*ACCESS_KINDS, *FILL_KINDS):
        yield f"{role}_misses", cache.resolveStat(f"{kind}.mshrMisses"), kind in FILL_KINDS
    for kind in ACCESS_KINDS if role in ("dcache", "minicache") else ():
        yield f"{role}_accesses", cache.resolveStat(f"{kind}.accesses"), False
