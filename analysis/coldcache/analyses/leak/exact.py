"""The exact test: two runs that differ only in the secret, and look different, prove a leak."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from coldcache.analyses.leak.bench import Bench
from coldcache.analyses.leak.pairs import edge_pairs, look_different, random_pairs, select
from coldcache.analyses.observers.base import Observer, Views
from coldcache.errors import GuestError
from coldcache.experiments.trials import Trials

LEAK, INCONCLUSIVE, NONE_SEEN = VERDICTS = ("leak", "inconclusive", "none-seen")  # worst first
CONFIDENCE = 0.95
FEWEST_TRIALS = 100  # fewer leave room for a leak in over 3% of pairs

_TRIALS_TO_AN_EDGE = 4
_MOST_EDGES = 2048
_EXAMPLES = 512  # of each sort of pair, kept for each observer to lay blame with
_ENOUGH_FOR_A_LEAK = 4096


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=VERDICTS.index)


def probability_ruled_out(trials: int) -> float:
    """A leak that shows in a larger share of pairs escapes `trials` under 5% of the time."""
    return float(-np.expm1(np.log(1 - CONFIDENCE) / trials))


@dataclass
class Tally:
    """One observer's count of one sort of pair."""

    pairs: int = 0
    differing: int = 0
    examples: list[Trials] = field(default_factory=list)
    plainest: Trials | None = None  # a pair whose totals differ too, which reads best as a witness

    def add(self, pairs: Trials, views: Views) -> None:
        differing = np.flatnonzero(look_different(views))
        if len(kept := differing[: max(0, _EXAMPLES - self.differing)]):
            self.examples.append(select(pairs, kept))
            if self.plainest is None:
                plain = [i for i in kept if views[2 * i].sum() != views[2 * i + 1].sum()]
                self.plainest = select(pairs, np.array(plain[:1])) if plain else None
        self.pairs += len(pairs) // 2
        self.differing += len(differing)


@dataclass(frozen=True)
class Evidence:
    random: Tally = field(default_factory=Tally)
    edge: Tally = field(default_factory=Tally)

    @property
    def verdict(self) -> str:
        if self.random.differing or self.edge.differing:
            return LEAK
        return NONE_SEEN if self.random.pairs >= FEWEST_TRIALS else INCONCLUSIVE

    @property
    def examples(self) -> list[Trials]:
        return self.random.examples + self.edge.examples

    @property
    def best_pair(self) -> Trials:
        return self.random.plainest or self.edge.plainest or self.examples[0][:2]


def exact_test(bench: Bench, observers: Sequence[Observer], trials: int) -> dict[str, Evidence]:
    evidence = {observer.name: Evidence() for observer in observers}
    events = any(observer.needs_events for observer in observers)

    if count := min(trials // _TRIALS_TO_AN_EDGE, _MOST_EDGES):
        edges = edge_pairs(bench, count)
        for span in bench.batches("edge cases", count, runs=2, events=events):
            pairs = select(edges, span)
            try:
                seen = bench.watch(observers, pairs)
            except GuestError as error:
                raise GuestError(
                    f"{error} It happened on an edge case, such as an all-zero key or input."
                ) from None
            for name, views in seen.items():
                evidence[name].edge.add(pairs, views)

    for span in bench.batches("random pairs", trials, runs=2, events=events):
        # More trials can make none-seen surer, but add nothing to a leak that is well shown.
        unsettled = [
            observer
            for observer in observers
            if span.start < _ENOUGH_FOR_A_LEAK
            or evidence[observer.name].random.differing < _EXAMPLES
        ]
        if not unsettled:
            break
        pairs = random_pairs(bench, span)
        for name, views in bench.watch(unsettled, pairs).items():
            evidence[name].random.add(pairs, views)
    return evidence
