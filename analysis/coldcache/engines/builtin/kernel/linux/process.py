"""System calls about the process: its end, its signals and its limits."""

import signal
from contextlib import suppress

from coldcache.engines.builtin.kernel.errors import StopError
from coldcache.engines.builtin.kernel.linux.handlers import serves, signed
from coldcache.engines.builtin.kernel.process import Request
from coldcache.program.kernel_helpers import THREAD_POINTER_SLOT

_MEMORY_BYTES = 1 << 30  # that the machine claims to have
_UNLIMITED, _RLIMIT_STACK = 0xFFFF_FFFF, 3


@serves("exit", "exit_group")
def _exit(request: Request, status: int) -> int:
    return request.exit(status)


@serves("kill", "tkill")
def _kill(request: Request, _: int, number: int) -> int | None:
    if number in request.process.handled_signals:
        raise StopError(f"it raises signal {number}. Signal handlers are not supported.")
    with suppress(ValueError):  # 0 only asks whether the process exists
        return request.exit(128 + number, f"was ended by {signal.Signals(number).name}")
    return None


@serves("tgkill")
def _tgkill(request: Request, _: int, thread: int, number: int) -> int | None:
    return _kill(request, thread, number)


@serves("rt_sigaction")
def _sigaction(request: Request, number: int, action: int, old: int) -> None:
    if action:
        handled = request.process.handled_signals
        (handled.add if request.words(action, 1)[0] else handled.discard)(number)
    request.pack(old, "20x")


@serves("rt_sigprocmask")
def _sigprocmask(request: Request, _: int, __: int, old: int) -> None:
    request.pack(old, "8x")


@serves("futex", "futex_time64")
def _futex(request: Request, _: int, operation: int) -> None:
    if operation & 0x7F != 1:  # FUTEX_WAKE
        raise StopError("it waits in `futex` for another thread, and there is none")


@serves("set_tls")
def _set_tls(request: Request, pointer: int) -> None:
    request.trap.force(THREAD_POINTER_SLOT, pointer)
    request.trap.set_thread(pointer)


@serves("uname")
def _uname(request: Request, address: int) -> None:
    is_armv7 = request.guest.experiment.machine.core.isa.startswith("armv7")
    names = (b"Linux", b"coldcache", b"6.1.0", b"#1", b"armv7l" if is_armv7 else b"armv5tel", b"")
    request.pack(address, "65s" * len(names), *names)


@serves("sched_getaffinity")
def _affinity(request: Request, _: int, __: int, address: int) -> int:
    request.pack(address, "I", 1)
    return 4


@serves("sysinfo")
def _sysinfo(request: Request, address: int) -> None:
    request.pack(address, "16x2I28xI8x", _MEMORY_BYTES, _MEMORY_BYTES, 1)


def _limit(request: Request, resource: int) -> int:
    return request.guest.stack.size if resource == _RLIMIT_STACK else _UNLIMITED


@serves("ugetrlimit")
def _getrlimit(request: Request, resource: int, address: int) -> None:
    request.pack(address, "2I", *[_limit(request, resource)] * 2)


@serves("prlimit64")
def _prlimit(request: Request, _: int, resource: int, __: int, old: int) -> None:
    request.pack(old, "2q", *[signed(_limit(request, resource))] * 2)


serves("getrandom")(Request.random)
