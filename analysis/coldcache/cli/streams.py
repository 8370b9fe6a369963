"""Standard streams that may be closed, full or abandoned by their reader."""

import io
import os
from contextlib import suppress
from typing import TextIO


def discard(stream: TextIO) -> None:
    """Drops what is still buffered. Python would try it again at exit, and change the exit code."""
    with suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


class ForgivingStream(io.TextIOBase):
    """Standard error. A message that cannot be written must not change the exit code."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream or io.StringIO()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding

    def isatty(self) -> bool:
        return not self._stream.closed and self._stream.isatty()

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except (OSError, ValueError):
            discard(self._stream)
        return len(text)
