"""The parallelism in one call: a bound computed on ARM code, and not a C6201 simulation."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

from coldcache.analyses.dataflow.graph import build_graph
from coldcache.analyses.dataflow.schedule import critical_path, scheduled_cycles, unit_bound
from coldcache.analyses.dataflow.units import Kind
from coldcache.analyses.document import attributes, header, versions
from coldcache.engines.simulate import simulate
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, Subject, experiment
from coldcache.experiments.options import Options, refuse_others
from coldcache.experiments.trials import DEFAULT_SEED, draw_trials
from coldcache.support.entry import entry_point
from coldcache.support.progress import Progress

# The options that can change which instructions a call executes.
_CALL = ("op", "call", "key_bits", "buffer", "length", "heap")
OPEN_OPTIONS = ("machine", "set", "cc", "cflags", "phase", "max_instructions", *_CALL)

CAVEAT = (
    "This is a bound computed on ARM code, not a C6201 simulation: the ideal machine has the "
    "C6201's units and latencies, but ARM's operations, unlimited registers and no misses."
)

_DEFAULTS: Options = {"phase": "block", "max_instructions": 1_000_000}


@dataclass(frozen=True)
class Dataflow:
    """`critical_path`, `unit_bound`, `bound` and `scheduled` are cycles of the ideal machine."""

    experiment: Experiment = field(repr=False)
    instructions: int
    operations: Mapping[str, int]  # by kind
    critical_path: int  # with any number of units
    unit_bound: int  # with no operation waiting for another
    scheduled: int  # with both limits, in a schedule that need not be the best
    seed: int
    versions: Mapping[str, str] = field(repr=False)
    notes: tuple[str, ...]

    @property
    def bound(self) -> int:
        """No schedule is shorter. The best one lies between this and `scheduled`."""
        return max(self.critical_path, self.unit_bound)

    def to_dict(self) -> dict[str, Any]:
        return {
            **header(self.experiment.to_dict(), self.seed, self.versions, self.notes),
            "block_bytes": self.experiment.block_bytes,
            "instructions": self.instructions,
            "operations": dict(self.operations),
            **attributes(self, "critical_path", "unit_bound", "bound", "scheduled"),
        }


@entry_point
def dataflow(
    workload: Subject,
    *,
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Dataflow:
    """Bounds the block call, or with `phase="setup"` the key set-up, for one seeded trial."""
    subject = _one_call(experiment(workload, **options))
    trials = draw_trials(subject, 1, seed=seed)
    measured = simulate(subject, trials, events=True, jobs=jobs, progress=progress)
    assert measured.events is not None
    graph = build_graph(measured.events[0], measured.guest)
    kinds = Counter(node.kind for node in graph)
    return Dataflow(
        experiment=subject,
        instructions=int(measured.total("instructions")[0]),
        operations={kind.name.lower(): kinds[kind] for kind in Kind},
        critical_path=critical_path(graph),
        unit_bound=unit_bound(graph),
        scheduled=scheduled_cycles(graph),
        seed=seed,
        versions=versions([measured]),
        notes=(CAVEAT, *measured.notes),
    )


def _one_call(subject: Experiment) -> Experiment:
    refuse_others(subject.options, OPEN_OPTIONS, "{} cannot change a dataflow bound. Leave it out.")
    options: Options = {**_DEFAULTS, **subject.options}  # type: ignore[typeddict-item]
    subject = experiment(subject, **options)
    if subject.scenario.phase == "all":
        raise InputError("A dataflow bound is for one call. Use --phase block or --phase setup.")
    return subject
