"""A guest's files. It reads only those of the host's that the user named, and writes to memory."""

import errno
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.support.units import format_size

MAX_OUTPUT_BYTES = 16 << 20
LEAST_WRITE_BYTES = 64  # what each write to the console counts as, since it takes as long
MAX_FILE_BYTES = 256 << 20  # read from the host; and again, written to memory
MAX_OPEN_FILES = 1024
STDIN, STDOUT, STDERR = range(3)
RANDOM_DEVICES = ("/dev/random", "/dev/urandom")

_NULL = "/dev/null"
_MOST_NOTES = 8


class Host:
    """All that a guest can learn of the machine that it is simulated on."""

    def __init__(
        self, readable: Sequence[Path], stdin: BinaryIO | None, keeps_output: bool
    ) -> None:
        self.keeps_output = keeps_output
        self.notes: set[str] = set()
        self.gave_secrets = False  # as random bytes
        self._readable, self._stdin = readable, stdin
        self._piped = bytearray()  # so far, for a run that goes back to a mark
        self._contents: dict[Path, bytes] = {}

    def note(self, text: str) -> None:
        if len(self.notes) < _MOST_NOTES:
            self.notes.add(text)

    def content(self, name: str) -> bytes | None:
        """Links are followed first, so none leads out of a folder that was named."""
        path = Path(os.path.realpath(name))
        if path not in self._contents:
            try:
                if not any(map(path.is_relative_to, self._readable)) or not path.is_file():
                    return None
                _check_size(path.stat().st_size + sum(map(len, self._contents.values())))
                self._contents[path] = path.read_bytes()
            except OSError:
                return None
        return self._contents[path]

    def piped(self, start: int, size: int) -> bytes:
        end = min(start + size, MAX_FILE_BYTES + 1)
        while self._stdin and len(self._piped) < end:
            if not (more := self._stdin.read(end - len(self._piped))):
                self._stdin = None
            self._piped += more
        _check_size(len(self._piped))
        return bytes(self._piped[start:end])


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise StopError(f"its files pass the limit of {format_size(MAX_FILE_BYTES)}")


@dataclass
class OpenFile:
    name: str
    data: bytes | bytearray | None  # None for the host's standard input
    reads: bool = True
    writes: bool = False
    appends: bool = False
    is_stream: bool = False
    position: int = 0
    address: int | None = None  # of the buffer that it is a copy of

    @property
    def size(self) -> int:
        return len(self.data or b"")


@dataclass
class Files:
    opened: dict[int, OpenFile]
    console: tuple[bytearray, bytearray]
    written: dict[str, bytearray | None] = field(default_factory=dict)  # None: it was removed
    console_bytes: int = 0
    file_bytes: int = 0

    @staticmethod
    def standard() -> "Files":
        console = (bytearray(), bytearray())
        opened = {STDIN: OpenFile("", None, is_stream=True)}
        for number, data in zip((STDOUT, STDERR), console, strict=True):
            opened[number] = OpenFile("", data, False, True, True, True)
        return Files(opened, console)

    @property
    def printed(self) -> tuple[bytes, bytes]:
        return bytes(self.console[0]), bytes(self.console[1])

    def __getitem__(self, number: int) -> OpenFile:
        if number not in self.opened:
            raise FailedError(errno.EBADF)
        return self.opened[number]

    def add(self, file: OpenFile) -> int:
        free = (number for number in range(MAX_OPEN_FILES) if number not in self.opened)
        if (number := next(free, None)) is None:
            raise FailedError(errno.EMFILE)
        self.opened[number] = file
        return number

    def find(self, name: str, host: Host) -> bytes | bytearray | None:
        if name == _NULL or name in RANDOM_DEVICES:
            return b""
        key = _key(name)
        return self.written[key] if key in self.written else host.content(name)

    def existing(self, name: str, host: Host) -> bytes | bytearray:
        if (data := self.find(name, host)) is None:
            host.note(f"The guest did not find '{name}'. It sees only the files that --read names.")
            raise FailedError(errno.ENOENT)
        return data

    def open(self, name: str, flags: int, host: Host) -> int:
        """`flags` are POSIX's, with this host's values."""
        mode = flags & os.O_ACCMODE
        data = self.find(name, host) if flags & os.O_CREAT else self.existing(name, host)
        if data is not None and flags & os.O_CREAT and flags & os.O_EXCL:
            raise FailedError(errno.EEXIST)
        if (mode != os.O_RDONLY or data is None) and name != _NULL:
            if not isinstance(data, bytearray):
                data = self.keep(name, bytearray(data or b""), host)
            if flags & os.O_TRUNC:
                self.resize(data, 0)
        reads, writes = mode != os.O_WRONLY, mode != os.O_RDONLY
        return self.add(OpenFile(name, data, reads, writes, bool(flags & os.O_APPEND)))

    def keep(self, name: str, data: bytearray, host: Host) -> bytearray:
        host.note("The guest's own files were kept in memory: nothing was written to this machine.")
        self.file_bytes += len(data) + len(name) + LEAST_WRITE_BYTES
        _check_size(self.file_bytes)
        self.written[_key(name)] = data
        return data

    def remove(self, name: str, host: Host) -> bytes | bytearray:
        if (data := self.find(name, host)) is None:
            raise FailedError(errno.ENOENT)
        self.written[_key(name)] = None
        return data

    def rename(self, old: str, new: str, host: Host) -> None:
        data = self.remove(old, host)
        self.keep(new, data if isinstance(data, bytearray) else bytearray(data), host)

    def resize(self, data: bytearray, size: int) -> None:
        self.file_bytes += size - len(data)
        _check_size(self.file_bytes)
        data[size:] = bytes(max(0, size - len(data)))

    def read(self, number: int, size: int, host: Host) -> bytes:
        if not (file := self[number]).reads:
            raise FailedError(errno.EBADF)
        start = file.position
        found = host.piped(start, size) if file.data is None else file.data[start : start + size]
        file.position += len(found)
        return bytes(found)

    def write(self, number: int, data: bytes, host: Host) -> None:
        if not (file := self[number]).writes:
            raise FailedError(errno.EBADF)
        if not isinstance(file.data, bytearray) or (file.is_stream and not host.keeps_output):
            return
        if file.is_stream:
            self.console_bytes += max(len(data), LEAST_WRITE_BYTES)
            if self.console_bytes > MAX_OUTPUT_BYTES:
                raise StopError(
                    f"its output passes the limit of {format_size(MAX_OUTPUT_BYTES)}. Each write "
                    f"counts as at least {LEAST_WRITE_BYTES} bytes."
                )
            file.data += data
            return
        start = file.size if file.appends else file.position
        file.position = start + len(data)
        self.resize(file.data, max(file.size, file.position))
        file.data[start : file.position] = data

    def seek(self, number: int, offset: int, whence: int) -> int:
        if (file := self[number]).is_stream:
            raise FailedError(errno.ESPIPE)
        origins = (0, file.position, file.size)
        if whence >= len(origins) or origins[whence] + offset < 0:
            raise FailedError(errno.EINVAL)
        file.position = origins[whence] + offset
        return file.position

    def close(self, number: int) -> None:
        if self.opened.pop(number, None) is None:
            raise FailedError(errno.EBADF)


def _key(name: str) -> str:
    return os.path.abspath(name)  # noqa: PTH100, as the other asks the host
