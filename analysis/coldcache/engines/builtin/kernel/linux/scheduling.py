"""System calls about scheduling. There is one core and one thread, so a priority is only kept."""

import errno

from coldcache.engines.builtin.kernel.errors import UnsupportedError, require
from coldcache.engines.builtin.kernel.linux.handlers import (
    PROCESS_ID,
    check_flags,
    check_is_own,
    serves,
    signed,
)
from coldcache.engines.builtin.kernel.process import Request

_NICE_BIAS = 20  # `getpriority` answers this less the nice value, so that no answer is negative
_PRIO_USER = 2
_PRIORITIES = {0: (0, 0), 1: (1, 99), 2: (1, 99), 3: (0, 0), 5: (0, 0)}  # each policy's range


@serves("sched_getaffinity")
def _getaffinity(request: Request, process: int, size: int, address: int) -> int:
    check_is_own(process)
    require(size and size % 4 == 0, errno.EINVAL)
    request.pack(address, "I", 1)
    return 4


@serves("sched_setaffinity")
def _setaffinity(request: Request, process: int, size: int, address: int) -> None:
    check_is_own(process)
    require(size, errno.EINVAL)
    if not request.unpack(address, "B")[0] & 1:
        require(any(request.trap.read(address, min(size, 128))), errno.EINVAL)
        raise UnsupportedError("a core other than 0")


@serves("getcpu")
def _getcpu(request: Request, core: int, node: int) -> None:
    request.offer(core, "I", 0)
    request.offer(node, "I", 0)


@serves("getpgid", "getsid")
def _getpgid(request: Request, process: int) -> int:
    check_is_own(process)
    return PROCESS_ID


@serves("getpriority")
def _getpriority(request: Request, which: int, process: int) -> int:
    require(which <= _PRIO_USER, errno.EINVAL)
    check_is_own(process)
    return request.process.settings.get("nice", bytes([_NICE_BIAS]))[0]


@serves("setpriority")
def _setpriority(request: Request, which: int, process: int, nice: int) -> None:
    _getpriority(request, which, process)
    request.process.settings["nice"] = bytes([_NICE_BIAS - min(max(signed(nice), -20), 19)])


def _range(policy: int) -> tuple[int, int]:
    require(policy in _PRIORITIES, errno.EINVAL)
    return _PRIORITIES[policy]


serves("sched_get_priority_min")(lambda request, policy: _range(policy)[0])
serves("sched_get_priority_max")(lambda request, policy: _range(policy)[1])


def _policy_and_priority(request: Request, process: int) -> bytes:
    check_is_own(process)
    return request.process.settings.get("scheduler", bytes(2))


@serves("sched_setscheduler")
def _setscheduler(request: Request, process: int, policy: int, address: int) -> None:
    check_is_own(process)
    check_flags(policy, 0xFF)
    (least, most), (priority,) = _range(policy), request.words(address, 1)
    require(least <= priority <= most, errno.EINVAL)
    request.process.settings["scheduler"] = bytes([policy, priority])


serves("sched_getscheduler")(lambda request, process: _policy_and_priority(request, process)[0])


@serves("sched_setparam")
def _setparam(request: Request, process: int, address: int) -> None:
    _setscheduler(request, process, _policy_and_priority(request, process)[0], address)


@serves("sched_getparam")
def _getparam(request: Request, process: int, address: int) -> None:
    request.pack(address, "I", _policy_and_priority(request, process)[1])
