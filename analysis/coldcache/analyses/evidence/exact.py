"""The exact test: two runs that differ only in the secret, and look different, prove a leak."""

import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.alternatives import Alternative
from coldcache.analyses.evidence.pairs import (
    EdgePairs,
    Pair,
    Pairs,
    RandomPairs,
    SteeredPairs,
    trials_of,
)
from coldcache.analyses.evidence.sampler import Sampler
from coldcache.analyses.evidence.steering import steer
from coldcache.analyses.proof.tracking import may_declassify, track
from coldcache.errors import GuestError
from coldcache.experiments.experiment import on_default_engine
from coldcache.experiments.trials import Trials
from coldcache.observers import OBSERVERS
from coldcache.observers.base import Observer, needs_events
from coldcache.observers.digests import Seen

LEAK, INCONCLUSIVE, NONE_SEEN = VERDICTS = ("leak", "inconclusive", "none-seen")  # worst first
CONFIDENCE = 0.95
FEWEST_TRIALS = 100  # fewer leave room for a leak in over 3% of pairs

_TRIALS_TO_AN_EDGE = 4
_MOST_EDGES = 2048
_FIRST_RUNS = slice(None, None, 2)  # a second run has another secret, and may rightly be refused
_EXAMPLES = 512  # of each sort of pair, kept for each observer to lay blame with
# A leak is well shown by so many pairs, with so many that differ; or, if the runs are long, by so
# many instructions, with these few.
_ENOUGH_PAIRS = 4096
_ENOUGH_WORK, _FEW_EXAMPLES = 1 << 28, 4
_DECLASSIFIED = (
    "Pairs of runs that declassified different values are no evidence, and are left out. "
    "`coldcache check` needs no pairs."
)


def worst(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=VERDICTS.index)


def probability_ruled_out(trials: int) -> float:
    """A leak that shows in a larger share of pairs escapes `trials` under 5% of the time."""
    return float(-np.expm1(np.log(1 - CONFIDENCE) / trials)) if trials else 1.0


@dataclass
class Tally:
    """One observer's count of one sort of pair."""

    pairs: int = 0
    differing: int = 0
    examples: list[Pair] = field(default_factory=list)
    plainest: Pair | None = None  # a pair whose totals differ too, which reads best as a witness

    def add(self, series: Pairs, span: range, views: Seen, comparable: NDArray[np.bool_]) -> None:
        differing = np.flatnonzero(views.pairs_differ() & comparable)
        if len(kept := differing[: max(0, _EXAMPLES - self.differing)]):
            self.examples += [Pair(series, span[row]) for row in kept]
            if self.plainest is None:
                totals = views.totals()
                plain = kept[totals[2 * kept] != totals[2 * kept + 1]]
                self.plainest = Pair(series, span[plain[0]]) if len(plain) else None
        self.pairs += int(comparable.sum())
        self.differing += len(differing)

    def is_settled(self, instructions: int) -> bool:
        """More trials can make none-seen surer, but add nothing to a leak that is well shown."""
        if self.pairs >= _ENOUGH_PAIRS and self.differing >= _EXAMPLES:
            return True
        return instructions >= _ENOUGH_WORK and self.differing >= _FEW_EXAMPLES


