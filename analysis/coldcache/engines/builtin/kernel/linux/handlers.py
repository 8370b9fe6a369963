"""The system calls' handlers, by name.

Each takes the request, and as many of the argument registers as it names.
"""

import errno
from collections.abc import Callable

from coldcache.engines.builtin.kernel.errors import UnsupportedError, require

_Handler = Callable[..., int | None]  # None is success

HANDLERS: dict[str, _Handler] = {}
PROCESS_ID, PARENT_ID = 100, 99


def serves(*names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def signed(value: int, bits: int = 32) -> int:
    return value - (value >> (bits - 1) << bits)


def wide(low: int, high: int) -> int:
    """An offset or size in two registers."""
    require(high < 1 << 31, errno.EINVAL)
    return high << 32 | low


def check_flags(flags: int, served: int) -> None:
    if flags & ~served:
        raise UnsupportedError(f"the flag {flags & ~served:#x}")


def check_is_own(process: int) -> None:
    if process not in (0, PROCESS_ID):
        raise UnsupportedError(f"another process ({signed(process)})")
