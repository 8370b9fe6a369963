"""An experiment on each other machine that the real chip may be."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, experiment
from coldcache.experiments.options import as_flags


class Alternative(NamedTuple):
    field: str
    value: Any

    def __str__(self) -> str:
        """As `--set` takes it."""
        return as_flags({"set": {self.field: self.value}})[1]


def alternatives(subject: Experiment) -> Iterator[tuple[Alternative, Experiment]]:
    """One field at a time. A value that the machine's other fields rule out is passed over."""
    for field, values in subject.machine.uncertain.items():
        for value in values:
            with suppress(InputError):
                yield Alternative(field, value), experiment(subject, set={field: value})
