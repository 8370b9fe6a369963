"""First-round analysis: each lookup there is indexed by an input byte XOR a key byte.

Nothing is assumed of the tables. As an attacker with a copy of the binary would, we run it on
keys of our own to learn which accesses depend on one such byte alone, and which line each value
leads to. Guesses at the victim's key are then tried against what the observer saw.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.leak.aes.curve import VALUES, plausible
from coldcache.analyses.leak.aes.round_keys import BLOCK_BYTES, outer_round_keys
from coldcache.analyses.leak.bench import Bench, Stream
from coldcache.analyses.observers.base import View
from coldcache.analyses.observers.state import places
from coldcache.engines.measurements import CacheId, EventKind, Events, Log
from coldcache.engines.simulate import stream_events
from coldcache.experiments.trials import Bytes, Trials
from coldcache.machine.model import Machine

Lines = NDArray[np.int64]

_ABSENT = -1
_MOST_LOADS = 1 << 15
_INDICES = VALUES[:, None] ^ VALUES  # by guess and by input byte


@dataclass(frozen=True)
class Lookup:
    access: int  # see `_accesses`
    input_byte: int  # a workload of two blocks has 32
    lines: Lines  # for each value of that byte XOR its key byte


def profile(bench: Bench) -> list[Lookup]:
    """Takes each index through every value twice, under random keys. A lookup must agree."""
    trials = bench.draw(Stream.PROFILE, range(2 * 256))
    rng = bench.rng(Stream.PROFILE)
    indices = np.vstack([every_value(bench, rng), every_value(bench, rng)])
    keys = outer_round_keys(trials.keys, bench.experiment.op)[0]
    trials.inputs[:, 0] = indices ^ np.tile(keys, indices.shape[1] // BLOCK_BYTES)
    accesses, lines = lines_seen(bench, trials)
    varying = (lines != lines[0]).any(axis=0) & (lines != _ABSENT).all(axis=0)
    accesses, lines = accesses[varying], lines[:, varying]
    lookups = []
    for byte, index in enumerate(indices.T):
        by_index = lines[np.argsort(index)]
        for column in np.flatnonzero((by_index[::2] == by_index[1::2]).all(axis=0)):
            lookups.append(Lookup(int(accesses[column]), byte, by_index[::2, column].copy()))
    return lookups


def every_value(bench: Bench, rng: np.random.Generator) -> Bytes:
    """256 blocks in which each byte takes every value, in an order of its own."""
    block_bytes = bench.experiment.workload.block_bytes
    return rng.permuted(np.tile(VALUES.astype(np.uint8)[:, None], block_bytes), axis=0)


def lines_seen(bench: Bench, trials: Trials, wanted: Lines | None = None) -> tuple[Lines, Lines]:
    """The `wanted` accesses, by default the first trial's, and their lines in each trial."""
    rows = []
    for span in bench.batches("first-round lookups", len(trials), events=True):
        for log in _openings(bench, trials[span.start : span.stop]):
            accesses, addresses = _accesses(log)
            wanted = accesses if wanted is None else wanted
            found = np.searchsorted(accesses, wanted).clip(max=len(accesses) - 1)
            lines = addresses[found] // bench.experiment.machine.line_bytes
            rows.append(np.where(accesses[found] == wanted, lines, _ABSENT).astype(np.int32))
    assert wanted is not None
    return wanted, np.array(rows)


def _openings(bench: Bench, trials: Trials) -> list[Log]:
    """The first loads of each trial, among which are those of the first round."""
    parts: list[list[Log]] = [[] for _ in range(len(trials))]

    def hear(first: int, events: Events) -> None:
        for index in range(len(events)):
            log, kept = events[index], parts[first + index]
            if room := _MOST_LOADS - sum(map(len, kept)):
                kept.append(log.take(np.flatnonzero(log["kind"] == EventKind.LOAD.value)[:room]))

    stream_events(bench.experiment, trials, hear, jobs=bench.jobs)
    return [kept[0] if len(kept) == 1 else np.concatenate(kept) for kept in parts]


def _accesses(loads: Log) -> tuple[Lines, Lines]:
    """Names each load by its pc and its turn there, which a branch elsewhere does not upset."""
    pcs, addresses = (loads[field].astype(np.int64) for field in ("pc", "address"))
    order = np.argsort(pcs, kind="stable")
    turns = np.arange(len(pcs)) - np.searchsorted(pcs[order], pcs[order])
    return pcs[order] << 31 | turns, addresses[order]


class Elimination:
    """For `address`: a guess stays while it fits the line of every lookup."""

    def __init__(self, lookups: Sequence[Lookup]) -> None:
        self._lookups = lookups
        self._kept = np.ones((BLOCK_BYTES, 256), bool)

    def add(self, blocks: Bytes, lines: Lines) -> None:
        for lookup, seen in zip(self._lookups, lines.T, strict=True):
            expected = lookup.lines[_INDICES[:, blocks[:, lookup.input_byte]]]
            self._kept[lookup.input_byte % BLOCK_BYTES] &= (expected == seen).all(axis=1)

    def kept(self) -> NDArray[np.bool_]:
        return self._kept


class SetOccupancy:
    """For `state`: the set that a right guess predicts has lost more lines than it does on average.

    It cannot tell the lines of a set apart.
    """

    def __init__(self, lookups: Sequence[Lookup], machine: Machine) -> None:
        sets = np.array(places(machine, CacheId.DCACHE))
        self._lookups = lookups if len(sets) else []
        used = np.array([sets[lookup.lines % len(sets)] for lookup in self._lookups], np.intp)
        self._places, columns = np.unique(used, return_inverse=True)
        self._columns = columns.reshape(used.shape)
        self._bytes = sorted({lookup.input_byte for lookup in self._lookups})
        self._sums = {byte: np.zeros((256, len(self._places))) for byte in self._bytes}
        self._counts = {byte: np.zeros(256) for byte in self._bytes}
        self._squares = np.zeros(len(self._places))

    def add(self, blocks: Bytes, views: View) -> None:
        lost = views[:, self._places].astype(np.float64)
        self._squares += np.square(lost).sum(axis=0)
        for byte in self._bytes:
            np.add.at(self._sums[byte], blocks[:, byte], lost)
            self._counts[byte] += np.bincount(blocks[:, byte], minlength=256)

    def kept(self) -> NDArray[np.bool_]:
        excess, spread = np.zeros((2, BLOCK_BYTES, 256))
        for lookup, columns in zip(self._lookups, self._columns, strict=True):
            sums, counts = self._sums[lookup.input_byte], self._counts[lookup.input_byte]
            mean = sums.sum(axis=0) / counts.sum()
            variance = np.maximum(self._squares / counts.sum() - mean**2, 0)
            predicted, key_byte = columns[_INDICES], lookup.input_byte % BLOCK_BYTES
            excess[key_byte] += sums[VALUES, predicted].sum(axis=1) - mean[predicted] @ counts
            spread[key_byte] += variance[predicted] @ counts
        return plausible(
            np.divide(excess, np.sqrt(spread), out=np.zeros_like(excess), where=spread > 0)
        )
