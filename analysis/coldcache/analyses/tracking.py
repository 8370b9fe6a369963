"""Tainted runs of an experiment, for one observer."""

from coldcache.engines.measurements import Measurements
from coldcache.engines.simulate import measure
from coldcache.engines.taint import Declassifier, Question
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import Guest, build_guest
from coldcache.experiments.trials import Trials
from coldcache.machine.caches import CacheId
from coldcache.observers.base import Observer
from coldcache.observers.reload import constant_spans

# Valgrind's client requests start with these two rotations of r12, in ARM and in Thumb code.
_CLIENT_REQUESTS = (bytes.fromhex("ecc1a0e1ecc6a0e1"), bytes.fromhex("4feafc0c4fea7c3c"))


def track(
    subject: Experiment,
    observer: Observer,
    trials: Trials,
    jobs: int | None,
    *,
    varies_inputs: bool = False,
) -> Measurements:
    """Its `answers` say where the secret went in each trial."""
    guest, machine, scenario = build_guest(subject), subject.machine, subject.scenario
    caches = {CacheId[name.upper()]: cache for name, cache in machine.caches.items()}
    entries = {each.entry for each in guest.image.symbols if each.is_function}
    question = Question(
        observer.sight,
        varies_inputs,
        has_timer=scenario.quantum is not None,
        has_switches=scenario.has_switches,
        line_bytes=min(map(machine.line_size, [None, *caches.values()])),
        undisturbed_caches=[CacheId.MINICACHE] * _spares_minicache(subject),
        seeded_caches=[which for which, c in caches.items() if c.policy == "random" or c.is_keyed],
        constants=constant_spans(guest),
        functions=sorted(entries),
        declassifiers=declassifiers(guest),
    )
    return measure(guest, trials, jobs, None, prime=observer.primes, question=question)


def declassifiers(guest: Guest) -> list[Declassifier]:
    found = []
    for name, argument, start, stop in guest.experiment.operation.declassify:
        if not (function := guest.image.symbols.resolve(name)).is_function:
            raise InputError(f"`declassify` names {name}, which is not a function.")
        index = -1 if argument is None else argument
        found.append(Declassifier(function.entry, index, start, stop - start))
    return found


def is_annotated(guest: Guest) -> bool:
    code = (each.data for each in guest.image.segments if each.executable)
    return any(start in data for data in code for start in _CLIENT_REQUESTS)


def may_declassify(guest: Guest) -> bool:
    return is_annotated(guest) or bool(guest.experiment.operation.declassify)


def _spares_minicache(subject: Experiment) -> bool:
    """No polluter is routed through it, so only a kernel can empty it."""
    machine = subject.machine
    is_kept = machine.minicache.locked or not machine.linux.flushes_minicache
    return subject.scenario.os != "linux" or is_kept
