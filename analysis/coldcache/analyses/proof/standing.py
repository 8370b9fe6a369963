"""Whether each observer's clean verdict is proved, and if not, what is in doubt."""

from collections.abc import Iterator
from functools import cached_property

from coldcache.analyses.alternatives import Alternative, alternatives
from coldcache.analyses.proof.coverage import Proof, cover
from coldcache.analyses.proof.places import line_of, some
from coldcache.experiments.experiment import Experiment
from coldcache.observers import OBSERVERS
from coldcache.observers.base import Observer

_WORK = 1 << 24  # instructions, for a message's other lengths


def other_machines(proof: Proof) -> Iterator[tuple[Alternative, Proof]]:
    """The same proof, not yet covered, under each uncertain value that it rests on."""
    for alternative, subject in alternatives(proof.subject):
        if proof.rests_on(alternative.field):
            yield alternative, proof.anew(subject)


class Standing:
    """For an analysis that samples, and proves what it cheaply can."""

    def __init__(self, subject: Experiment, seed: int, jobs: int | None) -> None:
        # It raises any overrun.
        self.strictest = self._cover(Proof(subject, OBSERVERS["exact"], seed, jobs))

    def doubt(self, observer: Observer) -> str | None:
        """None if it is proved. What is proved for `exact` is proved for all."""
        proof = self.strictest
        if self._strictest_doubt is None or observer is proof.observer:
            return self._strictest_doubt
        return self._doubt(self._cover(proof.anew(proof.subject, observer)))

    @cached_property
    def _strictest_doubt(self) -> str | None:
        return self._doubt(self.strictest)

    def _doubt(self, proof: Proof) -> str | None:
        if not proof.holds:
            return _in_doubt(proof)
        for alternative, other in other_machines(proof):
            if not self._cover(other).holds:
                return f"{_in_doubt(other)}, with --set {alternative}"
        return None

    @staticmethod
    def _cover(proof: Proof) -> Proof:
        return cover(proof, work=_WORK, is_quick=True)


def _in_doubt(proof: Proof) -> str:
    guest = proof.guest
    if reaches := proof.reaches:
        return f"the secret may show at {some(line_of(each, guest) for each in reaches)}"
    if gaps := proof.gaps:
        return f"it leaves out {gaps[0].describe(guest)}"
    sentence = proof.doubts[0].partition(". ")[0].rstrip(".")
    return sentence[0].lower() + sentence[1:]
