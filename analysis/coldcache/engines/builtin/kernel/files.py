"""A guest's open files, and what it does to files by name."""

import errno
import os
import posixpath
import re
import stat
from dataclasses import dataclass, field
from itertools import filterfalse

from coldcache.engines.builtin.kernel.errors import FailedError, StopError, require
from coldcache.engines.builtin.kernel.host import Host
from coldcache.engines.builtin.kernel.tree import START, ZERO, Node, Place, Tree
from coldcache.support.units import format_size

MAX_OUTPUT_BYTES = 16 << 20
LEAST_WRITE_BYTES = 64  # what each write to the console counts as, since it takes as long
MAX_OPEN_FILES = 1024
STDIN, STDOUT, STDERR = range(3)

# The flags of `open`, with the values that Linux gives them on ARM.
O_RDONLY, O_WRONLY, O_RDWR, O_ACCMODE = range(4)
O_CREAT, O_EXCL, O_NOCTTY, O_TRUNC, O_APPEND, O_NONBLOCK = (0o100 << bit for bit in range(6))
O_ASYNC, O_DIRECTORY, O_NOFOLLOW, O_DIRECT = (0o20000 << bit for bit in range(4))
O_NOATIME, O_CLOEXEC, O_PATH, O_TMPFILE = 0o1000000, 0o2000000, 0o10000000, 0o20000000

_ONLY_FOR_OPENING = O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC
_STREAMS = {"/dev/stdin": STDIN, "/dev/stdout": STDOUT, "/dev/stderr": STDERR}
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/([0-9]{1,4})")


@dataclass(eq=False)
class OpenFile:
    node: Node
    flags: int = O_RDONLY
    path: str = ""  # as the guest spelt it, from the root
    position: int = 0
    address: int | None = None  # of the buffer that it is a copy of
    listing: list[str] = field(default_factory=list)  # a folder's names, when it was first read
    lock: int = 0  # from `flock`

    @staticmethod
    def pipe(data: bytes | bytearray | None, flags: int = O_RDONLY) -> "OpenFile":
        """With no data, it is the host's standard input."""
        return OpenFile(Node(stat.S_IFIFO, 0o600, data=data), flags)

    @property
    def reads(self) -> bool:
        return self.flags & O_ACCMODE in (O_RDONLY, O_RDWR)

    @property
    def writes(self) -> bool:
        return self.flags & O_ACCMODE in (O_WRONLY, O_RDWR)

    @property
    def is_stream(self) -> bool:
        return self.node.kind == stat.S_IFIFO

    @property
    def is_regular(self) -> bool:
        return self.node.kind == stat.S_IFREG


