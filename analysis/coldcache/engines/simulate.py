"""The one way in to both engines."""

from dataclasses import replace

from coldcache.engines import builtin, gem5
from coldcache.engines.job import Abilities, Engine, Job, Listener
from coldcache.engines.measurements import Measurements
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import build_guest
from coldcache.experiments.plan import make_plan
from coldcache.experiments.trials import Trials, check_shapes, checked_outputs
from coldcache.support.entry import entry_point
from coldcache.support.progress import Progress, core_count, counter

ENGINES: dict[str, Engine] = {"builtin": builtin, "gem5": gem5}


def abilities(experiment: Experiment) -> Abilities:
    return ENGINES[experiment.engine.engine].abilities(experiment.engine)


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
    check_shapes(experiment, trials)
    guest, options = build_guest(experiment), experiment.engine
    plan, data = make_plan(experiment, guest, trials, per_block=per_block, prime=prime)
    measured = ENGINES[options.engine].run(
        Job(experiment.machine, guest, plan, data, trials.seeds, options, events, fills, listener),
        core_count(jobs),
        counter(progress, experiment.workload.name, len(trials)),
    )
    outputs = checked_outputs(experiment, trials, measured.outputs)
    return replace(measured, outputs=outputs, notes=(*measured.notes, *plan.notes))