@dataclass(frozen=True)
class Evidence:
    sampler: Sampler  # that drew its pairs
    random: Tally = field(default_factory=Tally)
    edge: Tally = field(default_factory=Tally)
    unmet: tuple[str, ...] = ()  # what the call failed to do, of all that its file expects
    doubt: str | None = None  # why a clean verdict is not proved
    # The same test on other machines. None is the machine file's own, where the engine's is not.
    alternatives: tuple[tuple[Alternative | None, "Evidence"], ...] = ()

    @property
    def verdict(self) -> str:
        if self.random.differing or self.edge.differing:
            return LEAK
        is_clean = self.random.pairs >= FEWEST_TRIALS and not self.unmet and not self.upset
        return NONE_SEEN if is_clean else INCONCLUSIVE

    @property
    def upset(self) -> tuple[Alternative | None, "Evidence"] | None:
        return next((each for each in self.alternatives if each[1].verdict == LEAK), None)

    @property
    def is_proved(self) -> bool:
        return self.verdict == NONE_SEEN and self.doubt is None

    @property
    def caveat(self) -> str | None:
        """Why it is inconclusive, unless that is for too few trials."""
        if not self.upset:
            return " ".join(self.unmet) if self.verdict != LEAK and self.unmet else None
        alternative, subject = self.upset[0], self.sampler.experiment
        if alternative is None:
            return f"It leaks on the built-in engine, which times {subject.machine.name} exactly."
        return (
            f"{alternative.field} is uncertain on {subject.machine.name}, and it leaks with --set "
            f"{alternative}."
        )

    @property
    def examples(self) -> list[Pair]:
        return self.random.examples + self.edge.examples

    @property
    def best_pair(self) -> Trials:
        return trials_of([self.random.plainest or self.edge.plainest or self.examples[0]])


def exact_test(sampler: Sampler, observers: Sequence[Observer], trials: int) -> dict[str, Evidence]:
    evidence = {observer.name: Evidence(sampler) for observer in observers}
    if count := min(trials // _TRIALS_TO_AN_EDGE, _MOST_EDGES):
        tallies = {each: evidence[each.name].edge for each in observers}
        try:
            _tally(EdgePairs(sampler, count), "edge cases", count, tallies)
        except GuestError as error:
            raise GuestError(
                f"{error} It happened on an edge case, such as an all-zero key or input."
            ) from None
    tallies = {each: evidence[each.name].random for each in observers}
    _tally(RandomPairs(sampler), "random pairs", trials, tallies, _FIRST_RUNS)
    tallies = {e: evidence[e.name].edge for e in observers if evidence[e.name].verdict != LEAK}
    if tallies and (routes := tuple(steer(sampler, sampler.instructions))):
        _tally(SteeredPairs(sampler, routes), "steered pairs", len(routes), tallies)
    unmet = tuple(sampler.unmet())
    sampler.watched.notes.update(dict.fromkeys(unmet))
    return {name: replace(each, unmet=unmet) for name, each in evidence.items()}


def _tally(
    series: Pairs,
    label: str,
    count: int,
    tallies: Mapping[Observer, Tally],
    valid: slice = slice(0),
) -> None:
    sampler = series.sampler
    before = sampler.watched.instructions
    for span in sampler.batches(label, count, runs=2, events=needs_events(tallies), digests=True):
        spent = sampler.watched.instructions - before
        spent = _ENOUGH_WORK if sampler.is_for_verdicts and sampler.engine.is_slow else spent
        unsettled = [each for each in tallies if not tallies[each].is_settled(spent)]
        if not unsettled:
            break
        pairs = series.draw(span)
        seen = sampler.watch(unsettled, pairs, valid)
        comparable = _comparable(sampler, pairs)
        for each in unsettled:
            tallies[each].add(series, span, seen[each.name], comparable)
        del pairs  # before the next are drawn


def _comparable(sampler: Sampler, pairs: Trials) -> NDArray[np.bool_]:
    """Two runs that declassify different values may rightly look different."""
    if not may_declassify(sampler.pilot.guest):
        return np.ones(len(pairs) // 2, bool)
    strictest = OBSERVERS["exact"]
    subject = sampler.experiment
    subject = subject if sampler.engine.tracks_taint else on_default_engine(subject)
    answers = track(subject, strictest, pairs, sampler.jobs, explores=False).answers
    values = [each.declassified[-1:] for each in answers]
    alike = np.array([*map(operator.eq, values[::2], values[1::2])], bool)
    if not alike.all():
        sampler.watched.notes[_DECLASSIFIED] = None
    return alike
