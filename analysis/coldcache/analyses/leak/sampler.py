"""The question that `leak` asks, and the drawing and batching that its tests share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.expectations import unmet, wrong_return
from coldcache.engines.job import Abilities
from coldcache.engines.measurements import Measurements
from coldcache.engines.simulate import abilities, measure, prepared, simulate
from coldcache.errors import InputError
from coldcache.experiments.contents import size_of
from coldcache.experiments.experiment import Experiment, experiment
from coldcache.experiments.harness import polluter_work
from coldcache.experiments.trials import Bytes, Trials, as_given, draw_trials, draw_unpinned, pin
from coldcache.observers.base import Observer, View
from coldcache.observers.digests import Seen
from coldcache.observers.watching import watch_digests
from coldcache.support.progress import Progress, counter

SECRETS = ("key", "input", "both")
FEWEST_DEFAULT_TRIALS = 300  # these rule out a leak in 1% of pairs
MAX_TRIALS = 1 << 36

_MOST_DEFAULT_TRIALS = 1 << 13
_DEFAULT_WORK = 16_000_000  # instructions, on one side of all the pairs
_LOGGING_WEIGHT = 2  # a logged instruction costs this many more
_SAMPLED_RUNS, _SAMPLED_WORK = 256, 1 << 24  # to find what a trial costs
_FEW_RUNS = 8
_BATCH_RUNS = 1 << 15
_BATCH_BYTES = 1 << 25
_BATCH_WORK = 1 << 27  # instructions, so that progress shows
_BATCH_LOGGED = 1 << 21  # instructions
_BATCH_VALUES = 1 << 23  # counts and cache sets
_ONE_SECRET = (
    "`prepare` made the same secret in each trial, so there were no two to compare. List what it "
    "is made from under `random`, and pin none of that."
)


class Stream(IntEnum):
    """Each use of random numbers has a stretch of the seed's series of trials to itself."""

    PAIRS = 0
    OTHER_SECRETS = 1
    EDGES = 2
    FIXED_VALUES = 3
    FIXED_CLASS = 4
    RANDOM_CLASS = 5
    SAMPLED_SECRETS = 6
    REPEATS = 7
    PROFILE = 8
    TRACES = 9


def _varying(rows: Bytes) -> NDArray[np.bool_]:
    return np.asarray(np.ptp(rows, axis=0) > 0)


def require_secret(subject: Experiment) -> None:
    if not subject.operation.secret:
        raise InputError(
            f"{subject.workload.reference} does not say what must not leak. Add a line such as "
            f'secret = ["key"] to [calls.{subject.op}].'
        )


