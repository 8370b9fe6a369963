"""System calls that describe files and list folders. No owner, mode or date is the host's."""

import errno
import os
import stat
import struct

from coldcache.engines.builtin.kernel.errors import require
from coldcache.engines.builtin.kernel.linux.handlers import check_flags, serves, signed
from coldcache.engines.builtin.kernel.linux.paths import AT_FDCWD, path_at
from coldcache.engines.builtin.kernel.process import START_SECONDS, Request
from coldcache.engines.builtin.kernel.tree import Node
from coldcache.program.segment import PAGE_BYTES, round_up

_AT_SYMLINK_NOFOLLOW, _AT_EACCESS, _AT_NO_AUTOMOUNT, _AT_EMPTY_PATH = 0x100, 0x200, 0x800, 0x1000
_AT_STATX_SYNC = 0x6000
_STATX_BASIC_STATS = 0x7FF
_DEVICE_MAJOR, _DISK_MINOR = 1, 1
_ENTRY = struct.Struct("<2QHB")  # linux_dirent64, up to the name


def _node(request: Request, folder: int, path: int, flags: int) -> Node:
    if flags & _AT_EMPTY_PATH and not request.string(path):
        return (request.files.current_folder if folder == AT_FDCWD else request.files[folder]).node
    follows = not flags & _AT_SYMLINK_NOFOLLOW
    return request.files.existing(*path_at(request, folder, path), follows=follows)


def _facts(request: Request, node: Node) -> tuple[int, int, int, int, int]:
    """Its number, links, mode, size and blocks."""
    tree = request.files.tree
    size = PAGE_BYTES if node.is_folder else tree.size(node)
    links = bool(node.parent or node.kind == stat.S_IFIFO or (node.is_folder and node.source))
    return tree.number(node), links, node.kind | node.mode, size, round_up(size, PAGE_BYTES) >> 9


@serves("statx")
def _statx(request: Request, folder: int, path: int, flags: int, _: int, address: int) -> None:
    check_flags(flags, _AT_SYMLINK_NOFOLLOW | _AT_NO_AUTOMOUNT | _AT_EMPTY_PATH | _AT_STATX_SYNC)
    node = _node(request, folder, path, flags)
    number, links, mode, size, blocks = _facts(request, node)
    fields = [_STATX_BASIC_STATS, PAGE_BYTES, links, mode, number, size, blocks]
    fields += [*[START_SECONDS] * 4, _DEVICE_MAJOR * bool(node.device), node.device, 0, _DISK_MINOR]
    request.pack(address, f"2I8xI8xH2x3Q8x{'q8x' * 4}4I112x", *fields)


def _stat64(request: Request, node: Node, address: int) -> None:
    number, links, mode, size, blocks = _facts(request, node)
    device = node.device and _DEVICE_MAJOR << 8 | node.device
    fields = [_DISK_MINOR, number, mode, links, device, size, PAGE_BYTES, blocks]
    request.pack(address, f"Q4x3I8xQ8xQI4xQ{'I4x' * 3}Q", *fields, *[START_SECONDS] * 3, number)


@serves("fstatat64")
def _fstatat(request: Request, folder: int, path: int, address: int, flags: int) -> None:
    check_flags(flags, _AT_SYMLINK_NOFOLLOW | _AT_NO_AUTOMOUNT | _AT_EMPTY_PATH)
    _stat64(request, _node(request, folder, path, flags), address)


serves("fstat64")(lambda request, file, to: _stat64(request, request.files[file].node, to))
serves("stat64")(lambda request, path, to: _fstatat(request, AT_FDCWD, path, to, 0))
serves("lstat64")(
    lambda request, path, to: _fstatat(request, AT_FDCWD, path, to, _AT_SYMLINK_NOFOLLOW)
)


@serves("faccessat2")
def _faccessat2(request: Request, folder: int, path: int, mode: int, flags: int) -> None:
    """Root may read and write anything."""
    check_flags(flags, _AT_SYMLINK_NOFOLLOW | _AT_EACCESS | _AT_EMPTY_PATH)
    require(mode <= 7, errno.EINVAL)
    node = _node(request, folder, path, flags)
    require(not mode & os.X_OK or node.is_folder or node.mode & 0o111, errno.EACCES)


serves("faccessat")(lambda request, folder, path, mode: _faccessat2(request, folder, path, mode, 0))
serves("access")(lambda request, path, mode: _faccessat2(request, AT_FDCWD, path, mode, 0))


@serves("fchmodat")
def _fchmodat(request: Request, folder: int, path: int, mode: int) -> None:
    _node(request, folder, path, 0).mode = stat.S_IMODE(mode & 0xFFFF)


@serves("fchmod")
def _fchmod(request: Request, file: int, mode: int) -> None:
    request.files[file].node.mode = stat.S_IMODE(mode & 0xFFFF)


serves("chmod")(lambda request, path, mode: _fchmodat(request, AT_FDCWD, path, mode))


@serves("readlinkat")
def _readlinkat(request: Request, folder: int, path: int, address: int, size: int) -> int:
    require(signed(size) > 0, errno.EINVAL)
    target = os.fsencode(_node(request, folder, path, _AT_SYMLINK_NOFOLLOW).target)[:size]
    require(target, errno.EINVAL)
    request.trap.write(address, target)
    return len(target)


serves("readlink")(lambda request, path, to, size: _readlinkat(request, AT_FDCWD, path, to, size))


@serves("getdents64")
def _getdents(request: Request, number: int, address: int, size: int) -> int:
    """In the order of their names. The position in a folder counts entries."""
    folder, tree, entries = request.files[number], request.files.tree, bytearray()
    require(folder.node.is_folder, errno.ENOTDIR)
    if not (folder.position and folder.listing):
        folder.listing = [".", "..", *tree.names(folder.node)]
    while folder.position < len(folder.listing):
        name = folder.listing[folder.position]
        if node := tree.child(folder.node, name):
            length = round_up(_ENTRY.size + len(os.fsencode(name)) + 1, 8)
            if len(entries) + length > size:
                require(entries, errno.EINVAL)
                break
            start = _ENTRY.pack(tree.number(node), folder.position + 1, length, node.kind >> 12)
            entries += (start + os.fsencode(name)).ljust(length, b"\0")
        folder.position += 1
    request.trap.write(address, bytes(entries))
    return len(entries)
