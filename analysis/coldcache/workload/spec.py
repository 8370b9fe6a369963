"""What a workload is: a program, named buffers, and named calls."""

from dataclasses import dataclass
from pathlib import Path

from coldcache.workload.calls import FunctionCall

Sizes = tuple[tuple[str, int], ...]  # names, each with a number of bytes


@dataclass(frozen=True)
class Operation:
    """A named call. A trial fills `secret` and runs `setup`. Then, for each piece of a message, it
    fills `message`, runs `block`, and reads as many bytes back from `result`."""

    name: str
    buffers: Sizes  # beside the workload's own
    constants: tuple[tuple[str, int], ...]  # names that may stand for numbers in its calls
    secret: str
    setup: FunctionCall | None
    message: str
    block: FunctionCall
    result: str

    @property
    def secret_bytes(self) -> int:
        return dict(self.buffers)[self.secret]

    @property
    def message_bytes(self) -> int:
        return dict(self.buffers)[self.message]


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
    buffers: Sizes
    init: tuple[FunctionCall, ...]
    stubs: tuple[str, ...]  # Functions that are made to return 0 at once.
    operations: tuple[Operation, ...]  # Those of one name differ in the size of their secret.
    route: tuple[str, ...]
    requires: tuple[str, ...]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.operations))

    def find(self, name: str, secret_bytes: int | None = None) -> Operation | None:
        fitting = (each for each in self.operations if secret_bytes in (None, each.secret_bytes))
        return next((each for each in fitting if each.name == name), None)

    # The same in a block cipher's terms.

    @property
    def key_bytes(self) -> tuple[int, ...]:
        """The first is the default."""
        return tuple(dict.fromkeys(each.secret_bytes for each in self.operations))

    @property
    def block_bytes(self) -> int:
        return self.operations[0].message_bytes

    @property
    def encrypt(self) -> Operation | None:
        return self.find("encrypt")

    @property
    def decrypt(self) -> Operation | None:
        return self.find("decrypt")
