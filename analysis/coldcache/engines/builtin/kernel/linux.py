"""Linux's system calls for ARM: those that one thread needs to compute, and to use plain files.

Each handler takes the request, and as many of the argument registers as it names.
"""

import errno
import os
import re
import signal
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from coldcache.engines._native import BadAddressError
from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.engines.builtin.kernel.files import MAX_OPEN_FILES, OpenFile
from coldcache.engines.builtin.kernel.memory import map_pages, set_break, unmap_pages
from coldcache.engines.builtin.kernel.process import START_SECONDS, Request
from coldcache.program.compiler import zig_folder
from coldcache.program.kernel_helpers import THREAD_POINTER_SLOT
from coldcache.program.segment import PAGE_BYTES

_Handler = Callable[..., int | None]  # None is success

_OLD_ABI_BASE = 0x90_0000
_PROCESS_ID = 100
_MEMORY_BYTES = 1 << 30  # that the machine claims to have
_BILLION = 10**9
_UNLIMITED, _RLIMIT_STACK = 0xFFFF_FFFF, 3
_MAP_FIXED, _MAP_ANONYMOUS = 0x10, 0x20
_O_TMPFILE = 0o20000000
_OPEN_FLAGS = {0o100: os.O_CREAT, 0o200: os.O_EXCL, 0o1000: os.O_TRUNC, 0o2000: os.O_APPEND}
_MOST_VECTORS = 1024

# Those that need do nothing, with their answers. A C library falls back from each failure here.
_ANSWERS = {
    **dict.fromkeys(["getpid", "gettid", "getppid", "set_tid_address"], _PROCESS_ID),
    **dict.fromkeys(["getuid32", "geteuid32", "getgid32", "getegid32", "umask"], 0),
    **dict.fromkeys(["mprotect", "madvise", "mlock", "munlock", "cacheflush"], 0),
    **dict.fromkeys(["set_robust_list", "sigaltstack", "sched_yield", "fsync", "fdatasync"], 0),
    **dict.fromkeys(["readlink", "readlinkat", "getcwd"], -errno.ENOENT),
    "rseq": -errno.ENOSYS,
    "mremap": -errno.ENOMEM,
    "ioctl": -errno.ENOTTY,
}
_HANDLERS: dict[str, _Handler] = {}


def serve(request: Request, immediate: int) -> None:
    number = immediate - _OLD_ABI_BASE if immediate >= _OLD_ABI_BASE else request.registers[7]
    name = _names().get(number)
    if name in _ANSWERS:
        answer = _ANSWERS[name]
    elif name in _HANDLERS:
        handler = _HANDLERS[name]
        try:
            answer = handler(request, *request.registers[: handler.__code__.co_argcount - 1]) or 0
        except FailedError as error:
            answer = -error.number
        except BadAddressError:
            answer = -errno.EFAULT
    else:
        what = f"`{name}` ({number})" if name else number
        raise StopError(
            f"the system call {what} is not supported. A guest has one thread, its memory, plain "
            "files and a clock."
        )
    request.trap.answer(answer & 0xFFFF_FFFF)


@cache
def _names() -> dict[int, str]:
    header = zig_folder() / "lib/libc/include/arm-linux-musl/bits/syscall.h"
    pairs = re.findall(r"#define __(?:ARM_)?NR_(\w+)\s+(\w+)", header.read_text())
    return {int(number, 0): name for name, number in pairs}


