"""A process's state in the kernel, and the services that both interfaces are built on."""

import errno
import hashlib
import os
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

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
_SECRET_BYTES_MIXED = 64  # of each range


class Origin(IntEnum):
    """Of the bytes that the kernel writes, as in engine/taint/tracker.hpp."""

    KERNEL = 0
    MEMORY = 1
    FILE = 2
    SECRET_RANDOM = 3
    PUBLIC_RANDOM = 4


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
    """One system call.

    For a proof, `trap.read` is for bytes that decide what the kernel does, and `peek` for others.
    """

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
        self.trap.read_clock()
        megahertz = self.guest.experiment.machine.core.clock_mhz
        return 1000 * self.cycles // megahertz + self.process.slept

    def begin_call(self, call: int, variables: Sequence[int]) -> None:
        """Each call reads its `stdin` buffer from the start."""
        self.process.call, operation = call, self.guest.experiment.operation
        if operation.stdin:
            buffer = self.guest.resolve(operation.stdin)
            is_message = operation.stdin in operation.message
            size = variables[Variable.LENGTH] if is_message else buffer.size
            data = self.trap.peek(buffer.address, size)
            self.files.opened[STDIN] = OpenFile("", data, is_stream=True, address=buffer.address)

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
            piece, end, _ = self.trap.peek(at, 64 - at % 64).partition(b"\0")  # within its page
            self.trap.read(at, len(piece + end))
            text += piece
            if end:
                return bytes(text)
        raise FailedError(errno.ENAMETOOLONG)

    def path(self, address: int) -> str:
        if not (name := os.fsdecode(self.string(address))):
            raise FailedError(errno.ENOENT)
        return name

    def random(self, address: int, size: int) -> int:
        """Secret bytes follow from the call's secret too, so that the runs of a pair differ."""
        guest, place = self.guest, self.guest.symbols.at(address)
        origin = Origin.SECRET_RANDOM
        if place and place.name == "tcache_key":  # glibc's `free` branches on it, and hides nothing
            origin = Origin.KERNEL
        elif guest.experiment.operation.has_public_randomness:
            origin = Origin.PUBLIC_RANDOM
        is_secret = origin == Origin.SECRET_RANDOM
        self.host.gave_secrets |= is_secret
        self.process.draws += 1
        source = hashlib.shake_128(struct.pack("<QQ", self.seed, self.process.draws))
        for part in guest.experiment.contents.secret if is_secret else ():
            start = guest.resolve(part.name).address + part.start
            source.update(self.trap.peek(start, min(part.size, _SECRET_BYTES_MIXED)))
        data = source.digest(min(size, _MOST_RANDOM_BYTES))
        self.trap.write(address, data, origin)
        return len(data)

    def read(self, number: int, address: int, size: int) -> int:
        if (file := self.files[number]).name in RANDOM_DEVICES:
            return self.random(address, size)
        start, data = file.position, self.files.read(number, size, self.host)
        if file.address is None:
            self.trap.write(address, data, Origin.FILE)
        else:
            self.trap.write(address, data, Origin.MEMORY, file.address + start)
        return len(data)

    def write(self, number: int, spans: Sequence[tuple[int, int]]) -> int:
        if sum(size for _, size in spans) > MAX_FILE_BYTES:
            raise FailedError(errno.EINVAL)
        is_console = self.files[number].is_stream
        data = b"".join(
            self.trap.peek(*span) if is_console else self.trap.read(*span, is_kept=True)
            for span in spans
        )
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
