"""Sorting what a workload touches into fixed lines and lookups in tables."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.curve.series import Floats
from coldcache.engines.measurements import (
    EventKind,
    Log,
    Measurements,
    is_arithmetic,
    starts_instruction,
)
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import Guest
from coldcache.machine.caches import CacheId
from coldcache.program.symbols import Symbol

Line = tuple[int, int]  # a CacheId and an address


@dataclass(frozen=True)
class LookupTable:
    name: str
    shares: tuple[float, ...]  # of its bytes, in each line that only a lookup would fetch
    setup_lookups: float
    block_lookups: float

    def misses(self, blocks: Floats) -> Floats:
        lookups = self.setup_lookups + blocks * self.block_lookups
        expected = np.zeros_like(lookups)
        for share, lines in Counter(self.shares).items():
            expected += lines * (1 - (1 - share) ** lookups)
        return expected


@dataclass(frozen=True)
class Census:
    setup_lines: int
    block_lines: int
    tables: tuple[LookupTable, ...]


def take_census(subject: Experiment, measured: Measurements) -> Census:
    """From the events of a few trials of one block. Lines that start resident are left out."""
    log, trial, in_block = _accesses(subject, measured)
    line_bytes, trials = subject.machine.line_size(), len(measured.counts)
    resident = _resident_lines(subject, measured.guest)

    def lines(chosen: NDArray[np.bool_]) -> set[Line]:
        addresses = log["address"][chosen] // line_bytes * line_bytes
        return set(zip(log["cache"][chosen].tolist(), addresses.tolist(), strict=True))

    is_lookup = _lookups(log, trial, trials)
    fixed = lines(~is_lookup) - resident
    setup_lines = len(lines(~is_lookup & ~in_block) - resident)
    tables, needed = [], set(fixed)
    for symbol, chosen in _by_table(log, is_lookup, measured.guest).items():
        cache = int(log["cache"][chosen][0])
        shares = {
            (cache, line): (min(line + line_bytes, symbol.end) - max(line, symbol.address))
            / symbol.size
            for line in subject.machine.lines(symbol.address, symbol.size)
        }
        needed |= shares.keys()
        if cold := [shares[line] for line in sorted(shares.keys() - fixed - resident)]:
            counts = (int((chosen & part).sum()) / trials for part in (~in_block, in_block))
            tables.append(LookupTable(symbol.name, tuple(cold), *counts))
    _check_fit(subject, needed | resident)
    return Census(setup_lines, len(fixed) - setup_lines, tuple(tables))


def _accesses(
    subject: Experiment, measured: Measurements
) -> tuple[Log, NDArray[np.int64], NDArray[np.bool_]]:
    """The events that can fill a line, with each one's trial and whether it follows the set-up."""
    assert measured.events is not None
    log, offsets = measured.events.log, measured.events.offsets
    trial = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    executed = measured.counts["instructions"]
    setup_ends = executed.sum(axis=1).cumsum() - executed[:, 1]
    in_block = np.cumsum(starts_instruction(log)) > setup_ends[trial]
    caches = subject.machine.caches
    allocating = [CacheId[name.upper()] for name in caches if caches[name].write_allocate]
    fills = (log["kind"] != EventKind.STORE) | np.isin(log["cache"], allocating)
    fills &= (log["cache"] != CacheId.NONE) & ~is_arithmetic(log)
    return log[fills], trial[fills], in_block[fills]


def _lookups(log: Log, trial: NDArray[np.int64], trials: int) -> NDArray[np.bool_]:
    """The data accesses of each instruction whose addresses differ from trial to trial."""
    is_data = log["cache"] != CacheId.ICACHE
    pcs, place = np.unique(log["pc"][is_data], return_inverse=True)
    sums, counts = np.zeros((2, len(pcs), trials))
    np.add.at(sums, (place, trial[is_data]), log["address"][is_data])
    np.add.at(counts, (place, trial[is_data]), 1)
    means = np.ma.masked_array(sums, counts == 0) / counts
    varies = means.max(axis=1) != means.min(axis=1)
    is_lookup: NDArray[np.bool_] = is_data & np.isin(log["pc"], pcs[varies])
    return is_lookup


def _by_table(
    log: Log, is_lookup: NDArray[np.bool_], guest: Guest
) -> dict[Symbol, NDArray[np.bool_]]:
    """A table with no symbol is taken to span the addresses that one instruction looked up."""
    by_symbol: dict[Symbol | None, list[int]] = defaultdict(list)
    for address in np.unique(log["address"][is_lookup]).tolist():
        symbol = guest.symbols.at(address)
        is_table = symbol and not symbol.is_function and symbol.address != guest.stack.address
        by_symbol[symbol if is_table else None].append(address)
    unnamed = is_lookup & np.isin(log["address"], by_symbol.pop(None, []))
    tables = {s: is_lookup & np.isin(log["address"], found) for s, found in by_symbol.items() if s}
    for start, end in _spans(log[unnamed]):
        inside = unnamed & (log["address"] >= start) & (log["address"] < end)
        tables[Symbol(f"{start:#x}-{end:#x}", start, end - start, is_function=False)] = inside
    return tables


def _spans(log: Log) -> list[tuple[int, int]]:
    """The range that each instruction reaches, merged where they overlap."""
    reached = (log["address"][log["pc"] == pc] for pc in np.unique(log["pc"]))
    spans: list[tuple[int, int]] = []
    for start, end in sorted((int(found.min()), int(found.max()) + 1) for found in reached):
        if spans and start < spans[-1][1]:
            start, end = spans[-1][0], max(end, spans.pop()[1])
        spans.append((start, end))
    return spans


def _resident_lines(subject: Experiment, guest: Guest) -> set[Line]:
    placement = guest.placement
    stay = subject.scenario.start == "cold" or subject.machine.minicache.locked
    by_cache = {
        CacheId.ICACHE: placement.icache_lock.lines,
        CacheId.DCACHE: placement.dcache_lock.lines,
        CacheId.MINICACHE: placement.routed_lines if stay else (),
    }
    return {(cache.value, line) for cache, lines in by_cache.items() for line in lines}


def _check_fit(subject: Experiment, lines: set[Line]) -> None:
    machine = subject.machine
    for name, cache in machine.caches.items():
        own = (address for owner, address in lines if owner == CacheId[name.upper()])
        in_each_set = Counter(line // machine.line_size() % machine.sets(cache) for line in own)
        if max(in_each_set.values(), default=0) > cache.usable_ways:
            raise InputError(
                f"{subject.workload.name} does not fit the {name}, and the closed form counts "
                "only the first miss of each line."
            )
