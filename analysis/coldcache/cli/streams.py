"""Standard streams that may be closed, full or abandoned by their reader."""

import io
import os
import sys
import threading
from contextlib import suppress
from typing import TextIO

_ESCAPE = "\x1b"
_ERASE_LINE_AND_SHOW_CURSOR = "\r\x1b[2K\x1b[?25h"


def discard(stream: TextIO) -> None:
    """Drops what is still buffered. Python would try it again at exit, and change the exit code."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def unwrapped(stream: TextIO) -> TextIO:
    """A progress bar wraps both streams, and holds back a line until it is whole."""
    return getattr(stream, "rich_proxied_file", stream)


def end_progress_bar() -> None:
    """For a program that needs the terminal itself."""
    if isinstance(stream := unwrapped(sys.stderr), ForgivingStream):
        stream.end_drawing()


class ForgivingStream(io.TextIOBase):
    """Standard error. A message that cannot be written must not change the exit code."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()
        self._draws, self._lock = True, threading.RLock()  # a bar has a thread of its own

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def isatty(self) -> bool:
        return self._draws and not self._stream.closed and self._stream.isatty()

    def end_drawing(self) -> None:
        with self._lock:
            if self.isatty():
                self.write(_ERASE_LINE_AND_SHOW_CURSOR)
            self._draws = False

    def write(self, text: str) -> int:
        try:
            with self._lock:
                if self._draws or _ESCAPE not in text:
                    self._stream.write(text)
                    self._stream.flush()
        except (OSError, ValueError):
            discard(self._stream)
        return len(text)
