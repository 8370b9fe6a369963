"""Reading gem5's stats.txt."""

import gzip
import io
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from coldcache.errors import InputError
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike, encoding_of
from coldcache.support.lazy import DataFrame, data_frame
from coldcache.support.names import suggestion

_BANNER = re.compile(r"-+ *(Begin|End) Simulation Statistics *:? *(.*?) *-+")


@dataclass
class _Dump:
    label: str
    values: dict[str, float] = field(default_factory=dict)


@entry_point
def read_stats(path: PathLike, names: str | Iterable[str] | None = None) -> DataFrame:
    """A row for each dump in a stats.txt or stats.txt.gz, and a column for each statistic.

    The index holds each dump's number and the label in its banner, if any. A vector or
    distribution has a column for each element, such as `overallMisses::total`. gem5 leaves many
    zeros out, so what one dump has and another lacks is 0 there; but one of `names` that no dump
    has is an error. A last dump that is cut off is left out, with a warning.
    """
    import pandas as pd

    try:
        with _open(Path(path)) as lines:
            dumps = list(_dumps(lines, path))
    except (OSError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None
    if not dumps:
        raise InputError(f"{path} holds no complete dump of gem5 statistics.")
    known = dict.fromkeys(name for dump in dumps for name in dump.values)
    columns = list(known if names is None else [names] if isinstance(names, str) else names)
    for name in columns:
        if name not in known:
            raise InputError(
                f"No dump in {path} has the statistic '{name}'. It is misspelt, or was zero "
                f"throughout. {suggestion(name, known)}".rstrip()
            )
    return data_frame(
        [[dump.values.get(name, 0.0) for name in columns] for dump in dumps],
        index=pd.MultiIndex.from_tuples(
            [(number, dump.label) for number, dump in enumerate(dumps)], names=["dump", "label"]
        ),
        columns=columns,
    )


def _open(path: Path) -> io.TextIOWrapper:
    with path.open("rb") as file:
        start = file.read(2)
    raw = gzip.open(path) if start == b"\x1f\x8b" else path.open("rb")  # noqa: SIM115
    return io.TextIOWrapper(raw, encoding_of(start), errors="replace")


def _dumps(lines: Iterable[str], path: PathLike) -> Iterator[_Dump]:
    dump: _Dump | None = None
    fault = ""  # held back until the dump ends, since the line where a file is cut off is no fault
    ends_in_banner = False
    for number, line in enumerate(_until_cut(lines), 1):
        banner = _BANNER.fullmatch(line.strip())
        ends_in_banner = not banner and line.startswith("-")
        if banner and banner[1] == "Begin":
            if dump is not None:
                raise InputError(f"{path}, line {number}: a dump begins inside another.")
            dump = _Dump(banner[2])
        elif banner and dump is not None:
            if fault:
                raise InputError(fault)
            yield dump
            dump = None
        elif dump is not None:
            try:
                dump.values.update(_values(line))
            except (ValueError, IndexError):
                fault = fault or f"{path}, line {number}: expected a name and a number."
    if dump is not None or ends_in_banner:
        warnings.warn(f"The last dump in {path} is cut off, and was left out.", stacklevel=3)


def _until_cut(lines: Iterable[str]) -> Iterator[str]:
    try:
        yield from lines
    except EOFError:  # a gzip file that gem5 never closed
        return


def _values(line: str) -> dict[str, float]:
    """`name value [shares]`, or a whole vector as `name | value [shares] | value [shares]`."""
    head, *elements = line.partition(" #")[0].split("|")
    if not head.strip():
        return {}
    name, *rest = head.split()
    if elements:
        return {f"{name}::{index}": float(text.split()[0]) for index, text in enumerate(elements)}
    return {name: float(rest[0])}
