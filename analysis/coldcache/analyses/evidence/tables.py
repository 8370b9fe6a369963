"""Naming the memory that a secret indexes, whether or not it has a symbol."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coldcache.engines.measurements import Log
from coldcache.experiments.guest import Guest
from coldcache.machine.model import Machine

_FEWEST_TO_SORT = 1 << 16
_SPARSEST = 4  # with fewer bytes reached than one in this many, a table's ends are not known


@dataclass(frozen=True)
class Table:
    symbol: str  # its name; for memory that has none, the address range that was reached
    reference: str  # what to give --preload, --route or --lock
    address: int
    size: int
    lines: int
    aligned: bool
    observers: tuple[str, ...]


class Regions:
    """Guest memory, cut at the ends of every symbol and segment. A region is known by its start."""

    def __init__(self, guest: Guest, machine: Machine) -> None:
        self._guest, self._machine = guest, machine
        parts = [(part.address, part.size) for part in (*guest.symbols, *guest.segments)]
        self._starts = np.unique([0, *(edge for at, size in parts for edge in (at, at + size))])
        self._reached = [np.zeros(0, np.uint32)]  # the first and last byte of accesses
        self._unsorted = 0

    def of(self, addresses: NDArray[np.uint32]) -> NDArray[np.int64]:
        return self._starts[np.searchsorted(self._starts, addresses, side="right") - 1]

    def touch(self, *logs: Log) -> None:
        """Remembers these accesses, which give a region with no symbol its extent."""
        for log in logs:
            self.reach(np.concatenate([log["address"], log["address"] + log["size"] - 1]))

    def reach(self, addresses: NDArray[np.uint32]) -> None:
        self._reached.append(addresses)
        self._unsorted += len(addresses)
        if self._unsorted > max(_FEWEST_TO_SORT, len(self._reached[0])):
            self._reached, self._unsorted = [np.unique(np.concatenate(self._reached))], 0

    def table(self, region: int) -> Table:
        guest = self._guest
        reached = np.unique(np.concatenate(self._reached))
        reached = reached[self.of(reached) == region]
        first, span = int(reached.min()), int(reached.max() - reached.min()) + 1
        symbol = guest.symbols.at(region)
        if symbol is None or symbol.is_function or guest.is_unstructured(symbol):
            address, size, reference = first, span, f"{first:#x}-{first + span:#x}"
            name, aligned = symbol.name if symbol and not symbol.is_function else reference, True
        else:
            name, address, size = symbol.name, symbol.address, symbol.size
            reference = guest.symbols.spelling(symbol)
            aligned = address % self._machine.line_size() == 0 or self._lines(address, size) == 1
        # A table may also be part of a larger symbol. Then the entries reached show its place.
        if len(reached) * _SPARSEST >= span:
            aligned &= self._lines(first, span) == self._lines(0, span)
        return Table(name, reference, address, size, self._lines(address, size), aligned, ())

    def _lines(self, address: int, size: int) -> int:
        return len(self._machine.lines(address, size))
