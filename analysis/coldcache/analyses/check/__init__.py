"""Proves that no secret can change what an observer sees, or says where one may.

proof.py follows the secret through tainted runs. findings.py and witnesses.py report where it
went, scope.py says what was covered, and baseline.py which findings were accepted before.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack, cast

from coldcache.analyses.check.baseline import (
    Checked,
    entry_of,
    fingerprinted,
    read_baseline,
    write_baseline,
)
from coldcache.analyses.check.findings import find
from coldcache.analyses.check.proof import prove
from coldcache.analyses.check.result import Check, CheckedCall
from coldcache.analyses.check.scope import idle_declassifiers, scope
from coldcache.analyses.document import joined, made_by, versions
from coldcache.analyses.leak import with_default_phase
from coldcache.analyses.leak.multiplies import multiply_caveat
from coldcache.analyses.leak.sampler import Sampler, require_secret
from coldcache.analyses.tracking import is_annotated
from coldcache.errors import InputError, RunawayError
from coldcache.experiments.experiment import Experiment, Subject, experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.options import Options
from coldcache.experiments.trials import DEFAULT_SEED
from coldcache.observers import OBSERVERS
from coldcache.observers.base import Observer
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike
from coldcache.support.names import choose
from coldcache.support.progress import Progress, counter
from coldcache.workload.catalog import load_runnable

MAX_TRIALS = 1 << 12


@entry_point
def check(
    workloads: Subject | Sequence[Subject],
    *,
    observer: str = "exact",
    trials: int | None = None,
    blocks: int = 1,
    baseline: PathLike | None = None,
    update_baseline: bool = False,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Check:
    """Checks every call of each workload, or the one that `call` names.

    Where one run cannot cover all public inputs, `trials` random pairs are run, and as many edge
    cases. Findings in the `baseline` file are `known`; `update_baseline` puts them all there.
    """
    chosen = OBSERVERS[choose("observer", observer, OBSERVERS)]
    if trials is not None and not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"--trials must be from 1 to {MAX_TRIALS:,}, not {trials:,}.")
    if update_baseline and baseline is None:
        raise InputError("--update-baseline needs the file's name. Add --baseline FILE.")
    accepted = () if baseline is None else read_baseline(baseline, to_update=update_baseline)
    is_one = isinstance(workloads, str) or not isinstance(workloads, Sequence)
    listed = cast(Sequence[Subject], [workloads] if is_one else workloads)
    notes: list[str] = []
    subjects = [subject for each in listed for subject in _calls(each, options, notes)]
    if not subjects:
        raise InputError("There is nothing to check. Name a workload.")

    known = {each.fingerprint for each in accepted}
    advance = counter(progress, "calls", len(subjects))
    calls, made, entries = [], [], set(accepted)
    # Key setup would warm the caches for the block. Where that cannot matter, it is checked too.
    for subject in map(with_default_phase, subjects) if chosen.sight.has_memory else subjects:
        sampler = Sampler(subject, "key", seed, jobs, None, blocks)
        call, own_notes = _check_call(sampler, chosen, trials)
        checked = Checked(
            workload=subject.workload.path.stem,
            call=subject.op,
            machine=subject.machine.name,
            observer=chosen.name,
        )
        findings = tuple(
            replace(each, known=update_baseline or each.fingerprint in known)
            for each in fingerprinted(call.findings, checked)
        )
        found = {entry_of(each, checked) for each in findings}
        own = {e for e in accepted if checked.model_dump().items() <= e.model_dump().items()}
        gone = set() if call.doubts else own - found
        if gone and not update_baseline:
            own_notes.append(f"{len(gone):,} of the baseline's findings are gone. Update it.")
        entries = entries - gone | found
        notes += [f"{call.workload}, {call.call}: {note}" for note in (*call.doubts, *own_notes)]
        calls.append(replace(call, findings=findings))
        made.append(_versions(sampler))
        advance(1)
    if baseline is not None and update_baseline:
        write_baseline(baseline, entries)
    return Check(chosen.name, tuple(calls), seed, joined(made), tuple(notes))


def _calls(workload: Subject, options: Options, notes: list[str]) -> Iterator[Experiment]:
    """Those that have a secret."""
    loaded = workload if isinstance(workload, Experiment) else load_runnable(workload)
    if isinstance(loaded, Experiment) or options.keys() & {"call", "op"}:
        subjects = [experiment(loaded, **options)]
    else:
        subjects = [experiment(loaded, **options | {"call": name}) for name in loaded.names]
    secret = [each for each in subjects if each.operation.secret or is_annotated(build_guest(each))]
    if not secret:
        require_secret(subjects[0])
    for each in subjects:
        if any(each is other for other in secret):
            yield each
        else:
            notes.append(f"{each.workload.reference}, {each.op}: left out, as it has no `secret`.")


def _check_call(
    sampler: Sampler, observer: Observer, trials: int | None
) -> tuple[CheckedCall, list[str]]:
    try:
        proof = prove(sampler, observer, trials)
    except RunawayError as error:
        return CheckedCall(sampler.experiment, "Nothing is covered.", (), (str(error),)), []
    findings = find(proof, sampler, observer)
    notes = [*sampler.watched.notes, *proof.notes, *idle_declassifiers(proof, sampler.pilot.guest)]
    if not findings and (observer.sight.time or observer.sight.bytes):
        notes += filter(None, [multiply_caveat(sampler, 1)])
    covered = scope(proof, sampler)
    return CheckedCall(sampler.experiment, covered, tuple(findings), tuple(proof.doubts)), notes


def _versions(sampler: Sampler) -> dict[str, str]:
    if "pilot" in vars(sampler):
        return versions([sampler.pilot])
    return made_by(build_guest(sampler.experiment).image.compiler_version, sampler.engine.name)
