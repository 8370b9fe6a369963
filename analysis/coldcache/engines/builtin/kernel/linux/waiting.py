"""System calls that wait. Files and streams are always ready, and there is no other thread."""

import errno
from collections.abc import Callable

from coldcache.engines.builtin.kernel.errors import (
    FailedError,
    StopError,
    UnsupportedError,
    require,
)
from coldcache.engines.builtin.kernel.files import MAX_OPEN_FILES, OpenFile
from coldcache.engines.builtin.kernel.linux.clock import (
    MONOTONIC,
    REALTIME,
    duration,
    now,
    serves_both_widths,
    sleep,
)
from coldcache.engines.builtin.kernel.linux.handlers import serves, signed
from coldcache.engines.builtin.kernel.process import Request

_READABLE, _WRITABLE = 0x41, 0x104  # POLLIN and POLLRDNORM; POLLOUT and POLLWRNORM
_POLLNVAL = 0x20
_FUTEX_WAIT, _FUTEX_WAKE, _FUTEX_WAIT_BITSET, _FUTEX_WAKE_BITSET = 0, 1, 9, 10
_FUTEX_PRIVATE, _FUTEX_CLOCK_REALTIME = 0x80, 0x100


def _events(file: OpenFile) -> int:
    return (
        _READABLE * file.reads | _WRITABLE * file.writes
        if file.is_stream
        else _READABLE | _WRITABLE
    )


def _wait_unless(request: Request, ready: int, nanoseconds: int | None) -> int:
    if not ready and nanoseconds is None:
        raise StopError("it waits with no time limit, for something that cannot happen")
    sleep(request, 0 if ready else nanoseconds or 0)
    return ready


def _poll(request: Request, address: int, count: int, nanoseconds: int | None) -> int:
    require(count <= request.files.most_open, errno.EINVAL)
    ready = 0
    for entry in range(address, address + 8 * count, 8):
        number, asked = request.unpack(entry, "iH")
        file = request.files.opened.get(number)
        events = _events(file) & asked if file else _POLLNVAL * (number >= 0)
        request.pack(entry + 6, "H", events)
        ready += bool(events)
    return _wait_unless(request, ready, nanoseconds)


@serves("poll")
def _poll_milliseconds(request: Request, address: int, count: int, limit: int) -> int:
    return _poll(request, address, count, None if signed(limit) < 0 else limit * 10**6)


def _limit(request: Request, address: int, layout: str, mask: int) -> int | None:
    if mask and request.process.pending_signals:
        raise UnsupportedError("a signal mask while a signal is pending")
    return duration(request, address, layout) if address else None


def _ppoll(layout: str) -> Callable[..., int]:
    def handler(request: Request, address: int, count: int, limit: int, mask: int) -> int:
        ready = _poll(request, address, count, _limit(request, limit, layout, mask))
        request.offer(0 if ready else limit, layout, 0, 0)  # the time that is left
        return ready

    return handler


def _select(request: Request, count: int, sets: tuple[int, int, int], limit: int | None) -> int:
    require(signed(count) >= 0, errno.EINVAL)
    count, ready = min(count, MAX_OPEN_FILES), 0
    size, answers = -(-count // 32) * 4, []
    for address, events in zip(sets, (_READABLE, _WRITABLE, 0), strict=True):
        asked = int.from_bytes(request.trap.read(address, size), "little") if address else 0
        numbers = [number for number in range(count) if asked >> number & 1]
        found = sum(1 << number for number in numbers if _events(request.files[number]) & events)
        answers.append(found.to_bytes(size, "little"))
        ready += found.bit_count()
    for address, answer in zip(sets, answers, strict=True):
        request.offer(address, f"{size}s", answer)
    return _wait_unless(request, ready, limit)


@serves("_newselect")
def _newselect(request: Request, count: int, reads: int, writes: int, rare: int, limit: int) -> int:
    seconds, microseconds = request.unpack(limit, "2i") if limit else (0, 0)
    require(min(seconds, microseconds) >= 0, errno.EINVAL)
    nanoseconds = 1000 * (seconds * 10**6 + microseconds) if limit else None
    ready = _select(request, count, (reads, writes, rare), nanoseconds)
    request.offer(0 if ready else limit, "8x")
    return ready


def _pselect(layout: str) -> Callable[..., int]:
    def handler(
        request: Request, count: int, reads: int, writes: int, rare: int, limit: int, masks: int
    ) -> int:
        nanoseconds = _limit(request, limit, layout, masks and request.words(masks, 1)[0])
        ready = _select(request, count, (reads, writes, rare), nanoseconds)
        request.offer(0 if ready else limit, layout, 0, 0)
        return ready

    return handler


def _futex(layout: str) -> Callable[..., None]:
    def handler(request: Request, address: int, operation: int) -> None:
        command = operation & ~(_FUTEX_PRIVATE | _FUTEX_CLOCK_REALTIME)
        require(address % 4 == 0, errno.EINVAL)
        if command in (_FUTEX_WAKE, _FUTEX_WAKE_BITSET):
            return
        if command not in (_FUTEX_WAIT, _FUTEX_WAIT_BITSET):
            raise UnsupportedError(f"the operation {command}")
        require(request.words(address, 1)[0] == request.argument(2), errno.EAGAIN)
        if not (limit := request.argument(3)):
            raise StopError("it waits in `futex` for another thread, and there is none")
        clock = REALTIME if operation & _FUTEX_CLOCK_REALTIME else MONOTONIC
        start = now(request, clock) if command == _FUTEX_WAIT_BITSET else 0
        sleep(request, duration(request, limit, layout) - start)
        raise FailedError(errno.ETIMEDOUT)

    return handler


serves_both_widths("ppoll", "ppoll_time64", _ppoll)
serves_both_widths("pselect6", "pselect6_time64", _pselect)
serves_both_widths("futex", "futex_time64", _futex)
