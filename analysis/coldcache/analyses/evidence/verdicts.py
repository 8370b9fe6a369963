"""Each observer's verdict: the exact test, and all that could upset a clean result.

Clean pairs count only if they stay clean when buffers that no list names are not zeros, and on
each machine that the real chip may be. A proof settles both.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from coldcache.analyses.alternatives import Alternative, alternatives
from coldcache.analyses.evidence.exact import LEAK, NONE_SEEN, Evidence, exact_test
from coldcache.analyses.evidence.sampler import Sampler
from coldcache.analyses.proof.standing import Standing
from coldcache.errors import GuestError
from coldcache.experiments.experiment import Experiment, on_default_engine, with_drawn
from coldcache.machine.uncertain import STEP_BITS
from coldcache.observers.base import Observer
from coldcache.support.text import listed

_MOST_OTHER_TRIALS = 1024  # on each other machine
_LONGEST_PROVED = 1 << 25  # instructions
_UNTRIED = (
    "The built-in engine cannot run this code, so the machine's `uncertain` values were not tried. "
    "gem5 does not time its multiplies and divides by their operands, as a real core may."
)


def judge(sampler: Sampler, observers: Sequence[Observer], trials: int) -> dict[str, Evidence]:
    why_not = _why_no_proof(sampler)
    standing = None if why_not else Standing(sampler.experiment, sampler.seed, sampler.jobs)
    evidence = exact_test(sampler, observers, trials)

    def in_doubt() -> list[Observer]:
        clean = (each for each in observers if evidence[each.name].verdict == NONE_SEEN)
        return [each for each in clean if evidence[each.name].doubt]

    for each in observers:
        if evidence[each.name].verdict == NONE_SEEN:
            doubt = standing.doubt(each) if standing else why_not
            evidence[each.name] = replace(evidence[each.name], doubt=doubt)
    if standing:
        proof = standing.strictest
        if not (proof.reaches or proof.gaps):
            sampler.watched.notes.update(dict.fromkeys(proof.unread))
        if lost := proof.losses("peripheral"):
            sampler.watched.notes.update(dict.fromkeys(lost))
            return {name: replace(e, unmet=e.unmet + lost) for name, e in evidence.items()}
        if proof.unwritten and in_doubt():
            evidence |= _leaks_if_drawn(sampler, proof.unwritten, in_doubt(), trials)
    by_field: dict[str | None, list[Observer]] = {}  # so that all of a field's values are shown
    for alternative, subject in _other_machines(sampler, standing):
        if not (doubted := by_field.setdefault(alternative and alternative.field, in_doubt())):
            break
        other = replace(sampler, experiment=subject, noise=0.0)
        try:
            found = exact_test(other, doubted, min(trials, _MOST_OTHER_TRIALS))
        except GuestError:
            if sampler.engine.follows_machine:
                raise
            sampler.watched.notes[_UNTRIED] = None  # gem5 runs code that the built-in engine cannot
            break
        for name, own in found.items():
            tried = (*evidence[name].alternatives, (alternative, own))
            evidence[name] = replace(evidence[name], alternatives=tried)
    return evidence


def _why_no_proof(sampler: Sampler) -> str | None:
    if not sampler.engine.tracks_taint:
        return f"{sampler.engine.name} cannot follow the secret"
    if sampler.secret != "key":
        return "a proof takes only the key as secret"
    if sampler.instructions > _LONGEST_PROVED * sampler.blocks:
        return "the call is too long to try here, but `coldcache check` can"
    return None


def _leaks_if_drawn(
    sampler: Sampler, names: Sequence[str], observers: Sequence[Observer], trials: int
) -> dict[str, Evidence]:
    """The leaks that show once those buffers are random. The code may rightly refuse that."""
    other = replace(sampler, experiment=with_drawn(sampler.experiment, names))
    leaks = {}
    with suppress(GuestError):
        found = exact_test(other, observers, trials)
        leaks = {name: each for name, each in found.items() if each.verdict == LEAK}
    if leaks:
        sampler.watched.notes[
            f"The call reads {listed(names)}, which nothing fills. That is a public input, and "
            f"{listed(leaks)} can see the secret when it is not zeros. If it must be, pin it under "
            "`values`."
        ] = None
    return leaks


def _other_machines(
    sampler: Sampler, standing: Standing | None
) -> Iterator[tuple[Alternative | None, Experiment]]:
    """gem5 departs from the machine file, so there the file's own machine is another too."""
    subject = sampler.experiment
    if not sampler.engine.follows_machine:
        if subject.engine.gem5_script:  # then the file is not what is meant
            return
        yield None, (subject := on_default_engine(subject))
    proof = standing and standing.strictest
    is_one_path = proof and not proof.gaps and all(e.kind != "branch" for e in proof.reaches)
    has_no_multiply = proof and is_one_path and not proof.rests_on(STEP_BITS)  # of a secret
    for alternative, other in alternatives(subject):
        if not (has_no_multiply and alternative.field == STEP_BITS):
            yield alternative, other
