"""Running totals against message length, defined for every length."""

import reprlib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from coldcache.errors import InputError

Floats = NDArray[np.float64]
Lengths = NDArray[np.int64]

_MAX_VALUES = 1 << 25


def as_lengths(blocks: ArrayLike) -> Lengths:
    """One message length, or several, as users give them."""
    with suppress(TypeError, ValueError, OverflowError):
        given = np.atleast_1d(np.asarray(blocks, np.float64))
        if given.ndim == 1 and ((given >= 0) & (given < 2.0**63)).all() and not (given % 1).any():
            return np.atleast_1d(np.asarray(blocks, np.int64))
    raise InputError(f"Message lengths are whole numbers from 0, not {reprlib.repr(blocks)}.")


@dataclass(frozen=True, eq=False)
class Series:
    """Totals are straight between `lengths`, and their last `period` blocks repeat for ever."""

    lengths: Lengths  # blocks, rising from 0; the start of the last period is one of them
    totals: Floats  # (rows, lengths)
    period: int

    @property
    def last(self) -> int:
        return int(self.lengths[-1])

    @cached_property
    def rise(self) -> Floats:
        """What each row gains in one period."""
        start = np.searchsorted(self.lengths, self.last - self.period)
        return self.totals[:, -1] - self.totals[:, start]

    @property
    def slope(self) -> Floats:
        return self.rise / self.period

    def mean(self) -> "Series":
        return replace(self, totals=self.totals.mean(axis=0, keepdims=True))

    def at(self, blocks: ArrayLike) -> Floats:
        """The totals, shaped (rows, blocks)."""
        wanted = np.atleast_1d(np.asarray(blocks, np.int64))
        laps = np.maximum(0, -((self.last - wanted) // self.period))
        within = wanted - laps * self.period
        right = np.maximum(1, np.searchsorted(self.lengths, within))
        back = (self.lengths[right] - within) / (self.lengths[right] - self.lengths[right - 1])
        totals = self.totals[:, right]
        values: Floats = totals - back * (totals - self.totals[:, right - 1])
        return values + laps * self.rise[:, None]

    def corners(self, low: int, high: int) -> Lengths:
        """`low`, `high`, and each length between them at which the totals may bend."""
        repeated = self.lengths[self.lengths > self.last - self.period]
        first_lap = max(1, (low - self.last) // self.period)
        last_lap = (high - self.last) // self.period + 1
        if (last_lap - first_lap) * len(repeated) * len(self.totals) > _MAX_VALUES:
            raise InputError(
                "The two workloads repeat with periods too unlike to compare. "
                "Give both the same --switch-every, or use fewer --trials."
            )
        laps = np.arange(first_lap, last_lap + 1)[:, None]
        known = np.concatenate([self.lengths, (repeated + laps * self.period).ravel()])
        return np.unique(np.concatenate([[low, high], known[(low < known) & (known < high)]]))

    def repeating_from(self, blocks: int) -> "Series":
        """The same series, written out so far that its last period starts at `blocks` or later."""
        start = max(blocks, self.last - self.period)
        lengths = np.union1d(self.corners(0, start + self.period), [blocks, start])
        return Series(lengths, self.at(lengths), self.period)

    def with_head(self, head: Floats) -> "Series":
        """The same series, but with these totals for 0, 1, 2, ... blocks."""
        count = head.shape[1]
        rest = self.repeating_from(count)
        kept = rest.lengths >= count
        lengths = np.concatenate([np.arange(count), rest.lengths[kept]])
        return Series(lengths, np.hstack([head, rest.totals[:, kept]]), self.period)
