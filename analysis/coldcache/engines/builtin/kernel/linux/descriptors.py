"""System calls on file descriptors: their copies, flags and locks."""

import errno

from coldcache.engines.builtin.kernel.errors import (
    FailedError,
    StopError,
    UnsupportedError,
    require,
)
from coldcache.engines.builtin.kernel.files import (
    O_APPEND,
    O_ASYNC,
    O_CLOEXEC,
    O_DIRECT,
    O_NOATIME,
    O_NONBLOCK,
    OpenFile,
)
from coldcache.engines.builtin.kernel.linux.handlers import check_flags, serves
from coldcache.engines.builtin.kernel.process import Request
from coldcache.engines.builtin.kernel.tree import RANDOM, URANDOM

_F_DUPFD, _F_GETFD, _F_SETFD, _F_GETFL, _F_SETFL = range(5)
_F_DUPFD_CLOEXEC = 1030
_F_GETLK, _F_SETLK = (5, 12), (6, 7, 13, 14)  # with their 64-bit and waiting forms
_F_RDLCK, _F_WRLCK, _F_UNLCK = range(3)
_LOCK_SH, _LOCK_EX, _LOCK_NB, _LOCK_UN = 1, 2, 4, 8
_FIONREAD, _FIONBIO, _FIONCLEX, _FIOCLEX = 0x541B, 0x5421, 0x5450, 0x5451
_FOR_TERMINALS = range(0x5401, 0x5450)
_TCGETS2 = 0x802C_542A


@serves("close")
def _close(request: Request, file: int) -> None:
    request.files.close(file)


@serves("dup")
def _dup(request: Request, file: int) -> int:
    return request.files.add(request.files[file])


@serves("dup3")
def _dup3(request: Request, file: int, number: int, flags: int) -> int:
    require(file != number and not flags & ~O_CLOEXEC, errno.EINVAL)
    require(number < request.files.most_open, errno.EBADF)
    return request.files.place(request.files[file], number, flags)


@serves("dup2")
def _dup2(request: Request, file: int, number: int) -> int | None:
    return number if file == number and request.files[file] else _dup3(request, file, number, 0)


def _set_flags(file: OpenFile, changed: int, flags: int) -> None:
    file.flags = file.flags & ~changed | flags & changed


@serves("fcntl64", "fcntl")
def _fcntl(request: Request, number: int, command: int) -> int | None:
    files, file = request.files, request.files[number]
    if command == _F_GETFD:
        return number in files.closed_on_exec
    if command == _F_GETFL:
        return file.flags
    value = request.argument(2)
    if command in (_F_DUPFD, _F_DUPFD_CLOEXEC):
        require(value < files.most_open, errno.EINVAL)
        return files.add(file, O_CLOEXEC * (command == _F_DUPFD_CLOEXEC), value)
    if command == _F_SETFD:
        files.place(file, number, O_CLOEXEC * (value & 1))
    elif command == _F_SETFL:
        check_flags(value, ~(O_ASYNC | O_DIRECT))
        _set_flags(file, O_APPEND | O_NONBLOCK | O_NOATIME, value)
    elif command in _F_GETLK:  # a process's own locks are never in its way
        require(request.unpack(value, "h")[0] in (_F_RDLCK, _F_WRLCK), errno.EINVAL)
        request.pack(value, "h", _F_UNLCK)
    elif command in _F_SETLK:
        (kind,) = request.unpack(value, "H")
        require(kind <= _F_UNLCK, errno.EINVAL)
        require((file.reads, file.writes, True)[kind], errno.EBADF)
    else:
        raise UnsupportedError(f"the command {command}")
    return None


@serves("flock")
def _flock(request: Request, number: int, operation: int) -> None:
    file, kind = request.files[number], operation & ~_LOCK_NB
    require(kind in (_LOCK_SH, _LOCK_EX, _LOCK_UN), errno.EINVAL)
    file.lock = 0
    if kind == _LOCK_UN:
        return
    held = [each.lock for each in request.files.opened.values() if each.node is file.node]
    if any(lock and _LOCK_EX in (lock, kind) for lock in held):
        require(not operation & _LOCK_NB, errno.EWOULDBLOCK)
        raise StopError("it waits in `flock` for a lock that it holds itself")
    file.lock = kind


@serves("ioctl")
def _ioctl(request: Request, number: int, command: int) -> None:
    files, file = request.files, request.files[number]
    if command in (_FIOCLEX, _FIONCLEX):
        files.place(file, number, O_CLOEXEC * (command == _FIOCLEX))
    elif command == _FIONBIO:
        _set_flags(file, O_NONBLOCK, O_NONBLOCK * any(request.words(request.argument(2), 1)))
    elif command == _FIONREAD and file.is_regular:
        request.pack(request.argument(2), "I", (files.tree.size(file.node) - file.position) % 2**32)
    elif command == _TCGETS2 or (command in _FOR_TERMINALS and command != _FIONREAD):
        raise FailedError(errno.EINVAL if file.node.device in (RANDOM, URANDOM) else errno.ENOTTY)
    else:
        raise UnsupportedError(f"the command {command:#x}")
