"""The file system that a guest sees: what was granted of the host's, under its own changes."""

import errno
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from coldcache.engines.builtin.kernel.errors import FailedError, StopError, require
from coldcache.engines.builtin.kernel.host import Host, check_size

# What a guest calls the folder that it starts in, and the three above it. The host's own names
# would show in its output, and their lengths in its cycles.
START = "/~3/~2/~1/~0"
NULL, ZERO, RANDOM, URANDOM = 3, 5, 8, 9  # Linux's minor numbers

_DEVICES = {"/dev/null": NULL, "/dev/zero": ZERO, "/dev/random": RANDOM, "/dev/urandom": URANDOM}
_FOLDERS = ("/dev", "/proc", "/proc/self")
_MODES = {stat.S_IFDIR: 0o755, stat.S_IFLNK: 0o777, stat.S_IFCHR: 0o666}
_MOST_LINKS = 40
_LONGEST_NAME = 255
_NODE_BYTES = 64  # what each new name counts as, besides its own


@dataclass(eq=False)
class Node:
    """A file, folder, link, device or pipe."""

    kind: int  # as in `stat`
    mode: int = 0o644
    source: Path | None = None  # on the host, unless the guest made it
    data: bytes | bytearray | None = b""  # None until it is read from the host
    target: str = ""  # of a link
    device: int = 0
    name: str = ""
    parent: "Node | None" = None  # None for the root, and for what was removed
    children: dict[str, "Node | None"] = field(default_factory=dict)  # None: it was removed
    is_hidden: bool = False  # a path may lead through it, but not end at it
    number: int = 0  # given when it is first asked for, so that it says nothing of the host
    views: dict[int, list[int]] = field(default_factory=dict)  # each shared page's addresses

    @property
    def is_folder(self) -> bool:
        return self.kind == stat.S_IFDIR


class Place(NamedTuple):
    """Where a path leads."""

    path: str
    folder: Node
    name: str
    node: Node | None


