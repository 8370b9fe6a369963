"""Linux's system calls for ARM: those that one thread needs to compute, and to use plain files."""

import errno
import re
from functools import cache

from coldcache.engines._native import BadAddressError
from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.engines.builtin.kernel.linux import clock, files, memory, process
from coldcache.engines.builtin.kernel.linux.handlers import HANDLERS
from coldcache.engines.builtin.kernel.process import Request
from coldcache.program.compiler import zig_folder

__all__ = ["clock", "files", "memory", "process", "serve"]  # each module registers its handlers

_OLD_ABI_BASE = 0x90_0000
_PROCESS_ID = 100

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


def serve(request: Request, immediate: int) -> None:
    number = immediate - _OLD_ABI_BASE if immediate >= _OLD_ABI_BASE else request.registers[7]
    name, count = _names().get(number), 0
    if name in _ANSWERS:
        answer = _ANSWERS[name]
    elif name in HANDLERS:
        handler = HANDLERS[name]
        count = handler.__code__.co_argcount - 1
        try:
            answer = handler(request, *request.registers[:count]) or 0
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
    request.trap.answer(
        answer & 0xFFFF_FFFF, 1 << 7 | (1 << count) - 1
    )  # the registers that it used


@cache
def _names() -> dict[int, str]:
    header = zig_folder() / "lib/libc/include/arm-linux-musl/bits/syscall.h"
    pairs = re.findall(r"#define __(?:ARM_)?NR_(\w+)\s+(\w+)", header.read_text())
    return {int(number, 0): name for name, number in pairs}
