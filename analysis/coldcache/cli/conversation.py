"""A program's standard input, when a person or another program may be writing it as it runs."""

import io
import os
import select
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from coldcache.cli.streams import end_progress_bar, unwrapped
from coldcache.support.text import printable

_PAUSE_SECONDS = 0.25  # after which a pipe's writer is taken to wait for an answer
_MOST_BYTES_AT_ONCE = 1 << 20

_WAITING = (
    "note: The program waits for input. Its output is buffered as in a pipe, so a prompt shows "
    "only if it calls fflush."
)
_PAUSED = (
    "Standard input paused, so a read gave less than was asked for. For counts that repeat "
    "exactly, redirect it from a file."
)


class Conversation(io.RawIOBase):
    """A `Dialogue` on this process's standard streams. The engine's thread calls it."""

    def __init__(self, interrupts: int, shows_on_stdout: bool) -> None:
        self._interrupts, self._shows_on_stdout = interrupts, shows_on_stdout
        self.shown = [0, 0]  # bytes of the output, and of the errors
        self.notes: tuple[str, ...] = ()
        self._has_waited = False

    def reply(self, size: int, printed: Sequence[bytes | bytearray]) -> bytes:
        """A terminal gives a line. A pipe fills the request as a file does, unless it pauses."""
        source, data = sys.stdin.fileno(), bytearray()
        if not self._is_ready(source, _PAUSE_SECONDS * (not self._has_waited)):
            self._show(printed, os.isatty(source))
            self._is_ready(source, None)
        while len(data) < size:
            if data and not self._is_ready(source, _PAUSE_SECONDS):
                self.notes = (_PAUSED,)
                break
            data += (more := os.read(source, min(size - len(data), _MOST_BYTES_AT_ONCE)))
            if not more or os.isatty(source):
                break
        return bytes(data)

    def _is_ready(self, source: int, seconds: float | None) -> bool:
        watched = [source, self._interrupts]
        while self._interrupts in (ready := select.select(watched, [], [], seconds)[0]):
            if os.read(self._interrupts, 1)[0] == signal.SIGINT:
                raise KeyboardInterrupt
        return bool(ready)

    def _show(self, printed: Sequence[bytes | bytearray], is_typed: bool) -> None:
        if not self._has_waited:
            end_progress_bar()
            if is_typed and not any(printed):
                print(_WAITING, file=unwrapped(sys.stderr))
        self._has_waited = True
        output = sys.stdout if self._shows_on_stdout else sys.stderr
        for number, stream in ((1, sys.stderr), (0, output)):
            text = printed[number][self.shown[number] :].decode(errors="replace")
            with suppress(OSError):  # the result will meet the same error, and report it
                print(printable(text.expandtabs()), end="", file=unwrapped(stream), flush=True)
            self.shown[number] = len(printed[number])


@contextmanager
def conversation(*, shows_on_stdout: bool) -> Iterator[Conversation]:
    """Python tells only its main thread of a Ctrl-C, so a pipe wakes the one that reads."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    before = signal.set_wakeup_fd(writer)
    try:
        yield Conversation(reader, shows_on_stdout)
    finally:
        signal.set_wakeup_fd(before)
        os.close(reader)
        os.close(writer)
