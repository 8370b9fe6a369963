"""What a workload is: some code, and the calls that set a key and process a block."""

from dataclasses import dataclass
from pathlib import Path

from coldcache.workload.calls import Call

__all__ = ["Call", "Operation", "Workload"]

STANDARD_BUFFERS = ("key", "input", "output")
SIZE_ARGUMENTS = ("key_bytes", "key_bits", "block_bytes")


@dataclass(frozen=True)
class Operation:
    setup: Call | None
    block: Call
    result: str  # The buffer that holds the block's result.


@dataclass(frozen=True)
class Workload:
    name: str
    reference: str  # What to type on a command line.
    description: str
    path: Path
    elf: Path | None
    sources: tuple[Path, ...]
    cflags: tuple[str, ...]
    cipher: str | None
    key_bytes: tuple[int, ...]  # The first is the default.
    block_bytes: int
    buffers: tuple[tuple[str, int], ...]  # The file's own, beside STANDARD_BUFFERS.
    init: tuple[Call, ...]
    stubs: tuple[str, ...]  # Functions that are made to return 0 at once.
    encrypt: Operation | None
    decrypt: Operation | None
    route: tuple[str, ...]
    requires: tuple[str, ...]
