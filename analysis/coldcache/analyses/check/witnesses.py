"""Which of the instructions that a secret reaches have a pair of runs that shows it."""

from collections.abc import Iterator

from coldcache.analyses.check.proof import Proof
from coldcache.analyses.leak.causes import BRANCH
from coldcache.analyses.leak.sampler import Sampler
from coldcache.engines.taint import Answer, Reach
from coldcache.experiments.trials import Trials
from coldcache.observers.base import Observer

Key = tuple[str, int, tuple[int, ...]]


def key_of(reach: Reach) -> Key:
    return reach.kind, reach.pc, tuple(reach.calls)


def witnessed(proof: Proof, sampler: Sampler, observer: Observer) -> dict[Key, Trials]:
    """The first pair that the observer tells apart, and in which the instruction differs."""
    found: dict[Key, Trials] = {}
    wanted = {key_of(reach) for answer in proof.answers for reach in answer.reaches}
    for pairs, answers in proof.pairs:
        for row in range(0, len(pairs), 2):
            if len(found) == len(wanted):
                return found
            keys = set(_differing(answers[row], answers[row + 1], observer)) - found.keys()
            pair = pairs[row : row + 2]
            if keys and sampler.watch([observer], pair)[observer.name].pairs_differ()[0]:
                found |= dict.fromkeys(keys, pair)
    return found


def _differing(first: Answer, second: Answer, observer: Observer) -> Iterator[Key]:
    """A pair is evidence only until a declassified value differs."""
    values = zip(first.declassified, second.declassified, strict=False)
    alike = sum(one == other for one, other in values)
    # Only `exact` is sure to have seen a difference at the time when it was made.
    if first.declassified != second.declassified and not observer.sight.bytes:
        return
    others = {key_of(reach): reach for reach in second.reaches}
    for reach in first.reaches:
        if (other := others.get(key_of(reach))) is None:
            continue
        for stretch in reach.history.keys() & other.history.keys() & set(range(alike + 1)):
            own, theirs = reach.history[stretch], other.history[stretch]
            # That a load ran more often is some branch's doing.
            is_its_doing = reach.kind == BRANCH or own[0] == theirs[0]
            if own != theirs and (is_its_doing or reach.address != other.address):
                yield key_of(reach)
