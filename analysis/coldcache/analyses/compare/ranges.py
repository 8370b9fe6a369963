"""The message lengths at which each of several workloads is the fastest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.curve import Curve
from coldcache.analyses.curve.series import Floats, Lengths

LONGEST = 1 << 17  # blocks; every length up to this is examined
MOST_RANGES = 20

_ROUNDING = 1e-12  # costs that differ by less than this share are equal


@dataclass(frozen=True)
class LengthRange:
    """Every `step`-th length from `first` to `last`, or without end if that is None."""

    first: int
    last: int | None
    step: int = 1

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{self.first:,}"
        span = f"{self.first:,}+" if self.last is None else f"{self.first:,}-{self.last:,}"
        return span if self.step == 1 else f"{span} in steps of {self.step}"


def message_cycles(curve: Curve, lengths: Lengths, unit: int) -> Floats:
    """Lengths count blocks of `unit` bytes. A message that ends inside a call pays for it all."""
    calls = -(-lengths * unit // curve.experiment.block_bytes)
    cycles: Floats = curve.trial_cycles.mean().at(calls)[0]
    return cycles


def fastest_ranges(curves: Sequence[Curve], unit: int) -> list[list[LengthRange]]:
    """For each curve, where no other is below it. Curves that tie share those lengths."""
    lengths = np.arange(1, LONGEST + 1)
    is_fastest = _is_least(np.array([message_cycles(curve, lengths, unit) for curve in curves]))
    lasts = _is_least(np.array([curve.steady(unit=unit) for curve in curves]))
    found = [as_ranges(lengths[row]) for row in is_fastest]
    for ranges, keeps_lead in zip(found, lasts, strict=True):
        if keeps_lead and ranges and (ranges[-1].last or 0) + ranges[-1].step > LONGEST:
            ranges[-1] = replace(ranges[-1], last=None)
    return found


def as_ranges(lengths: Lengths) -> list[LengthRange]:
    """Rising lengths as even runs. It takes three lengths to make a run with gaps."""
    gaps = np.diff(lengths)
    ends = np.append(np.flatnonzero(np.diff(gaps)) + 1, len(gaps))  # where equal gaps stop
    ranges, start = [], 0
    while start < len(lengths):
        end, step = start, 1
        if start < len(gaps):
            end, step = int(ends[np.searchsorted(ends, start, side="right")]), int(gaps[start])
        if step > 1 and end < len(gaps) and gaps[end] == 1:
            end -= 1  # that length starts an unbroken run
        if step > 1 and end - start < 2:
            end, step = start, 1
        ranges.append(LengthRange(int(lengths[start]), int(lengths[end]), step))
        start = end + 1
    return ranges


def _is_least(costs: Floats) -> NDArray[np.bool_]:
    least: NDArray[np.bool_] = costs <= costs.min(axis=0) * (1 + _ROUNDING)
    return least
