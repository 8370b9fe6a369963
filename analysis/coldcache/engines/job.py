"""What an engine is given, and what it must offer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from coldcache.engines.measurements import Events, Measurements
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import Guest
from coldcache.experiments.steps import Plan
from coldcache.experiments.trials import Bytes, Words

# Is given a trial's number, and a piece of the logs of that trial and the next ones. The first and
# the last of them may be partial. One trial's pieces come in order, from any thread.
Listener = Callable[[int, Events], None]


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    guest: Guest
    plan: Plan
    data: Bytes  # what `Feed` steps read, one trial a row
    seeds: Words
    events: bool  # fill in Measurements.events
    fills: bool  # fill in Measurements.fills, if the engine can
    listener: Listener | None = None  # gets the events instead, as they come


class Engine(Protocol):
    """A module that runs jobs. It refuses by name, with InputError, what it cannot do."""

    def run(self, job: Job, jobs: int, advance: Callable[[int], None]) -> Measurements:
        """Runs every trial on up to `jobs` cores, and tells `advance` of each batch that ends.

        The result is the same at any `jobs`, and a trial's does not depend on the other trials.
        """
