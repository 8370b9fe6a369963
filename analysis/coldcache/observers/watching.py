"""Running trials for observers: as whole views, as digests, or in a few words."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from coldcache.engines.event_logs import Collector
from coldcache.engines.measurements import Events, Measurements
from coldcache.engines.simulate import simulate, stream_events
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.trials import Trials
from coldcache.observers.base import Observer, SequenceObserver, Views, histogram
from coldcache.observers.digests import Digests, Seen

# Each is given a trial's number, and a piece of the views of that trial and the next ones.
_Listeners = Mapping[SequenceObserver, Callable[[int, Views], None]]


@dataclass(frozen=True)
class Outline:
    """What one observer saw in one trial, without the view itself."""

    observer: Observer
    summary: str
    digest: str

    def to_dict(self) -> dict[str, Any]:
        name = self.observer.name
        return {"name": name, "summary": self.summary, "digest": self.digest, "view": None}

    def to_text(self) -> str:
        return f"{self.observer.name} sees {self.summary} (digest {self.digest})"


def outline(subject: Experiment, observer: Observer, trial: Trials) -> Outline:
    if not isinstance(observer, SequenceObserver):
        views = watch(subject, [observer], trial, 1)[0][observer.name]
        return Outline(observer, observer.summary(views[0]), views.digest(0))
    digests, counts = Digests(1), Counter[int]()

    def hear(first: int, piece: Views) -> None:
        digests.add(first, piece)
        counts.update(histogram(piece.values))

    _simulate(subject, {observer: hear}, trial, observer.primes, 1)
    return Outline(observer, observer.summarise(counts), digests.digest(0))


def watch(
    subject: Experiment, observers: Sequence[Observer], trials: Trials, jobs: int | None
) -> tuple[dict[str, Views], Measurements]:
    """Each observer's views, from as few runs as they allow, and the last run's measurements."""
    kept = {each: Collector(len(trials)) for each in _sequences(observers)}
    listeners = {each: partial(_collect, kept[each]) for each in kept}
    views, runs = _watch(subject, observers, listeners, trials, jobs)
    return views | {each.name: Views(*kept[each].whole()) for each in kept}, runs[-1]


def watch_digests(
    subject: Experiment, observers: Sequence[Observer], trials: Trials, jobs: int | None
) -> tuple[dict[str, Seen], list[Measurements]]:
    """As `watch`, in memory that does not grow with the length of a run."""
    kept = {each: Digests(len(trials)) for each in _sequences(observers)}
    listeners = {each: digests.add for each, digests in kept.items()}
    views, runs = _watch(subject, observers, listeners, trials, jobs)
    return {**views, **{each.name: kept[each] for each in kept}}, runs


def _sequences(observers: Sequence[Observer]) -> list[SequenceObserver]:
    return [each for each in observers if isinstance(each, SequenceObserver)]


def _collect(collector: Collector, first: int, piece: Views) -> None:
    collector.add(first, piece.values, piece.offsets)


def _watch(
    subject: Experiment,
    observers: Sequence[Observer],
    listeners: _Listeners,
    trials: Trials,
    jobs: int | None,
) -> tuple[dict[str, Views], list[Measurements]]:
    """The views of the observers that have no listener."""
    views: dict[str, Views] = {}
    runs = []
    for primes in sorted({observer.primes for observer in observers}):
        group = [observer for observer in observers if observer.primes == primes]
        own = {each: listener for each, listener in listeners.items() if each in group}
        runs.append(_simulate(subject, own, trials, primes, jobs))
        views |= {each.name: each.views(runs[-1], subject) for each in group if each not in own}
    return views, runs


def _simulate(
    subject: Experiment, listeners: _Listeners, trials: Trials, prime: bool, jobs: int | None
) -> Measurements:
    sets = {each: [np.zeros(0, np.uint32)] * len(trials) for each in listeners if each.is_set}

    def hear(first: int, events: Events) -> None:
        for observer, listener in listeners.items():
            views = observer.views_of(events, subject.machine)
            if observer not in sets:
                listener(first, views)
                continue
            for index in range(len(views)):
                sets[observer][first + index] = np.union1d(
                    sets[observer][first + index], views[index]
                )

    if not listeners:
        return simulate(subject, trials, per_block=True, prime=prime, jobs=jobs)
    measured = stream_events(subject, trials, hear, prime=prime, jobs=jobs)
    for observer, found in sets.items():
        whole = [Views.of_rows(observer.members(each, measured.guest)[None]) for each in found]
        listeners[observer](0, Views.join(whole))
    return measured
