"""The observers. A new one is a subclass of `Observer` in a file here, and a name in OBSERVERS."""

from dataclasses import dataclass
from typing import Any, Unpack

from coldcache.analyses.observers.address import Address
from coldcache.analyses.observers.base import Observer, Views
from coldcache.analyses.observers.misses import Misses
from coldcache.analyses.observers.state import State
from coldcache.analyses.observers.time import Time
from coldcache.analyses.observers.watching import Outline, watch
from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, Subject, experiment
from coldcache.experiments.options import Options
from coldcache.experiments.trials import Trials
from coldcache.support.entry import entry_point
from coldcache.support.names import choose

OBSERVERS: dict[str, Observer] = {
    observer.name: observer for observer in (Time(), Misses(), State(), Address())
}


@dataclass(frozen=True)
class Observation:
    """What one observer saw. `views[i]` is trial `i`'s, as an array."""

    observer: Observer
    experiment: Experiment
    views: Views

    def to_dict(self, trial: int = 0) -> dict[str, Any]:
        return self._outline(trial).to_dict() | {"view": self.views[trial].tolist()}

    def to_text(self, trial: int = 0) -> str:
        spelt = self.observer.spell(self.views[trial], self.experiment)
        return f"{self._outline(trial).to_text()}\n{spelt}"

    def _outline(self, trial: int) -> Outline:
        summary = self.observer.summary(self.views[trial])
        return Outline(self.observer, summary, self.views.digest(trial))


@entry_point
def observe(
    workload: Subject,
    observer: str,
    trials: Trials,
    *,
    jobs: int | None = None,
    **options: Unpack[Options],
) -> Observation:
    """What the observer of that name sees in each of `trials`."""
    subject = experiment(workload, **options)
    chosen = find_observer(observer, subject)
    views, _ = watch(subject, [chosen], trials, jobs)
    return Observation(chosen, subject, views[chosen.name])


def sees_inside(subject: Experiment) -> bool:
    """Whether the engine gives more than counts."""
    return subject.engine.engine == "builtin"


def is_available(observer: Observer, subject: Experiment) -> bool:
    return sees_inside(subject) or not (observer.needs_events or observer.primes)


def find_observer(name: str, subject: Experiment) -> Observer:
    observer = OBSERVERS[choose("observer", name, OBSERVERS)]
    if not is_available(observer, subject):
        raise InputError(
            f"The {observer.name} observer cannot run on {subject.engine.engine}, which gives "
            "counts only. Use --observer time, or the built-in engine."
        )
    return observer
