"""Following the pairs that looked different, instruction by instruction, to the sites to blame."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from coldcache.analyses.leak.bench import Bench
from coldcache.analyses.leak.causes import BRANCH, Run, Site, culprits, find_causes
from coldcache.analyses.leak.control_flow import ControlFlow, Fork, first_fork
from coldcache.analyses.leak.exact import Evidence
from coldcache.analyses.leak.findings import Finding, describe
from coldcache.analyses.leak.instructions import decision
from coldcache.analyses.leak.pairs import join, look_different, select
from coldcache.analyses.leak.tables import Regions, Table
from coldcache.analyses.observers import OBSERVERS
from coldcache.analyses.observers.base import Observer
from coldcache.engines.measurements import Events
from coldcache.engines.simulate import simulate
from coldcache.experiments.trials import Trials

# Instructions to follow, and to follow past a fork, which is much slower. The pairs at the head of
# each list are followed whatever they cost.
_FOLLOWED = 8_000_000
_REJOINED = 1_000_000
_ALWAYS_FOLLOWED = 32
_ALWAYS_REJOINED = 4  # for each branch


def lay_blame(
    bench: Bench, evidence: Mapping[str, Evidence]
) -> tuple[tuple[Finding, ...], tuple[Table, ...]]:
    tracer = _Tracer(bench)
    for primes in (False, True):
        leaking = [
            OBSERVERS[name]
            for name, found in evidence.items()
            if found.examples and OBSERVERS[name].primes == primes
        ]
        if leaking:
            tracer.follow(_examples(bench, [evidence[each.name] for each in leaking]), leaking)
    guest = bench.pilot.guest
    blamed = {
        name: {Site(BRANCH, decision(guest.image, s.pc)) if s.kind == BRANCH else s for s in sites}
        for name, sites in tracer.blamed.items()
    }
    return describe(blamed, tracer.regions, guest)


def _examples(bench: Bench, evidence: Sequence[Evidence]) -> Trials:
    """Each observer's pairs, of both sorts, without repeats."""
    lists = [
        join(tally.examples)
        for each in evidence
        for tally in (each.random, each.edge)
        if tally.examples
    ]
    most = max(_ALWAYS_FOLLOWED, _FOLLOWED // bench.instructions // len(lists))
    pairs = join([trials[: 2 * most] for trials in lists])
    return select(pairs, np.sort(np.unique(pairs.seeds[::2], return_index=True)[1]))


class _Tracer:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self._flow = ControlFlow(bench.pilot.guest.image)
        self._rejoined: dict[int, int] = defaultdict(int)  # pairs, by the branch of the first fork
        self.regions = Regions(bench.pilot.guest, bench.experiment.machine)
        self.blamed: dict[str, set[Site]] = defaultdict(set)

    def follow(self, pairs: Trials, observers: Sequence[Observer]) -> None:
        bench, subject = self._bench, self._bench.experiment
        machine, prime = subject.machine, observers[0].primes
        self._rejoined.clear()
        for span in bench.batches("finding the lines", len(pairs) // 2, runs=2, events=True):
            trials = select(pairs, span)
            measured = simulate(
                subject, trials, per_block=True, events=True, prime=prime, jobs=bench.jobs
            )
            assert measured.events is not None
            differs = [look_different(each.views(measured, subject)) for each in observers]
            for pair, (first, second, forks) in enumerate(self._line_up(measured.events)):
                causes = list(find_causes(first, second, forks, self.regions, machine.line_bytes))
                for observer, seen in zip(observers, differs, strict=True):
                    for cause in culprits(causes, observer, machine) if seen[pair] else ():
                        self.blamed[observer.name].update(cause.sites)

    def _line_up(self, events: Events) -> Iterator[tuple[Run, Run, list[Fork]]]:
        """The graph learns a whole batch first: an edge that it lacks would misplace a meeting."""
        runs = [Run(events[trial]) for trial in range(len(events.offsets) - 1)]
        pairs = []
        for first, second in zip(runs[::2], runs[1::2], strict=True):
            fork, nodes = first_fork(first.path, second.path), None
            if fork and self._may_rejoin(int(first.path[fork.first.start])):
                nodes = self._flow.learn(first.path), self._flow.learn(second.path)
            pairs.append((first, second, [fork] if fork else [], nodes))
        for first, second, forks, nodes in pairs:
            yield first, second, self._flow.forks(*nodes) if nodes else forks

    def _may_rejoin(self, branch: int) -> bool:
        spent = sum(self._rejoined.values()) * self._bench.instructions
        allowed = spent < _REJOINED or self._rejoined[branch] < _ALWAYS_REJOINED
        self._rejoined[branch] += allowed
        return allowed
