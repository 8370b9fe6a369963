"""What the kernel knows of a guest's pages. The engine has only their bytes."""

import errno
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum

from coldcache.engines._native import BadAddressError, Trap
from coldcache.engines.builtin.kernel.errors import StopError, UnsupportedError, require
from coldcache.engines.builtin.kernel.tree import Node, Tree
from coldcache.program.segment import PAGE_BYTES


class Origin(IntEnum):
    """Of the bytes that the kernel writes, as in engine/taint/tracker.hpp."""

    KERNEL = 0
    MEMORY = 1
    FILE = 2
    SECRET_RANDOM = 3
    PUBLIC_RANDOM = 4


def pages_of(start: int, size: int) -> range:
    return range(start - start % PAGE_BYTES, start + size, PAGE_BYTES)


@dataclass
class View:
    """A page of a file that is mapped with MAP_SHARED."""

    node: Node
    offset: int
    may_write: bool  # the file was opened for that
    was_writable: bool = False


@dataclass
class Pages:
    """A shared page is a copy, so it is exchanged with its file when that is read or written.

    The engine cannot protect a page, so one that may not be written is checked afterwards.
    """

    tree: Tree
    views: dict[int, View] = field(default_factory=dict)
    digests: dict[int, int] = field(default_factory=dict)  # of those that this call protected

    def share(self, address: int, view: View) -> None:
        self.views[address] = view
        view.node.views.setdefault(view.offset, []).append(address)

    def protect(self, trap: Trap, start: int, size: int, is_writable: bool) -> None:
        for page in pages_of(start, size) if self.views else ():
            if view := self.views.get(page):
                require(view.may_write or not is_writable, errno.EACCES)
                view.was_writable |= is_writable
                others = view.node.views[view.offset]
                if len(others) > 1 and (is_writable or self.views[others[0]].was_writable):
                    raise UnsupportedError("a second shared mapping of a page that is written")
        self.unprotect(trap, start, size)
        for page in () if is_writable else pages_of(start, size):
            with suppress(BadAddressError):  # a segment's first or last page may not be whole
                self.digests[page] = hash(trap.peek(page, PAGE_BYTES))

    def unprotect(self, trap: Trap, start: int, size: int) -> None:
        for page in pages_of(start, size) if self.digests else ():
            if page in self.digests and self.digests.pop(page) != hash(trap.peek(page, PAGE_BYTES)):
                raise StopError(
                    f"it has stored to the page at {page:#x}, which `mmap` or `mprotect` had made "
                    "read-only. On Linux, that raises SIGSEGV."
                )

    def unprotect_all(self, trap: Trap) -> None:
        for page in list(self.digests):
            self.unprotect(trap, page, 1)

    def release(self, trap: Trap, start: int, size: int) -> None:
        self.unprotect(trap, start, size)
        for page in pages_of(start, size) if self.views else ():
            if view := self.views.get(page):
                self.to_file(trap, view.node, view.offset, PAGE_BYTES)
                view.node.views[view.offset].remove(page)
                del self.views[page]

    def to_file(self, trap: Trap, node: Node, start: int, size: int) -> None:
        if not node.views:
            return
        length = self.tree.size(node)
        for page, offset, part in _shared_parts(node, start, min(start + size, length)):
            if self.views[page].was_writable:
                data = trap.read(page + offset % PAGE_BYTES, part, is_kept=True)
                self.tree.resize(node, length)[offset : offset + part] = data

    def from_file(self, trap: Trap, node: Node, start: int, end: int) -> None:
        for page, offset, part in _shared_parts(node, start, end):
            is_writable = page not in self.digests
            self.unprotect(trap, page, 1)
            data = bytes(self.tree.content(node)[offset : offset + part]).ljust(part, b"\0")
            trap.write(page + offset % PAGE_BYTES, data, Origin.FILE)
            if not is_writable:
                self.protect(trap, page, 1, False)


def _shared_parts(node: Node, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    """Each mapped page of that range of a file: its address, and the range's offset and size."""
    for offset in pages_of(start, end - start) if node.views and start < end else ():
        first, last = max(start, offset), min(end, offset + PAGE_BYTES)
        yield from ((page, first, last - first) for page in node.views.get(offset, ()))
