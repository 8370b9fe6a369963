"""Following the pairs that looked different, instruction by instruction, to the sites to blame."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.evidence.call_stacks import CallChains
from coldcache.analyses.evidence.causes import BRANCH, Causes, Site
from coldcache.analyses.evidence.control_flow import ControlFlow, line_up
from coldcache.analyses.evidence.exact import Evidence
from coldcache.analyses.evidence.findings import Finding, describe
from coldcache.analyses.evidence.pairs import Pair, trials_of
from coldcache.analyses.evidence.pieces import Piece, pieces_of, whole_pieces
from coldcache.analyses.evidence.sampler import Sampler
from coldcache.analyses.evidence.tables import Regions, Table
from coldcache.analyses.instructions import decision
from coldcache.engines.replay import replay
from coldcache.engines.simulate import simulate
from coldcache.experiments.trials import Trials
from coldcache.observers import OBSERVERS
from coldcache.observers.base import Observer
from coldcache.support.progress import counter
from coldcache.support.scope import once

# Instructions to follow in all. The pairs at the head of each list may take more, and the first
# is followed whatever it costs.
_FOLLOWED = 16_000_000
_HEAD, _HEAD_FOLLOWED = 32, 64_000_000
_HELD = 1 << 19  # instructions whose logs are in memory at once
# Forks to follow to their ends, which is much slower. Past that, a pair ends at its first fork,
# unless that is at a branch where few others began.
_REJOINED = 50_000
_ALWAYS_REJOINED = 4

Run = Callable[[], Iterator[Piece]]  # gives it from its start, as often as it is called


Blame = tuple[tuple[Finding, ...], tuple[Table, ...]]


def lay_blame(sampler: Sampler, evidence: Mapping[str, Evidence]) -> Blame:
    """`study` asks twice for the same, through `leak` and through `harden`."""
    examples = tuple((name, *found.examples) for name, found in evidence.items())
    return once((lay_blame, sampler.experiment, examples), partial(_lay_blame, sampler, evidence))


def _lay_blame(sampler: Sampler, evidence: Mapping[str, Evidence]) -> Blame:
    tracer = _Tracer(sampler)
    groups: dict[tuple[bool, int], list[str]] = defaultdict(list)  # that can share their runs
    for name, found in evidence.items():
        if found.examples:
            groups[OBSERVERS[name].primes, id(found.sampler)].append(name)
    for _, names in sorted(groups.items(), key=lambda item: item[0][0]):
        own = evidence[names[0]].sampler
        examples = _examples(own, [evidence[name] for name in names])
        tracer.follow(own, *examples, [OBSERVERS[name] for name in names])
    guest = sampler.pilot.guest
    blamed = {
        name: {s._replace(pc=decision(guest.image, s.pc)) if s.kind == BRANCH else s for s in sites}
        for name, sites in tracer.blamed.items()
    }
    return describe(blamed, tracer.chains, tracer.regions, guest)


def _examples(
    sampler: Sampler, evidence: Sequence[Evidence]
) -> tuple[list[Pair], NDArray[np.int64]]:
    """The head of each observer's pairs, of both sorts, without repeats, and their `_call_ends`."""
    lists = [tally.examples for e in evidence for tally in (e.random, e.edge) if tally.examples]
    ends: dict[Pair, NDArray[np.int64]] = {}
    chosen: dict[Pair, None] = {}
    for pairs in lists:
        spent = 0
        for span in sampler.spans(len(pairs), runs=2):
            if new := [pairs[place] for place in span if pairs[place] not in ends]:
                found = _call_ends(sampler, trials_of(new))
                ends |= zip(new, np.split(found, len(new)), strict=True)
            for place in span:
                work = max(int(ends[pairs[place]][:, -1].sum()), 2 * sampler.drawing_work)
                spent += work * len(lists)
                is_full = spent > (_HEAD_FOLLOWED if place < _HEAD else _FOLLOWED)
                if not (place and is_full):
                    chosen[pairs[place]] = None
            if is_full:
                break
    return list(chosen), np.concatenate([ends[pair] for pair in chosen])


