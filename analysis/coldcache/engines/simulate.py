"""The one way in to both engines."""

from dataclasses import replace
from importlib import import_module
from typing import cast

from coldcache.engines.job import Engine, Job
from coldcache.engines.measurements import Measurements
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.plan import make_plan
from coldcache.experiments.trials import Trials
from coldcache.support.progress import Progress, core_count, counter
from coldcache.workload.reference import check_output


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
    _check_shapes(experiment, trials)
    guest = build_guest(experiment)
    plan, data = make_plan(experiment, guest, trials, per_block=per_block, prime=prime)
    engine = cast(Engine, import_module(f"coldcache.engines.{experiment.engine.engine}"))
    measured = engine.run(
        Job(experiment, guest, plan, data, trials.seeds, events, fills),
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
    count = len(trials)
    keys = (count, experiment.key_bytes)
    inputs = (count, experiment.workload.block_bytes)
    if not count or trials.keys.shape != keys or trials.inputs.shape[::2] != inputs:
        raise InputError(
            f"{experiment.workload.name} needs at least one trial, with keys shaped (trials, "
            f"{keys[1]}) and inputs shaped (trials, blocks, {inputs[1]})."
        )
    if trials.keys.dtype != "uint8" or trials.inputs.dtype != "uint8":
        raise InputError("Keys and inputs must be arrays of uint8.")
