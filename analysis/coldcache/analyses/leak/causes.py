"""What a secret changed between two runs: a branch, an address or a multiplication's length.

A hit or miss that differs is only an effect. A lookup by public data may miss because a secret
one did not load its line, and it is the secret one that must be blamed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.leak.control_flow import Fork, Path
from coldcache.analyses.leak.tables import Regions
from coldcache.analyses.observers.base import Log, Observer
from coldcache.engines.measurements import EventKind
from coldcache.machine.model import Machine

ADDRESS, BRANCH, MULTIPLY = "address", "branch", "multiply"


class Site(NamedTuple):
    kind: str
    pc: int
    region: int | None = None  # what it reads or writes; see `Regions`


@dataclass(frozen=True)
class Cause:
    """Some instructions, and the events in each run that they answer for."""

    sites: Sequence[Site]
    first: Log
    second: Log

    def shows_to(self, observer: Observer, machine: Machine) -> bool:
        ours, theirs = (observer.share(log, machine) for log in (self.first, self.second))
        return not np.array_equal(ours, theirs)

    def missed(self) -> bool:
        return bool(self.first["miss"].any() or self.second["miss"].any())


class Run:
    """One trial's log, by instruction."""

    def __init__(self, log: Log) -> None:
        self.log = log
        starts = np.flatnonzero(log["kind"] <= EventKind.SKIP.value)
        self.path: Path = log["pc"][starts]
        self.kinds = log["kind"][starts]
        self.cycles = log["cycles"][starts]
        self._bounds = np.append(starts, len(log))
        self.sizes = np.diff(self._bounds)

    def between(self, instructions: range) -> Log:
        return self.log[self._bounds[instructions.start] : self._bounds[instructions.stop]]

    def outside(self, spans: Sequence[range]) -> NDArray[np.intp]:
        kept = np.ones(len(self.path), bool)
        for span in spans:
            kept[span.start : span.stop] = False
        return np.flatnonzero(kept)

    def effects(self, instructions: NDArray[np.intp]) -> Log:
        """The loads, stores and multiplications of these instructions."""
        chosen = np.zeros(len(self.path), bool)
        chosen[instructions] = True
        kept = np.repeat(chosen, self.sizes)
        kept[self._bounds[:-1]] = False
        return self.log.compress(kept)


def culprits(causes: Sequence[Cause], observer: Observer, machine: Machine) -> Sequence[Cause]:
    """Which causes to blame for two runs that look different to `observer`.

    Those whose own events look different. Failing that, the difference came second-hand, as when
    a fill evicts other data, and those that missed are the likeliest.
    """
    return (
        [cause for cause in causes if cause.shows_to(observer, machine)]
        or [cause for cause in causes if cause.missed()]
        or causes
    )


def find_causes(
    first: Run, second: Run, forks: Sequence[Fork], regions: Regions, line_bytes: int
) -> Iterator[Cause]:
    for fork in forks:
        site = Site(BRANCH, int(first.path[fork.first.start]))
        yield Cause([site], first.between(fork.first), second.between(fork.second))
    here = first.outside([fork.first for fork in forks])
    there = second.outside([fork.second for fork in forks])
    alike = (first.kinds[here] == second.kinds[there]) & (first.sizes[here] == second.sizes[there])
    if not alike.all():
        yield from _conditions(first, second, here[~alike], there[~alike])
    ours, theirs = first.effects(here[alike]), second.effects(there[alike])
    yield from _multiplications(ours, theirs)
    yield from _lookups(ours, theirs, regions, line_bytes)


def _conditions(
    first: Run, second: Run, here: NDArray[np.intp], there: NDArray[np.intp]
) -> Iterator[Cause]:
    """Instructions whose condition held in one run only. Most cost the same either way."""
    loud = (first.sizes[here] != second.sizes[there]) | (first.cycles[here] != second.cycles[there])
    for ours, theirs in zip(here[loud].tolist(), there[loud].tolist(), strict=True):
        logs = first.between(range(ours, ours + 1)), second.between(range(theirs, theirs + 1))
        yield Cause([Site(BRANCH, int(first.path[ours]))], *logs)
    if quiet := [Site(BRANCH, pc) for pc in set(first.path[here[~loud]].tolist())]:
        yield Cause(quiet, first.log[:0], second.log[:0])


def _multiplications(ours: Log, theirs: Log) -> Iterator[Cause]:
    differs = (ours["kind"] == EventKind.MULTIPLY.value) & (ours["cycles"] != theirs["cycles"])
    for pc in set(ours["pc"][differs].tolist()):
        own = differs & (ours["pc"] == pc)
        yield Cause([Site(MULTIPLY, pc)], ours.compress(own), theirs.compress(own))


def _lookups(ours: Log, theirs: Log, regions: Regions, line_bytes: int) -> Iterator[Cause]:
    """One cause for each table: a line that one of its lookups loads, another finds."""
    changed = ours["address"] ^ theirs["address"]
    our_regions, their_regions = regions.of(ours["address"]), regions.of(theirs["address"])
    for region in set(our_regions[changed > 0].tolist()):
        inside = our_regions == region
        moved = inside & (changed >= line_bytes)
        if not moved.any():  # within a line, an address still matters to write-backs
            moved = inside & (changed > 0)
        pcs = ours["pc"][moved].tolist()
        reached = {(pc, region) for pc in set(pcs)}
        if (their_regions[moved] != region).any():  # the secret chose between tables
            reached.update(zip(pcs, their_regions[moved].tolist(), strict=True))
        regions.touch(ours.compress(moved), theirs.compress(moved))
        sites = [Site(ADDRESS, *place) for place in reached]
        yield Cause(sites, ours.compress(inside), theirs.compress(inside))
