"""The start states that a study compares, and where the cycles go from each."""

from collections.abc import Sequence
from typing import Any

from coldcache.analyses.breakeven.result import BreakEven
from coldcache.engines.measurements import CAUSES
from coldcache.engines.simulate import abilities, drawn_counts
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, Subject, experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.scenario import SWITCH_FIELDS, Scenario


def choose_starts(
    pair: Sequence[Subject], subjects: Sequence[Experiment], given: str | None
) -> list[str]:
    """The chosen start, and then each other one that the machine can tell from it."""
    if given is not None:
        chosen = {Scenario.parse({"start": given}, "Bad option").start}
    else:
        chosen = {(s.scenario if isinstance(s, Experiment) else Scenario()).start for s in pair}
    if len(chosen) > 1:
        raise InputError("The two experiments differ in `start`, which a study varies. Give one.")
    others = ["cold", "warm", "polluted"] if any(s.machine.caches for s in subjects) else []
    if any(build_guest(subject).placement.routed for subject in subjects):
        others.append("flushed")  # a cold start takes it for granted that routed lines stay
    return list(dict.fromkeys([*chosen, *others]))


def switch_options(subject: Experiment) -> dict[str, Any]:
    return {name: value for name, value in subject.options.items() if name in SWITCH_FIELDS}


def at_start(subject: Experiment, start: str) -> Experiment:
    """Where no switch happens, the options that describe one are left out."""
    scenario = subject.scenario.model_copy(update={"start": start})
    dropped: dict[str, Any] = {} if scenario.has_switches else dict.fromkeys(SWITCH_FIELDS)
    return experiment(subject, start=start, **dropped)


def cycles_by_cause(found: BreakEven, seed: int, jobs: int | None) -> tuple[dict[str, float], ...]:
    """Means for a message of one block, over each curve's own trials, so they add up to it."""
    curves = (found.a, found.b)
    if not all(abilities(curve.experiment).follows_machine for curve in curves):
        return ()
    runs = (drawn_counts(curve.experiment, curve.trials, seed, jobs) for curve in curves)
    return tuple(
        {name.removesuffix("_cycles"): float(run.total(name).mean()) for name in CAUSES}
        for run in runs
    )
