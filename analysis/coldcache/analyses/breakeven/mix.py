"""A traffic mix: how often each size of message comes, read from a spreadsheet's CSV."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coldcache.analyses.curve.series import Floats, Lengths
from coldcache.errors import InputError
from coldcache.support.files import PathLike, read_text
from coldcache.support.units import format_size, parse_size

MAX_MESSAGE_BYTES = 1 << 40

_COLUMNS = ("bytes", "weight")
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+"  # such as 1,500


class Traffic(NamedTuple):
    sizes: Lengths  # bytes
    shares: Floats  # which add up to 1


@dataclass(frozen=True)
class Mix:
    a_cycles: float  # for a message, on average
    b_cycles: float
    b_wins_share: float  # of the messages
    undecided: bool  # the 95% interval of the difference holds zero


def read_mix(path: PathLike) -> Traffic:
    text = re.sub(r'(?i)\A"?sep=."?.*', "", read_text(path))  # Excel's hint
    try:
        delimiter, rows = _table(text)
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV: {error}.") from None
    if not rows:
        raise InputError(
            f"{path} needs a heading with `bytes` and `weight`, and a row for each size."
        )
    point = _decimal_point([cell for _, *cells in rows for cell in cells], delimiter)
    sizes, weights = [], []
    for line, size, weight in rows:
        try:
            sizes.append(_size(_plain(size, point)))
            weights.append(_weight(_plain(weight, point)))
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    if not 0 < sum(weights) < math.inf:
        raise InputError(f"The weights in {path} must add up to a number above zero.")
    return Traffic(np.array(sizes, np.int64), np.array(weights) / sum(weights))


def _table(text: str) -> tuple[str, list[tuple[int, str, str]]]:
    """The delimiter that gives the heading, and each later row's line, size and weight."""
    for delimiter in ",;\t":
        rows = _rows(text, delimiter)
        for _, cells in rows:
            names = [cell.casefold() for cell in cells]
            if all(names.count(name) == 1 for name in _COLUMNS):
                size, weight = map(names.index, _COLUMNS)
                return delimiter, [_picked(*row, size, weight, len(names)) for row in rows]
    return "", []


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells) and not re.match(r"#(\s|#*$)", cells[0]):  # #N/A is no comment
            yield reader.line_num, cells


def _picked(
    line: int, cells: list[str], size: int, weight: int, width: int
) -> tuple[int, str, str]:
    if any(cells[width:]):
        raise csv.Error(f"line {line} has more cells than the heading. Quote a number with a comma")
    padded = cells + [""] * width
    return line, padded[size], padded[weight]


def _decimal_point(cells: list[str], delimiter: str) -> str:
    """`1,500` could be either, so the other numbers decide, or else the delimiter does."""
    for mark in ".,":
        for number in (cell.rstrip("% \xa0\u202f") for cell in cells):
            is_last = re.search(rf"\{mark}\d+(e[+-]?\d+)?$", number, re.IGNORECASE)
            if is_last and not re.fullmatch(_GROUPED % re.escape(mark), number):
                return mark
    return "," if delimiter == ";" else "."


def _plain(cell: str, point: str) -> str:
    separator = "[%s' \xa0\u202f\u2019]" % ("," if point == "." else ".")
    grouped = rf"^{_GROUPED % separator}(?!\d)"
    return re.sub(grouped, lambda match: re.sub(r"\D", "", match[0]), cell).replace(point, ".")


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