def _call_ends(sampler: Sampler, trials: Trials) -> NDArray[np.int64]:
    """For each trial, the instructions that it has run at the end of each measured call."""
    counts = simulate(sampler.experiment, trials, per_block=True, jobs=sampler.jobs).counts
    return np.asarray(counts["instructions"].cumsum(axis=1))


class _Tracer:
    def __init__(self, sampler: Sampler) -> None:
        guest = sampler.pilot.guest
        self.chains = CallChains(guest.image)
        self.regions = Regions(guest, sampler.experiment.machine)
        self.blamed: dict[str, set[Site]] = defaultdict(set)
        self._sampler = sampler
        self._flow = ControlFlow()
        self._forks = 0
        self._first_forks: Counter[int] = Counter()  # pairs, by the branch

    def follow(
        self,
        sampler: Sampler,
        pairs: Sequence[Pair],
        ends: NDArray[np.int64],
        observers: Sequence[Observer],
    ) -> None:
        self._sampler = sampler
        label = f"{sampler.experiment.workload.name}: finding the lines"
        advance = counter(sampler.progress, label, len(pairs))
        self._forks, self._first_forks = 0, Counter()
        most = len(next(sampler.spans(len(pairs), runs=2)))
        for batch in _batches(ends[:, -1].reshape(-1, 2).sum(axis=1).tolist(), most):
            trials = trials_of(pairs[batch.start : batch.stop])
            seen = sampler.watch(observers, trials)
            differs = {each: seen[each.name].pairs_differ() for each in observers}
            runs = self._runs(trials, ends[2 * batch.start : 2 * batch.stop], observers[0].primes)
            # The graph learns a whole batch, or an edge that it lacks would misplace a meeting.
            learnt = cache(partial(self._learn, runs))
            for pair, both in enumerate(zip(runs[::2], runs[1::2], strict=True)):
                self._compare(*both, [each for each in observers if differs[each][pair]], learnt)
            advance(len(batch))

    def _runs(self, trials: Trials, ends: NDArray[np.int64], prime: bool) -> list[Run]:
        subject = self._sampler.experiment

        def streamed(index: int) -> Iterator[Piece]:
            with closing(replay(subject, trials[index : index + 1], prime=prime)) as logs:
                yield from pieces_of(logs, self.chains, ends[index])

        if ends[:, -1].sum() > _HELD:
            return [partial(streamed, index) for index in range(len(trials))]
        events = simulate(subject, trials, events=True, prime=prime, jobs=self._sampler.jobs).events
        assert events is not None
        return [[piece].__iter__ for piece in whole_pieces(events, self.chains, ends)]

    def _learn(self, runs: Sequence[Run]) -> ControlFlow:
        for run in runs:
            for piece in run():
                self._flow.learn(piece)
        return self._flow

    def _compare(
        self,
        first: Run,
        second: Run,
        observers: Sequence[Observer],
        learnt: Callable[[], ControlFlow],
    ) -> None:
        causes = Causes(observers, self.regions, self._sampler.experiment.machine)
        forks = 0

        def meeting(branch: int) -> int | None:
            nonlocal forks
            if not forks:
                self._first_forks[branch] += 1
                if self._forks > _REJOINED and self._first_forks[branch] > _ALWAYS_REJOINED:
                    return None
            forks += 1
            return learnt().meeting(branch)

        line_up(first(), second(), meeting, causes)
        self._forks += forks
        for observer in observers:
            self.blamed[observer.name] |= causes.culprits(observer)


def _batches(instructions: Iterable[int], most: int) -> Iterator[range]:
    """Pairs that can be held together. One that is too long to hold is alone."""
    start = stop = held = 0
    for count in instructions:
        if (held and held + count > _HELD) or stop - start == most:
            yield range(start, stop)
            start, held = stop, 0
        stop, held = stop + 1, held + count
    yield range(start, stop)
