"""The one way in to both engines."""

from dataclasses import replace
from importlib import import_module
from typing import cast

from coldcache.engines.job import Engine, Job, Listener
from coldcache.engines.measurements import Measurements
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.plan import make_plan
from coldcache.experiments.trials import Trials
from coldcache.support.entry import entry_point
from coldcache.support.progress import Progress, core_count, counter
from coldcache.workload.reference import check_output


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
    return _run(experiment, trials, per_block, events, prime, fills, None, jobs, progress)


def stream_events(
    experiment: Experiment,
    trials: Trials,
    listener: Listener,
    *,
    prime: bool = False,
    jobs: int | None = None,
) -> Measurements:
    """As `simulate` with `per_block`, but `listener` gets the events, and none are kept."""
    return _run(experiment, trials, True, True, prime, False, listener, jobs, None)


def _run(
    experiment: Experiment,
    trials: Trials,
    per_block: bool,
    events: bool,
    prime: bool,
    fills: bool,
    listener: Listener | None,
    jobs: int | None,
    progress: Progress | None,
) -> Measurements:
    _check_shapes(experiment, trials)
    guest = build_guest(experiment)
    plan, data = make_plan(experiment, guest, trials, per_block=per_block, prime=prime)
    engine = cast(Engine, import_module(f"coldcache.engines.{experiment.engine.engine}"))
    measured = engine.run(
        Job(experiment, guest, plan, data, trials.seeds, events, fills, listener),
        core_count(jobs),
        counter(progress, experiment.workload.name, len(trials)),
    )
    key, block, output = trials.keys[0], trials.inputs[0, 0], measured.outputs[0, 0]
    check_output(experiment.workload, experiment.op, bytes(key), bytes(block), bytes(output))
    period = experiment.scenario.switch_every
    if period is not None and trials.blocks <= period:
        note = (
            f"--switch-every {period} causes no switch: one falls only between blocks, and the "
            f"message has {trials.blocks}. --quantum switches in mid-block."
        )
        return replace(measured, notes=(*measured.notes, note))
    return measured


def _check_shapes(experiment: Experiment, trials: Trials) -> None:
    count, block_bytes = len(trials), experiment.workload.block_bytes
    fits = trials.keys.shape == (count, experiment.key_bytes)
    fits &= trials.inputs.shape == (count, trials.blocks, block_bytes)
    if not (fits and count and trials.blocks):
        raise InputError(
            f"{experiment.workload.name} needs at least one trial of at least one block, with a "
            f"seed each, keys shaped (trials, {experiment.key_bytes}) and inputs shaped (trials, "
            f"blocks, {block_bytes})."
        )
