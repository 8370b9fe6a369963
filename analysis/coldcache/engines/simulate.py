"""The one way in to both engines."""

from dataclasses import replace
from importlib import import_module
from typing import cast

from coldcache.engines.job import Abilities, Engine, Job, Listener
from coldcache.engines.measurements import Measurements
from coldcache.experiments.experiment import EngineChoice, Experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.plan import make_plan
from coldcache.experiments.trials import Trials, check_shapes, checked_outputs
from coldcache.support.entry import entry_point
from coldcache.support.progress import Progress, core_count, counter


def engine_of(choice: EngineChoice) -> Engine:
    return cast(Engine, import_module(f"coldcache.engines.{choice.engine}"))


def abilities(experiment: Experiment) -> Abilities:
    return engine_of(experiment.engine).abilities(experiment.engine)


@entry_point
def simulate(
    experiment: Experiment,
    trials: Trials,
    *,
    per_block: bool = False,
    events: bool = False,
    prime: bool = False,
    fills: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Measurements:
    """Runs each trial from the same start, on the experiment's engine.

    `per_block` gives each block its own row of counts. `events` logs every fetch, load and store.
    `prime` wraps the measured calls in Prime+Probe, which replaces the start state of the
    instruction and main data caches. `fills` counts line fills by address.
    """
    job = replace(_job(experiment, trials, per_block, prime), events=events, fills=fills)
    return _run(experiment, trials, job, jobs, progress)


def stream_events(
    experiment: Experiment,
    trials: Trials,
    listener: Listener,
    *,
    prime: bool = False,
    jobs: int | None = None,
) -> Measurements:
    """As `simulate` with `per_block`, but `listener` gets the events, and none are kept."""
    job = replace(_job(experiment, trials, True, prime), events=True, listener=listener)
    return _run(experiment, trials, job, jobs, None)


def _job(experiment: Experiment, trials: Trials, per_block: bool, prime: bool) -> Job:
    check_shapes(experiment, trials)
    guest = build_guest(experiment)
    plan, data = make_plan(experiment, guest, trials, per_block=per_block, prime=prime)
    return Job(experiment.machine, guest, plan, data, trials.seeds, experiment.engine)


def _run(
    experiment: Experiment, trials: Trials, job: Job, jobs: int | None, progress: Progress | None
) -> Measurements:
    advance = counter(progress, experiment.workload.name, len(trials))
    measured = engine_of(job.options).run(job, core_count(jobs), advance)
    outputs = checked_outputs(experiment, trials, measured.outputs)
    return replace(measured, outputs=outputs, notes=(*measured.notes, *job.plan.notes))
