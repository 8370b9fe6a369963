"""Reading CMEmu's test data: flash images, each with memory as a real chip left it."""

import ast
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import zstandard

from coldcache.errors import InputError
from coldcache.support.units import format_size

_WINDOW_BYTES = 1 << 31  # they are compressed with --long=31
_MOST_MEMBER_BYTES = 64 << 20


class Case(NamedTuple):
    number: str
    image: bytes
    entry: int
    exit: int
    configuration: dict[str, Any]
    memory: dict[str, tuple[int, bytes]]  # each dumped symbol's address and content


def read_cases(path: Path) -> Iterator[Case]:
    """N.flash and N.dump make case N."""
    waiting: dict[Path, dict[str, bytes]] = {}
    try:
        for name, content in _members(path):
            parts = waiting.setdefault(name.with_suffix(""), {})
            parts[name.suffix] = content
            if {".flash", ".dump"} <= parts.keys():
                yield _case(name.stem, waiting.pop(name.with_suffix("")))
    except (
        zstandard.ZstdError,
        tarfile.TarError,
        ValueError,
        SyntaxError,
        LookupError,
        TypeError,
    ) as error:
        raise InputError(f"{path} is not one of CMEmu's test archives: {error!r}.") from None


def _members(path: Path) -> Iterator[tuple[Path, bytes]]:
    decompressor = zstandard.ZstdDecompressor(max_window_size=_WINDOW_BYTES)
    with (
        path.open("rb") as file,
        tarfile.open(fileobj=decompressor.stream_reader(file), mode="r|") as archive,
    ):
        for member in archive:
            if member.size > _MOST_MEMBER_BYTES:
                limit = format_size(_MOST_MEMBER_BYTES)
                raise InputError(f"{member.name} in {path} is over the limit of {limit}.")
            if member.isfile() and (content := archive.extractfile(member)):
                yield Path(member.name), content.read()


def _case(number: str, parts: dict[str, bytes]) -> Case:
    dump = msgpack.unpackb(parts[".dump"], strict_map_key=False)
    return Case(
        number,
        parts[".flash"],
        int(dump["emulator_main_addr"]),
        int(dump["emulator_exit_addr"]),
        dict(ast.literal_eval(dump["configuration_name"])),
        {each["symbol_name"]: (each["addr"], bytes(each["content"])) for each in dump["mem_dump"]},
    )