class Tree:
    def __init__(self, host: Host, own: Mapping[str, bytes | str]) -> None:
        """`own` has the kernel's files, and its links, by their paths."""
        self._host, self._own = host, own
        self._root = Node(stat.S_IFDIR, 0o755, Path("/"))
        self._start: Node | None = None
        self._numbered = self._written_bytes = 0

    @property
    def start(self) -> Node:
        if self._start is None:
            self._start = self.find(str(self._host.folder), self._root).node or self._root
        return self._start

    def find(self, path: str, folder: Node, *, follows: bool = True) -> Place:
        """One name at a time, as Linux does: `..` after a link leaves the link's target."""
        node, left = self._origin(path, folder)
        name, links, wants_folder = ".", 0, path.endswith("/")
        while left:
            require(node.is_folder, errno.ENOTDIR)
            folder, name = node, left.pop()
            child = self.child(folder, name)
            if child and child.target and (left or follows or wants_folder or child.is_hidden):
                links += 1
                require(links <= _MOST_LINKS, errno.ENOENT if child.is_hidden else errno.ELOOP)
                node, more = self._origin(child.target, folder)
                left += more
            elif child:
                node = child
            elif left and folder.source and not self.knows(folder) and name not in folder.children:
                # Whether it is there is none of the guest's business, so it is taken to be.
                source = folder.source / name
                node = Node(stat.S_IFDIR, 0o755, source, name=name, parent=folder, is_hidden=True)
            else:
                require(not left, errno.ENOENT)
                return Place(path, folder, name, None)
        require(not node.is_hidden, errno.ENOENT)
        require(node.is_folder or not wants_folder, errno.ENOTDIR)
        return Place(path, folder, name, node)

    def _origin(self, path: str, folder: Node) -> tuple[Node, list[str]]:
        """The folder to start from, and the names to follow, the last first."""
        names, start = [name for name in path.split("/") if name], START.split("/")[1:]
        if not path.startswith("/"):
            return folder, names[::-1]
        if common := max(
            count for count in range(len(start) + 1) if names[:count] == start[:count]
        ):
            return self.start, names[common:][::-1] + [".."] * (len(start) - common)
        return self._root, names[::-1]

    def child(self, folder: Node, name: str) -> Node | None:
        if name in (".", ".."):
            return (name == ".." and folder.parent) or folder
        require(len(os.fsencode(name)) <= _LONGEST_NAME, errno.ENAMETOOLONG)
        if name in folder.children or not folder.source:
            return folder.children.get(name)
        if node := self._first_seen(folder.source / name):
            node.mode = _MODES.get(node.kind, node.mode)
            node.name, node.parent, folder.children[name] = name, folder, node
        return node

    def _first_seen(self, path: Path) -> Node | None:
        if str(path) in _DEVICES:
            return Node(stat.S_IFCHR, device=_DEVICES[str(path)])
        if isinstance(own := self._own.get(str(path)), str):
            return Node(stat.S_IFLNK, target=own)
        if own is not None:
            return Node(stat.S_IFREG, 0o444, data=own)
        if str(path) in _FOLDERS:
            return Node(stat.S_IFDIR, source=path)
        if entry := self._host.entry(path):
            return Node(entry.kind, source=path, data=None, target=entry.target)
        if target := self._host.link(path):
            return Node(stat.S_IFLNK, target=target, is_hidden=True)
        return Node(stat.S_IFDIR, source=path) if str(path) == "/tmp" else None

    def knows(self, folder: Node) -> bool:
        """Whether the guest may see all that is in it."""
        return folder.source is None or self._host.grants(folder.source)

    def names(self, folder: Node) -> list[str]:
        if not self.knows(folder):
            raise StopError("it needs to list a folder that it may not read. Name it with --read.")
        names = {*folder.children, *(self._host.names(folder.source) if folder.source else ())}
        return sorted(name for name in names if self.child(folder, name))

    def number(self, node: Node) -> int:
        if not node.number:
            node.number = self._numbered = self._numbered + 1
        return node.number

    def put(self, place: Place, node: Node) -> Node:
        """In place of whatever is there."""
        folder, source = place.folder, place.folder.source or Path()
        require(folder.parent or folder is self._root, errno.ENOENT)
        if source.parts[1:2] in (("dev",), ("proc",), ("sys",)) and source.parts[2:3] != ("shm",):
            raise StopError(f"it writes to '{place.path}', which is not modelled")
        if folder.is_hidden:
            self._host.note_path(
                f"The guest made '{place.path}' in a folder that --read does not show it, and that "
                "was taken to exist."
            )
        self.count_written(len(place.name) + _NODE_BYTES)
        if place.node:
            place.node.parent = None
        node.name, node.parent = place.name, folder
        shown = node
        while shown.parent and (shown is node or shown.is_hidden):
            shown.parent.children[shown.name], shown.is_hidden = shown, False
            shown = shown.parent
        return node

    def remove(self, node: Node) -> None:
        if node.parent is None:
            raise FailedError(errno.EBUSY)
        self.count_written(0)
        node.parent.children[node.name], node.parent = None, None

    def size(self, node: Node) -> int:
        if node.kind != stat.S_IFREG:
            return len(os.fsencode(node.target))
        if node.data is None and node.source and (entry := self._host.entry(node.source)):
            return entry.size
        return len(self.content(node))

    def content(self, node: Node) -> bytes | bytearray:
        if node.data is None:
            assert node.source
            node.data = self._host.content(node.source)
        return node.data

    def resize(self, node: Node, size: int) -> bytearray:
        """Its content, which from now on is the guest's own."""
        if not isinstance(node.data, bytearray):
            node.data = bytearray(self.content(node)[:size] if size else b"")
            self.count_written(len(node.data))
        self.count_written(size - len(node.data))
        node.data[size:] = bytes(max(0, size - len(node.data)))
        return node.data

    def count_written(self, size: int) -> None:
        self._host.notes.add(
            "The guest's own files were kept in memory: nothing was written to this machine."
        )
        self._written_bytes += size
        check_size(self._written_bytes)
