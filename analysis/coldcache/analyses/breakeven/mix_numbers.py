"""The numbers of a traffic mix, as spreadsheets in any country write them."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from coldcache.errors import InputError
from coldcache.support.units import format_size, parse_size

MAX_MESSAGE_BYTES = 1 << 40

_SPACES = "' \xa0\u202f\u2019"  # which only ever group thousands


class Row(NamedTuple):
    line: int
    size: str
    weight: str


class Entry(NamedTuple):
    line: int
    size: int
    weight: float


def read_numbers(rows: Sequence[Row], delimiter: str) -> list[Entry]:
    """With whichever decimal mark all the numbers allow. If both do, they must mean the same."""
    readings, faults = {}, []
    for mark in ".,":
        entries: list[Entry] = []
        try:
            for row in rows:
                entries.append(_entry(row, mark))
            readings[mark] = entries
        except InputError as error:
            faults.append((len(entries), f"line {rows[len(entries)].line}: {error}"))
    if not readings:
        raise InputError(max(faults, key=lambda fault: fault[0])[1])
    for row, *both in zip(rows, *readings.values(), strict=True):
        point, comma = both[0], both[-1]
        # Where commas separate the cells, the decimal mark is a point. But no size needs one.
        if point.size != comma.size and (delimiter != "," or "." in row.size):
            raise _ambiguity(row.line, f"size '{row.size}'", point.size, comma.size)
        if point.weight != comma.weight and delimiter != ",":
            raise _ambiguity(row.line, f"weight '{row.weight}'", point.weight, comma.weight)
    return next(iter(readings.values()))


def _ambiguity(line: int, what: str, *values: float) -> InputError:
    low, high = sorted(values)
    return InputError(
        f"line {line}: the {what} could be {low:.12g} or {high:.12g}. Write it with no thousands "
        "separator, and not with exactly three decimals."
    )


def _entry(row: Row, mark: str) -> Entry:
    return Entry(row.line, _size(_plain(row.size, mark)), _weight(_plain(row.weight, mark)))


def _plain(cell: str, mark: str) -> str:
    other = "," if mark == "." else "."
    grouped = rf"^[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+(?!\d)"
    text = re.sub(grouped, lambda match: re.sub(r"\D", "", match[0]), cell)
    if other in text:
        raise InputError(f"'{cell}' is not a number with '{mark}' as its decimal mark.")
    return text.replace(mark, ".")


def _size(text: str) -> int:
    with suppress(ValueError):
        text = f"{float(text):f}"  # a spreadsheet may write 1.5E+03
    if not 0 < (size := parse_size(text)) <= MAX_MESSAGE_BYTES:
        raise InputError(
            f"a message has from 1 byte to {format_size(MAX_MESSAGE_BYTES)}, not {size:,}."
        )
    return size


def _weight(text: str) -> float:
    with suppress(ValueError):
        weight = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 <= weight < math.inf:
            return weight
    raise InputError(f"the weight '{text}' is not a number of zero or more.")