def _serves(*names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def _signed(value: int, bits: int = 32) -> int:
    return value - (value >> (bits - 1) << bits)


# The process


@_serves("exit", "exit_group")
def _exit(request: Request, status: int) -> int:
    return request.exit(status)


@_serves("kill", "tkill")
def _kill(request: Request, _: int, number: int) -> int | None:
    if number in request.process.handled_signals:
        raise StopError(f"it raises signal {number}. Signal handlers are not supported.")
    with suppress(ValueError):  # 0 only asks whether the process exists
        return request.exit(128 + number, f"was ended by {signal.Signals(number).name}")
    return None


@_serves("tgkill")
def _tgkill(request: Request, _: int, thread: int, number: int) -> int | None:
    return _kill(request, thread, number)


@_serves("rt_sigaction")
def _sigaction(request: Request, number: int, action: int, old: int) -> None:
    if action:
        handled = request.process.handled_signals
        (handled.add if request.words(action, 1)[0] else handled.discard)(number)
    request.pack(old, "20x")


@_serves("rt_sigprocmask")
def _sigprocmask(request: Request, _: int, __: int, old: int) -> None:
    request.pack(old, "8x")


@_serves("futex", "futex_time64")
def _futex(request: Request, _: int, operation: int) -> None:
    if operation & 0x7F != 1:  # FUTEX_WAKE
        raise StopError("it waits in `futex` for another thread, and there is none")


@_serves("set_tls")
def _set_tls(request: Request, pointer: int) -> None:
    request.trap.force(THREAD_POINTER_SLOT, pointer)
    request.trap.set_thread(pointer)


@_serves("uname")
def _uname(request: Request, address: int) -> None:
    is_armv7 = request.guest.experiment.machine.core.isa.startswith("armv7")
    names = (b"Linux", b"coldcache", b"6.1.0", b"#1", b"armv7l" if is_armv7 else b"armv5tel", b"")
    request.pack(address, "65s" * len(names), *names)


@_serves("sched_getaffinity")
def _affinity(request: Request, _: int, __: int, address: int) -> int:
    request.pack(address, "I", 1)
    return 4


@_serves("sysinfo")
def _sysinfo(request: Request, address: int) -> None:
    request.pack(address, "16x2I28xI8x", _MEMORY_BYTES, _MEMORY_BYTES, 1)


def _limit(request: Request, resource: int) -> int:
    return request.guest.stack.size if resource == _RLIMIT_STACK else _UNLIMITED


@_serves("ugetrlimit")
def _getrlimit(request: Request, resource: int, address: int) -> None:
    request.pack(address, "2I", *[_limit(request, resource)] * 2)


@_serves("prlimit64")
def _prlimit(request: Request, _: int, resource: int, __: int, old: int) -> None:
    request.pack(old, "2q", *[_signed(_limit(request, resource))] * 2)


@_serves("getrandom")
def _getrandom(request: Request, address: int, size: int) -> int:
    request.trap.write(address, data := request.random(size))
    return len(data)


# Time


def _now(request: Request, clock: int = 0) -> tuple[int, int]:
    is_calendar = clock in (0, 5)  # CLOCK_REALTIME, and its coarse form
    return divmod(request.nanoseconds + START_SECONDS * _BILLION * is_calendar, _BILLION)


@_serves("clock_gettime64")
def _clock_gettime64(request: Request, clock: int, address: int) -> None:
    request.pack(address, "2q", *_now(request, clock))


@_serves("clock_gettime32")
def _clock_gettime32(request: Request, clock: int, address: int) -> None:
    request.pack(address, "2I", *(part % 2**32 for part in _now(request, clock)))


@_serves("clock_getres_time64")
def _clock_getres(request: Request, _: int, address: int) -> None:
    request.pack(address, "2q", 0, -(-1000 // request.guest.experiment.machine.core.clock_mhz))


@_serves("gettimeofday_time32")
def _gettimeofday(request: Request, address: int) -> None:
    seconds, nanoseconds = _now(request)
    request.pack(address, "2I", seconds % 2**32, nanoseconds // 1000)


@_serves("times")
def _times(request: Request, address: int) -> int:
    tick = _BILLION // 100
    request.pack(address, "I12x", (request.nanoseconds - request.process.slept) // tick)
    return request.nanoseconds // tick


@_serves("getrusage")
def _getrusage(request: Request, _: int, address: int) -> None:
    microseconds = (request.nanoseconds - request.process.slept) // 1000
    request.pack(address, "2I64x", *divmod(microseconds, 10**6))


@_serves("nanosleep")
def _nanosleep(request: Request, address: int) -> None:
    seconds, nanoseconds = request.words(address, 2)
    request.process.slept += seconds * _BILLION + nanoseconds


@_serves("clock_nanosleep_time32")
def _clock_nanosleep(request: Request, _: int, flags: int, address: int) -> None:
    if flags:
        raise StopError("it sleeps until a set time, which is not supported")
    _nanosleep(request, address)


# Memory

_serves("brk")(set_break)
_serves("munmap")(unmap_pages)


@_serves("mmap2")
def _mmap(request: Request, at: int, size: int, _: int, flags: int, file: int, page: int) -> int:
    data = b"" if flags & _MAP_ANONYMOUS else request.files[file].data or b""
    start = map_pages(request, size, at if flags & _MAP_FIXED else None)
    request.trap.write(start, bytes(data[page * PAGE_BYTES :][:size]))
    return start


# Files

_serves("read")(Request.read)


@_serves("write")
def _write(request: Request, file: int, address: int, size: int) -> int:
    return request.write(file, [(address, size)])


def _vectors(request: Request, address: int, count: int) -> list[tuple[int, int]]:
    if count > _MOST_VECTORS:
        raise FailedError(errno.EINVAL)
    words = request.words(address, 2 * count)
    return list(zip(words[::2], words[1::2], strict=True))


@_serves("writev")
def _writev(request: Request, file: int, address: int, count: int) -> int:
    return request.write(file, _vectors(request, address, count))


@_serves("readv")
def _readv(request: Request, file: int, address: int, count: int) -> int:
    return sum(request.read(file, *span) for span in _vectors(request, address, count))


@_serves("pread64")
def _pread(request: Request, file: int, address: int, size: int, _: int, offset: int) -> int:
    position = request.files.seek(file, 0, os.SEEK_CUR)
    request.files.seek(file, offset, os.SEEK_SET)
    count = request.read(file, address, size)
    request.files.seek(file, position, os.SEEK_SET)
    return count


@_serves("open")
def _open(request: Request, path: int, flags: int) -> int:
    if flags & _O_TMPFILE:
        return request.files.add(OpenFile("", bytearray(), writes=True))
    own = sum(host for guest, host in _OPEN_FLAGS.items() if flags & guest)
    return request.files.open(request.path(path), flags & 3 | own, request.host)


@_serves("openat")
def _openat(request: Request, _: int, path: int, flags: int) -> int | None:
    return _open(request, path, flags)


@_serves("close")
def _close(request: Request, file: int) -> None:
    request.files.close(file)


@_serves("dup")
def _dup(request: Request, file: int) -> int:
    return request.files.add(request.files[file])


@_serves("dup2", "dup3")
def _dup2(request: Request, file: int, number: int) -> int:
    if number >= MAX_OPEN_FILES:
        raise FailedError(errno.EBADF)
    request.files.opened[number] = request.files[file]
    return number


@_serves("fcntl64", "fcntl")
def _fcntl(request: Request, number: int, command: int) -> int:
    file = request.files[number]
    if command in (0, 1030):  # F_DUPFD, and its close-on-exec form
        return request.files.add(file)
    return file.writes * (1 + file.reads) if command == 3 else 0  # F_GETFL


@_serves("lseek")
def _lseek(request: Request, file: int, offset: int, whence: int) -> int:
    return request.files.seek(file, _signed(offset), whence)


@_serves("_llseek")
def _llseek(request: Request, file: int, high: int, low: int, result: int, whence: int) -> None:
    position = request.files.seek(file, _signed(high << 32 | low, 64), whence)
    request.pack(result, "Q", position % 2**64)


@_serves("ftruncate64")
def _ftruncate64(request: Request, number: int, _: int, size: int) -> None:
    if (file := request.files[number]).is_stream or not isinstance(file.data, bytearray):
        raise FailedError(errno.EINVAL)
    request.files.resize(file.data, size)


@_serves("unlink")
def _unlink(request: Request, path: int) -> None:
    request.files.remove(request.path(path), request.host)


@_serves("rename")
def _rename(request: Request, old: int, new: int) -> None:
    request.files.rename(request.path(old), request.path(new), request.host)


@_serves("access")
def _access(request: Request, path: int) -> None:
    request.files.existing(request.path(path), request.host)


def _mode_and_size(request: Request, number: int, path: int) -> tuple[int, int]:
    """The standard streams are pipes, so that a C library buffers them."""
    if path and request.string(path):
        return stat.S_IFREG | 0o644, len(request.files.existing(request.path(path), request.host))
    file = request.files[number]
    return (stat.S_IFIFO | 0o600, 0) if file.is_stream else (stat.S_IFREG | 0o644, file.size)


@_serves("statx")
def _statx(request: Request, file: int, path: int, _: int, __: int, address: int) -> None:
    mode, size = _mode_and_size(request, file, path)
    basic_fields = 0x7FF
    request.pack(address, "2I8xI8xH10x2Q200x", basic_fields, PAGE_BYTES, 1, mode, size, size >> 9)


@_serves("fstatat64")
def _fstatat(request: Request, file: int, path: int, address: int) -> None:
    mode, size = _mode_and_size(request, file, path)
    request.pack(address, "16x2I24xQI4xQ32x", mode, 1, size, PAGE_BYTES, size >> 9)


@_serves("fstat64")
def _fstat(request: Request, file: int, address: int) -> None:
    _fstatat(request, file, 0, address)


@_serves("stat64", "lstat64")
def _stat(request: Request, path: int, address: int) -> None:
    _fstatat(request, -1, path, address)
