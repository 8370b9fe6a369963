"""Reading Intel HEX and Motorola S-records."""

import re
from collections.abc import Iterator

import bincopy

from coldcache.errors import InputError
from coldcache.program.file_kinds import INTEL_HEX

MAX_RUNS = 4096  # bincopy's time is quadratic in them

# A comment, but not a record with a damaged mark; or a line of objcopy's symbols.
_COMMENT = re.compile(r"(;|#|//)(?![0-9A-F]{10,}$)|\$\$|\S+ \$[0-9A-F]+$")
_HEX_DATA, _HEX_END = 0, 1
_S_DATA, _S_ENDS = ("1", "2", "3"), ("5", "6", "7", "8", "9")


def read_records(text: str, kind: str) -> list[tuple[int, bytes]]:
    """Each run of bytes with its address, in order. An error's message follows the file's name."""
    memory, total = bincopy.BinFile(), 0
    for records, size in _parts(text, kind):
        total += size
        try:
            (memory.add_ihex if kind == INTEL_HEX else memory.add_srec)("\n".join(records))
        except bincopy.AddDataError:
            break
        except (bincopy.Error, ValueError) as error:
            raise InputError(f"is not valid {kind}: {error}. Write it again.") from None
    if len(memory) != total:  # bincopy lets some overlaps pass.
        raise InputError("gives some addresses twice. Merge its parts so that none overlap.")
    return [(address, bytes(data)) for address, data in memory.segments]


def _parts(text: str, kind: str) -> Iterator[tuple[list[str], int]]:
    """The records and data size of each file, as people join a boot loader's to a program's."""
    unpack = bincopy.unpack_ihex if kind == INTEL_HEX else bincopy.unpack_srec
    records: list[str] = []
    total = runs = end = 0
    for number, line in enumerate(text.upper().splitlines(), 1):
        if not (line := line.strip().lstrip("\ufeff")) or _COMMENT.match(line):
            continue
        try:
            role, address, size, _ = unpack(line)
        except (bincopy.Error, ValueError) as error:
            fault = "has a wrong checksum" if "crc" in str(error) else f"is not valid {kind}"
            raise InputError(
                f"is damaged: line {number}, {line[:60]!r}, {fault}. Copy or write it again."
            ) from None
        if role in (_HEX_DATA, *_S_DATA):
            if not size:
                continue
            runs += bool((address - end) & 0xFFFF)
            total, end = total + size, address + size
        if runs > MAX_RUNS:
            raise InputError(f"has over {MAX_RUNS:,} gaps, the limit. Fill them with --gap-fill.")
        records.append(line)
        if role in (_HEX_END, *_S_ENDS):
            yield records, total
            records, total = [], 0
    if records:
        raise InputError("is cut off: it lacks its end record. Copy or write it again.")