@dataclass
class Watched:
    """Of all the runs so far. One that takes a rare path may have a note that the pilot lacks."""

    notes: dict[str, None] = field(default_factory=dict)
    instructions: int = 0
    wrong_return: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sampler:
    experiment: Experiment
    secret: str
    seed: int
    jobs: int | None
    progress: Progress | None
    blocks: int = 1
    noise: float = 0.0
    key: bytes | str | None = None  # pinned by the user, as is `input`
    input: bytes | str | None = None
    watched: Watched = field(default_factory=Watched, init=False, compare=False)

    def __post_init__(self) -> None:
        subject = self.experiment
        if self.secret != "key" and not subject.operation.is_cipher:
            raise InputError(f"--secret is a block cipher's. For {subject.op}, `secret` decides.")

    @cached_property
    def pilot(self) -> Measurements:
        """One run, which shows that the workload works and what a trial costs."""
        return simulate(self.experiment, self.draw_pinned(Stream.PAIRS, range(1)), jobs=1)

    def reporting_to(self, progress: Progress | None) -> "Sampler":
        """A copy that need not run the pilot again."""
        copy = replace(self, progress=progress)
        vars(copy).update(pilot=self.pilot, instructions=self.instructions)
        return copy

    @cached_property
    def instructions(self) -> int:
        """In the measured calls of a trial, on average. Only some secrets may make it long."""
        first = int(self.pilot.total("instructions")[0])
        runs = min(_SAMPLED_RUNS, _SAMPLED_WORK // (first + self._polluter_work + 1))
        runs = min(runs, self._runs_in_memory)
        if self.engine.is_slow or not runs:
            return max(1, first)
        sample = self.draw_pinned(Stream.PAIRS, range(runs))
        if not self.experiment.operation.prepare:
            sample = self.with_secrets(sample, self.draw(Stream.PAIRS, range(runs)))
        measured = simulate(self.experiment, sample, jobs=self.jobs)
        return max(1, int(measured.total("instructions").mean()))

    @property
    def _polluter_work(self) -> int:
        cycles = self.pilot.total("polluter_cycles")[0]
        return int(polluter_work(self.experiment.scenario, cycles))

    def unmet(self) -> list[str]:
        """Why no clean verdict can be given. It takes in what the random pairs have returned."""
        subject, found = self.experiment, self.watched.wrong_return
        if subject.operation.must_reach:
            affordable = _BATCH_WORK // (self.instructions + self._polluter_work) + 1
            runs = _FEW_RUNS if self.engine.is_slow else min(_SAMPLED_RUNS, affordable)
            sample = self.draw_pinned(Stream.PAIRS, range(min(runs, self._runs_in_memory)))
            found = unmet(simulate(subject, sample, jobs=self.jobs)) or found
        if subject.operation.prepare:
            drawn = self.draw(Stream.OTHER_SECRETS, range(_FEW_RUNS))
            if (
                not _varying(prepared(subject, drawn, self.jobs)[0]).any()
                and not self.secret_matters
            ):
                found = [*found, _ONE_SECRET]
        return found

    @cached_property
    def secret_matters(self) -> bool:
        """Whether another secret gives another result, or leaves another in a buffer."""
        subject, guest = self.experiment, self.pilot.guest
        firsts = self.draw_pinned(Stream.PAIRS, range(_FEW_RUNS // 2))
        seconds = self.with_secrets(firsts, self.draw(Stream.OTHER_SECRETS, range(len(firsts))))
        buffers = [] if subject.operation.is_cipher else [*guest.buffers.values()]
        measured = measure(guest, Trials.join([firsts, seconds]), 1, read_back=buffers)
        memory = dict(measured.memory or {})
        for part in subject.contents.secret:  # these differ from the start
            if part.name in memory:
                memory[part.name][:, part.start : part.start + part.size] = 0
        outputs = np.hstack([measured.outputs.reshape(2 * len(firsts), -1), *memory.values()])
        return bool((outputs[: len(firsts)] != outputs[len(firsts) :]).any())

    @cached_property
    def _secret_is_made(self) -> bool:
        """Whether `prepare` makes any of it from the inputs, which a pair shares."""
        if not self.experiment.operation.prepare:
            return False
        own = self.draw(Stream.OTHER_SECRETS, range(_FEW_RUNS))
        keyed = replace(own[np.zeros(_FEW_RUNS, np.intp)], keys=own.keys)
        both = prepared(self.experiment, Trials.join([own, keyed]), self.jobs)[0]
        return bool((_varying(both[:_FEW_RUNS]) & ~_varying(both[_FEW_RUNS:])).any())

    @property
    def _runs_in_memory(self) -> int:
        contents = self.experiment.contents
        calls = len(self.experiment.workload.init) + len(self.experiment.operation.prepare)
        drawn = (2 + calls) * contents.secret_bytes + (self.blocks + calls) * contents.public_bytes
        drawn += size_of((*contents.shared, *contents.drawn))
        return max(1, _BATCH_BYTES // max(1, drawn))

    @property
    def engine(self) -> Abilities:
        return abilities(self.experiment)

    @property
    def is_randomised(self) -> bool:
        """Whether more than the key and the input may move what an observer sees."""
        caches = self.experiment.machine.caches.values()
        is_drawn = any(cache.policy == "random" or cache.is_keyed for cache in caches)
        return self.experiment.scenario.has_switches or is_drawn

    def default_trials(self) -> int:
        """As many as take a few seconds. It goes by instructions, so every machine agrees."""
        if self.engine.is_slow:
            return FEWEST_DEFAULT_TRIALS
        whole = experiment(self.experiment, phase="all")
        measured = simulate(whole, self.draw(Stream.PAIRS, range(1)), jobs=1)
        passes = 2 if whole.scenario.start in ("warm", "polluted") else 1
        once = max(measured.total("instructions")[0], self.instructions)
        work = passes * once + _LOGGING_WEIGHT * self.instructions
        fitting = 1 << int(_DEFAULT_WORK // (work + self._polluter_work)).bit_length()
        return min(max(fitting, FEWEST_DEFAULT_TRIALS), _MOST_DEFAULT_TRIALS)

    def draw(self, stream: Stream, span: range, **pinned: Any) -> Trials:
        """With nothing `pinned`, no given value holds for a secret either."""
        first, subject = (stream << 40) + span.start, self.experiment
        if pinned:
            own: dict[str, Any] = {"blocks": self.blocks, "seed": self.seed, "first": first}
            return draw_trials(subject, len(span), **own, **pinned)
        trials = draw_unpinned(subject, len(span), self.blocks, self.seed, first)
        pin(subject, trials, secrets=False)
        return trials

    def draw_pinned(self, stream: Stream, span: range) -> Trials:
        """With the key and the input that the user chose, if any."""
        return self.draw(stream, span, key=self.key, input=self.input)

    def rng(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream])

    def with_secrets(self, trials: Trials, source: Trials) -> Trials:
        """`trials` with the secrets of `source`, and with what `prepare` makes of those.

        Only the first block can be given to `run`.
        """
        subject, inputs = self.experiment, trials.inputs.copy()
        if self.secret != "key":
            inputs[:, 0] = source.inputs[:, 0]
        other = replace(trials, keys=trials.keys if self.secret == "input" else source.keys)
        if self._secret_is_made:
            other = replace(other, swapped=as_given(prepared(subject, source, self.jobs)[0]))
        if subject.contents.shared:
            other = replace(other, shared=as_given(prepared(subject, trials, self.jobs)[1]))
        return replace(other, inputs=inputs)

    def watch(
        self, observers: Sequence[Observer], trials: Trials, valid: slice = slice(0)
    ) -> dict[str, Seen]:
        """The `valid` trials are as the workload file has them, so they must give its `returns`."""
        seen, runs = watch_digests(self.experiment, observers, trials, self.jobs)
        self.watched.notes.update(dict.fromkeys(note for run in runs for note in run.notes))
        self.watched.instructions += int(runs[0].counts["instructions"].sum())
        self.watched.wrong_return = self.watched.wrong_return or wrong_return(runs[0], valid)
        return seen

    def blurred(self, observer: Observer, views: Seen, rng: np.random.Generator) -> View:
        """The total of each view, as the observer's instrument reads it."""
        noise = self.noise_of(observer)
        return views.totals() + (rng.normal(0, noise, len(views)) if noise else 0.0)

    def noise_of(self, observer: Observer) -> float:
        return self.noise if observer.unit == "cycles" else 0.0

    def batches(self, label: str, total: int, *, runs: int = 1, events: bool) -> Iterator[range]:
        """`total` items of `runs` runs each, in spans that fit in memory. Reports progress."""
        machine = self.experiment.machine
        values = len(self.pilot.counts[0, 0]) * (self.blocks + 1)
        values += sum(machine.probed.values())
        limits = [_BATCH_RUNS, _BATCH_VALUES // values, self._runs_in_memory]
        limits.append(_BATCH_WORK // (self.instructions + self._polluter_work))
        if events:
            limits.append(_BATCH_LOGGED // self.instructions)
        size = max(1, min(limits) // runs)
        advance = counter(self.progress, f"{self.experiment.workload.name}: {label}", total)
        for start in range(0, total, size):
            span = range(start, min(start + size, total))
            yield span
            advance(len(span))
