"""A process's state in the kernel, and the services that both interfaces are built on."""

import errno
import hashlib
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

from coldcache.engines._native import Trap
from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.engines.builtin.kernel.files import (
    MAX_FILE_BYTES,
    RANDOM_DEVICES,
    STDIN,
    Files,
    Host,
    OpenFile,
)
from coldcache.experiments.calling import Variable
from coldcache.experiments.guest import Guest

START_SECONDS = 1_072_915_200  # the guest's clock starts with 2004

_LONGEST_PATH = 4096
_MOST_RANDOM_BYTES = 1 << 20  # at once


@dataclass
class Process:
    files: Files
    program_break: int
    highest_break: int
    mappings: dict[int, int] = field(default_factory=dict)  # the end of each, by its start
    handled_signals: set[int] = field(default_factory=set)
    slept: int = 0  # nanoseconds
    draws: int = 0
    last_errno: int = 0
    call: int = -1

    @staticmethod
    def start(guest: Guest) -> "Process":
        start = guest.heap.start if guest.heap else 0
        return Process(Files.standard(), start, start)


@dataclass
class Request:
    """One system call."""

    trap: Trap
    registers: Sequence[int]
    guest: Guest
    process: Process
    host: Host
    seed: int
    cycles: int

    @property
    def files(self) -> Files:
        return self.process.files

    @property
    def nanoseconds(self) -> int:
        """Since the process began. It does not count the time that another one ran for."""
        megahertz = self.guest.experiment.machine.core.clock_mhz
        return 1000 * self.cycles // megahertz + self.process.slept

    def begin_call(self, call: int, variables: Sequence[int]) -> None:
        """Each call reads its `stdin` buffer from the start."""
        self.process.call, operation = call, self.guest.experiment.operation
        if operation.stdin:
            buffer = self.guest.resolve(operation.stdin)
            is_message = operation.stdin in operation.message
            size = variables[Variable.LENGTH] if is_message else buffer.size
            data = self.trap.read(buffer.address, size)
            self.files.opened[STDIN] = OpenFile("", data, is_stream=True)

    def words(self, address: int, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self.trap.read(address, 4 * count))

    def pack(self, address: int, layout: str, *values: object) -> None:
        """A null address asks for nothing."""
        if address:
            self.trap.write(address, struct.pack(f"<{layout}", *values))

    def string(self, address: int, longest: int = _LONGEST_PATH) -> bytes:
        text = bytearray()
        while len(text) < longest:
            at = address + len(text)
            piece, end, _ = self.trap.read(at, 64 - at % 64).partition(b"\0")  # within its page
            text += piece
            if end:
                return bytes(text)
        raise FailedError(errno.ENAMETOOLONG)

    def path(self, address: int) -> str:
        if not (name := os.fsdecode(self.string(address))):
            raise FailedError(errno.ENOENT)
        return name

    def random(self, size: int) -> bytes:
        self.process.draws += 1
        source = hashlib.shake_128(struct.pack("<QQ", self.seed, self.process.draws))
        return source.digest(min(size, _MOST_RANDOM_BYTES))

    def read(self, number: int, address: int, size: int) -> int:
        is_random = self.files[number].name in RANDOM_DEVICES
        data = self.random(size) if is_random else self.files.read(number, size, self.host)
        self.trap.write(address, data)
        return len(data)

    def write(self, number: int, spans: Sequence[tuple[int, int]]) -> int:
        if sum(size for _, size in spans) > MAX_FILE_BYTES:
            raise FailedError(errno.EINVAL)
        data = b"".join(self.trap.read(address, size) for address, size in spans)
        self.files.write(number, data, self.host)
        return len(data)

    def exit(self, status: int, how: str = "") -> int:
        """A function that ends its process has not returned, so it has no result."""
        if self.guest.experiment.operation.command is None:
            how = how or f"exited with status {status & 0xFF}"
            raise StopError(
                f"it {how} and did not return. Check the call's inputs, or run the whole program "
                'with call = "_start()".'
            )
        if how:
            self.host.note(f"The program {how}.")
        self.trap.end_call()
        return status & 0xFF
