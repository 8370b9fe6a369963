"""System calls about signals. A process can only send them to itself, and no handler runs."""

import errno
import signal
import struct

from coldcache.engines.builtin.kernel.errors import StopError, require
from coldcache.engines.builtin.kernel.linux.handlers import (
    PARENT_ID,
    PROCESS_ID,
    check_is_own,
    serves,
    signed,
)
from coldcache.engines.builtin.kernel.process import Request

_LAST, _SET_BYTES, _ACTION_BYTES = 64, 8, 20
_SIG_DFL, _SIG_IGN = 0, 1
_SIGKILL, _SIGSTOP = 9, 19
_HARMLESS = (17, 18, 23, 28)  # by default: SIGCHLD, SIGCONT, SIGURG and SIGWINCH
_STOPPING = range(_SIGSTOP, 23)
_SS_ONSTACK, _SS_DISABLE, _SS_AUTODISARM, _MINSIGSTKSZ = 1, 2, 1 << 31, 2048
_NO_STACK = struct.pack("<3I", 0, _SS_DISABLE, 0)


def _bit(number: int) -> int:
    return 1 << number - 1


def _action(request: Request, number: int) -> bytes:
    return request.process.settings.get(f"signal {number}", bytes(_ACTION_BYTES))


def _handler(request: Request, number: int) -> int:
    """What is harmless by default counts as ignored."""
    handler = int.from_bytes(_action(request, number)[:4], "little")
    return _SIG_IGN if handler == _SIG_DFL and number in _HARMLESS else handler


def _deliver(request: Request) -> int | None:
    """The exit status, if a pending signal ends the process."""
    process = request.process
    while due := process.pending_signals & ~process.blocked_signals:
        number = (due & -due).bit_length()
        process.pending_signals &= ~_bit(number)
        name = signal.Signals(number).name if number < 32 else f"signal {number}"
        if (handler := _handler(request, number)) == _SIG_IGN:
            continue
        if handler != _SIG_DFL:
            raise StopError(f"it raises {name}. Signal handlers are not supported.")
        if number in _STOPPING:
            raise StopError(f"it stops itself with {name}, and nothing could make it go on")
        return request.exit(128 + number, f"was ended by {name}")
    return None


@serves("kill", "tkill")
def _kill(request: Request, process: int, number: int) -> int | None:
    require(number <= _LAST, errno.EINVAL)
    if not number:  # it only asks whether the process exists
        require(abs(signed(process)) in (0, 1, PARENT_ID, PROCESS_ID), errno.ESRCH)
        return None
    check_is_own(PROCESS_ID if signed(process) == -PROCESS_ID else process)  # its own group
    request.process.pending_signals |= _bit(number)
    return _deliver(request)


@serves("tgkill")
def _tgkill(request: Request, process: int, thread: int, number: int) -> int | None:
    check_is_own(process)
    return _kill(request, thread, number)


@serves("rt_sigaction")
def _sigaction(request: Request, number: int, new: int, old: int, size: int) -> None:
    require(size == _SET_BYTES and 0 < number <= _LAST, errno.EINVAL)
    before = _action(request, number)
    if new:
        require(number not in (_SIGKILL, _SIGSTOP), errno.EINVAL)
        request.process.settings[f"signal {number}"] = request.trap.read(new, _ACTION_BYTES)
        if _handler(request, number) == _SIG_IGN:
            request.process.pending_signals &= ~_bit(number)
    request.offer(old, f"{_ACTION_BYTES}s", before)


@serves("rt_sigprocmask")
def _sigprocmask(request: Request, how: int, new: int, old: int, size: int) -> int | None:
    require(size == _SET_BYTES and (how <= 2 or not new), errno.EINVAL)
    before = request.process.blocked_signals
    if new:
        given = request.unpack(new, "Q")[0] & ~(_bit(_SIGKILL) | _bit(_SIGSTOP))
        request.process.blocked_signals = (before | given, before & ~given, given)[how]
    request.offer(old, "Q", before)
    return _deliver(request)


@serves("rt_sigpending")
def _sigpending(request: Request, address: int, size: int) -> None:
    require(size == _SET_BYTES, errno.EINVAL)
    request.pack(address, "Q", request.process.pending_signals)


@serves("sigaltstack")
def _sigaltstack(request: Request, new: int, old: int) -> None:
    settings = request.process.settings
    before = settings.get("signal stack", _NO_STACK)
    if new:
        address, flags, size = request.words(new, 3)
        require((mode := flags & ~_SS_AUTODISARM) <= _SS_DISABLE, errno.EINVAL)
        require(mode == _SS_DISABLE or size >= _MINSIGSTKSZ, errno.ENOMEM)
        stack = struct.pack("<3I", address, flags & ~_SS_ONSTACK, size)
        settings["signal stack"] = _NO_STACK if mode == _SS_DISABLE else stack
    request.offer(old, "12s", before)