class Files:
    def __init__(self, host: Host, tree: Tree) -> None:
        self._host, self.tree = host, tree
        self._console, self._console_bytes = (bytearray(), bytearray()), 0
        # Always pipes, so that a C library buffers them alike wherever they lead.
        streams = [OpenFile.pipe(None), *(OpenFile.pipe(each, O_WRONLY) for each in self._console)]
        self.opened = dict(enumerate(streams))
        self.closed_on_exec: set[int] = set()
        self.most_open, self.umask = MAX_OPEN_FILES, 0o022
        self.moved_to: OpenFile | None = None

    @property
    def printed(self) -> tuple[bytes, bytes]:
        return bytes(self._console[0]), bytes(self._console[1])

    @property
    def current_folder(self) -> OpenFile:
        return self.moved_to or OpenFile(self.tree.start, path=START)

    def __getitem__(self, number: int) -> OpenFile:
        require(number in self.opened, errno.EBADF)
        return self.opened[number]

    def add(self, file: OpenFile, flags: int = 0, least: int = 0) -> int:
        free = filterfalse(self.opened.__contains__, range(least, self.most_open))
        if (number := next(free, None)) is None:
            raise FailedError(errno.EMFILE)
        return self.place(file, number, flags)

    def place(self, file: OpenFile, number: int, flags: int) -> int:
        self.opened[number] = file
        (self.closed_on_exec.add if flags & O_CLOEXEC else self.closed_on_exec.discard)(number)
        return number

    def close(self, number: int) -> None:
        require(self.opened.pop(number, None), errno.EBADF)

    def find(
        self, path: str, at: OpenFile | None = None, *, follows: bool = True, needs: bool = True
    ) -> Place:
        """From the folder `at`. Unless it `needs` one, the place may have no node."""
        folder = (at or self.current_folder).node
        try:
            if named := self._named_descriptor(path):
                return Place(path, folder, ".", named.node)
            place = self.tree.find(path, folder, follows=follows)
            require(place.node or not needs, errno.ENOENT)
        except FailedError as error:
            if error.number == errno.ENOENT:
                self._host.note_path(
                    f"The guest did not find '{path}'. It sees only the files that --read names."
                )
            raise
        return place

    def existing(self, path: str, at: OpenFile | None = None, *, follows: bool = True) -> Node:
        node = self.find(path, at, follows=follows).node
        assert node
        return node

    def _named_descriptor(self, path: str) -> OpenFile | None:
        match = _DESCRIPTOR.fullmatch(path)
        if (number := int(match[1]) if match else _STREAMS.get(path)) is None:
            return None
        require(number in self.opened, errno.ENOENT)
        return self.opened[number]

    def open(self, path: str, flags: int, mode: int = 0o666, at: OpenFile | None = None) -> int:
        return self.add(self.unnumbered(path, flags, mode, at), flags)

    def unnumbered(self, path: str, flags: int, mode: int, at: OpenFile | None) -> OpenFile:
        if (named := self._named_descriptor(path)) and named.is_stream:
            return named
        creates, changes = flags & O_CREAT, flags & (O_ACCMODE | O_TRUNC)
        is_new = creates and flags & O_EXCL
        place = self.find(path, at, follows=not (is_new or flags & O_NOFOLLOW), needs=not creates)
        node, made = place.node, Node(stat.S_IFREG, mode & ~self.umask & 0o7777)
        require(not (node and is_new), errno.EEXIST)
        if node is None:
            require(not path.endswith("/"), errno.EISDIR)
            node = self.tree.put(place, made)
        require(node.is_folder or not flags & O_DIRECTORY, errno.ENOTDIR)
        require(not node.target, errno.ELOOP)
        if flags & O_TMPFILE:
            require(flags & O_DIRECTORY and flags & O_ACCMODE, errno.EINVAL)
            node = made
        require(not (node.is_folder and (changes or creates)), errno.EISDIR)
        if not (node.kind == stat.S_IFREG or node.is_folder or node.device):
            raise StopError(f"it opens '{path}', which is not a regular file or a folder")
        if node.kind == stat.S_IFREG:
            self.tree.resize(node, 0) if flags & O_TRUNC else self.tree.content(node)
        whole = posixpath.normpath(posixpath.join((at or self.current_folder).path, path))
        return OpenFile(node, flags & ~_ONLY_FOR_OPENING, whole)

    def remove(self, path: str, at: OpenFile | None = None, *, is_folder: bool = False) -> None:
        _, _, name, node = self.find(path, at, follows=False, needs=False)
        if node is None:
            raise FailedError(errno.ENOENT)
        require(not is_folder or name != ".", errno.EINVAL)
        self._check_removal(node, is_folder)
        self.tree.remove(node)

    def _check_removal(self, node: Node, is_folder: bool) -> None:
        require(node.is_folder == is_folder, errno.ENOTDIR if is_folder else errno.EISDIR)
        require(not (is_folder and self.tree.names(node)), errno.ENOTEMPTY)

    def rename(self, old: Place, new: Place) -> None:
        assert old.node
        require({old.name, new.name}.isdisjoint((".", "..")), errno.EBUSY)
        if new.node is old.node:
            return
        above: Node | None = new.folder
        while above:
            require(above is not old.node, errno.EINVAL)
            above = above.parent
        if new.node:
            self._check_removal(new.node, old.node.is_folder)
        self.tree.remove(old.node)
        self.tree.put(new, old.node)

    def content(self, file: OpenFile, start: int, size: int) -> bytes:
        require(file.reads, errno.EBADF)
        require(not file.node.is_folder, errno.EISDIR)
        if file.node.device == ZERO:
            return bytes(size)
        if file.node.data is None:
            return self._host.piped(start, size, self._console)
        return bytes(file.node.data[start : start + size])

    def store(self, file: OpenFile, start: int, data: bytes) -> None:
        require(file.writes, errno.EBADF)
        if file.is_regular and data:
            size = max(self.tree.size(file.node), start + len(data))
            self.tree.resize(file.node, size)[start : start + len(data)] = data
        elif file.is_stream and self._host.keeps_output:
            self._console_bytes += max(len(data), LEAST_WRITE_BYTES)
            if self._console_bytes > MAX_OUTPUT_BYTES:
                raise StopError(
                    f"its output passes the limit of {format_size(MAX_OUTPUT_BYTES)}. Each write "
                    f"counts as at least {LEAST_WRITE_BYTES} bytes."
                )
            assert isinstance(file.node.data, bytearray)
            file.node.data += data

    def seek(self, number: int, offset: int, whence: int) -> int:
        require(not (file := self[number]).is_stream, errno.ESPIPE)
        require(whence <= os.SEEK_END, errno.EINVAL)
        position = (0, file.position, self.tree.size(file.node))[whence] + offset
        require(position >= 0, errno.EINVAL)
        file.position = 0 if file.node.device else position
        return file.position
