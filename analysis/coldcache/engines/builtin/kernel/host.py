"""All that a guest can learn of the machine that it is simulated on, which it never writes to."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.engines.job import Dialogue
from coldcache.support.units import format_size

MAX_FILE_BYTES = 256 << 20  # read from the host; and again, written to memory

_MOST_NOTES = 8


class Entry(NamedTuple):
    kind: int  # as in `stat`
    size: int = 0
    target: str = ""  # of a link


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise StopError(f"its files pass the limit of {format_size(MAX_FILE_BYTES)}")


class Host:
    """Paths are absolute. Each answer is kept, so that every trial gets the same."""

    def __init__(
        self, folder: Path, readable: Sequence[Path], stdin: BinaryIO | None, keeps_output: bool
    ) -> None:
        self.folder, self.keeps_output = folder, keeps_output
        self.notes: set[str] = set()
        self.gave_secrets = False  # as random bytes
        self._readable, self._stdin = set(readable), stdin
        self._piped = bytearray()  # so far, for a run that goes back to a mark
        self._entries: dict[Path, Entry] = {}
        self._contents: dict[Path, bytes] = {}
        self._content_bytes = 0

    def note_path(self, text: str) -> None:
        """A guest may name any number of paths."""
        if len(self.notes) < _MOST_NOTES:
            self.notes.add(text)

    @cached_property
    def _ways(self) -> set[Path]:
        """The folders that lead to the current one, and to what may be read."""
        return {self.folder, *(up for end in (self.folder, *self._readable) for up in end.parents)}

    def grants(self, path: Path) -> bool:
        return path in self._readable or not self._readable.isdisjoint(path.parents)

    def entry(self, path: Path) -> Entry | None:
        """None for what is not there, and for what the guest may not know of."""
        if not self.grants(path):
            return Entry(stat.S_IFDIR) if path in self._ways else None
        if path not in self._entries:
            with _told_to_the_guest():
                # A link among the folders would lead to a place that was not granted.
                if not os.path.lexists(path) or path.parent.resolve(strict=True) != path.parent:
                    return None
                status = path.lstat()
            kind = stat.S_IFMT(status.st_mode)
            self._entries[path] = Entry(kind, status.st_size, self.link(path))
        return self._entries[path]

    def link(self, path: Path) -> str:
        """Where it points, if it is one. A granted file may be named through any link."""
        return os.readlink(path) if os.path.islink(path) else ""  # noqa: PTH114, PTH115

    def names(self, folder: Path) -> list[str]:
        """Of a granted folder that `entry` has found."""
        with _told_to_the_guest():
            return [each.name for each in folder.iterdir()]

    def content(self, path: Path) -> bytes:
        """Of a regular file that `entry` has found."""
        if path not in self._contents:
            self._content_bytes += self._entries[path].size
            check_size(self._content_bytes)
            with _told_to_the_guest():
                self._contents[path] = path.read_bytes()
        return self._contents[path]

    @property
    def files_read(self) -> list[Path]:
        return [*self._contents]

    def piped(self, start: int, size: int, console: Sequence[bytes | bytearray]) -> bytes:
        """As on Linux, it waits only if nothing has come, and may give less than `size`."""
        if self._stdin and size and start == len(self._piped):
            size = min(size, MAX_FILE_BYTES + 1)
            if isinstance(self._stdin, Dialogue):
                more = self._stdin.reply(size, console)
            else:
                more = self._stdin.read(size)
            self._piped += more
            self._stdin = self._stdin if more else None
            check_size(len(self._piped))
        return bytes(self._piped[start : start + size])


@contextmanager
def _told_to_the_guest() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise FailedError(error.errno or errno.EIO) from None
