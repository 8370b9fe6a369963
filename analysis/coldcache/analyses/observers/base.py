"""What an observer must offer, and the form of what it sees."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldcache.engines.measurements import EventKind, Measurements
from coldcache.experiments.experiment import Experiment
from coldcache.machine.model import Machine

Log = NDArray[np.void]  # a run of `Events.log`
View = NDArray[Any]


@dataclass(frozen=True)
class Views:
    """What one observer saw in many trials. Trial `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: View
    offsets: NDArray[np.int64]

    @staticmethod
    def of_rows(rows: View) -> "Views":
        return Views(rows.ravel(), np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1])

    @staticmethod
    def join(parts: Sequence["Views"]) -> "Views":
        lengths = np.concatenate([[0], *(part.lengths for part in parts)])
        return Views(np.concatenate([part.values for part in parts]), np.cumsum(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, trial: int) -> View:
        trial = range(len(self))[trial]
        return self.values[self.offsets[trial] : self.offsets[trial + 1]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def totals(self) -> NDArray[np.int64]:
        """The sum of each view."""
        running = np.concatenate([[0], np.cumsum(self.values, dtype=np.int64)])
        return np.diff(running[self.offsets])

    def rows(self) -> View:
        """One trial a row, for an observer whose views all have one length."""
        return self.values.reshape(len(self), self.offsets[1])

    def digest(self, trial: int) -> str:
        """A short name for a view, to tell long ones apart at a glance."""
        return hashlib.sha256(self[trial].tobytes()).hexdigest()[:16]


class Observer(ABC):
    """One kind of attacker, defined by what it sees of the measured calls."""

    name: str
    sees: str
    # What the sum of a view counts. None if the sum means nothing, and chance cannot blur the view.
    unit: str | None = None
    needs_events = False
    primes = False  # it changes the caches, so it needs a run of its own

    @abstractmethod
    def views(self, measured: Measurements, experiment: Experiment) -> Views:
        """What it sees in each trial. Two trials look alike just when their views are equal."""

    @abstractmethod
    def share(self, log: Log, machine: Machine) -> View:
        """What some of a trial's events add to its view. `leak` lays blame by this."""

    @abstractmethod
    def summary(self, view: View) -> str:
        """A view in a few words."""

    @abstractmethod
    def spell(self, view: View, experiment: Experiment) -> str:
        """A view in full."""


class SequenceObserver(Observer):
    """Sees one value for each fetch, load and store."""

    needs_events = True

    @abstractmethod
    def values(self, log: Log, machine: Machine) -> View:
        """One value for each event, of any kind."""

    def share(self, log: Log, machine: Machine) -> View:
        return self.values(log, machine).compress(log["kind"] != EventKind.MULTIPLY.value)

    def views(self, measured: Measurements, experiment: Experiment) -> Views:
        assert measured.events is not None
        log, offsets = measured.events.log, measured.events.offsets
        values = self.values(log, experiment.machine)
        unseen = np.flatnonzero(log["kind"] == EventKind.MULTIPLY.value)
        if not len(unseen):
            return Views(values, offsets)
        return Views(np.delete(values, unseen), offsets - np.searchsorted(unseen, offsets))
