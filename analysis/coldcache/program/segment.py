"""A run of guest memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

PAGE_BYTES = 4096

Extent = tuple[int, int]  # an address and a size


@dataclass(frozen=True)
class Segment:
    address: int
    size: int
    data: bytes = field(repr=False)  # May be shorter than `size`; the rest is zero,
    writable: bool
    executable: bool
    is_erased: bool = False  # or else ones, as in flash.
    # Its sections that the program never writes, though the linker has made all of it writable.
    read_only: tuple[Extent, ...] = ()

    @property
    def end(self) -> int:
        return self.address + self.size

    @property
    def constants(self) -> tuple[Extent, ...]:
        """Where it holds code or constant data."""
        return self.read_only if self.writable else ((self.address, self.size),)

    def between(self, start: int, end: int) -> "Segment":
        start, end = max(start, self.address), min(end, self.end)
        data = self.data[start - self.address : end - self.address]
        ends = ((max(at, start), min(at + size, end)) for at, size in self.read_only)
        read_only = tuple((low, high - low) for low, high in ends if low < high)
        return replace(self, address=start, size=end - start, data=data, read_only=read_only)


def outside(segment: Segment, holes: Iterable[Extent]) -> list[Segment]:
    """Its parts that lie in none of them."""
    parts, start = [], segment.address
    for address, size in (*sorted(holes), (segment.end, 0)):
        if start < min(address, segment.end):
            parts.append(segment.between(start, address))
        start = max(start, address + size)
    return parts


def joined(extents: Iterable[Extent]) -> list[Extent]:
    """In order, with those that are next to one another made one."""
    runs: list[Extent] = []
    for address, size in sorted(extents):
        if runs and address <= sum(runs[-1]):
            first, so_far = runs.pop()
            runs.append((first, max(so_far, address + size - first)))
        else:
            runs.append((address, size))
    return runs


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def read_memory(segments: Iterable[Segment], address: int, size: int) -> bytes:
    """Memory from `address`: fewer than `size` bytes where its segment ends first."""
    for segment in segments:
        if segment.address <= address < segment.end:
            offset, size = address - segment.address, min(size, segment.end - address)
            rest = b"\xff" if segment.is_erased else b"\0"
            return segment.data[offset : offset + size].ljust(size, rest)
    return b""


def write_memory(segments: Iterable[Segment], address: int, data: bytes) -> tuple[Segment, ...]:
    def write(segment: Segment) -> Segment:
        offset = address - segment.address
        if not 0 <= offset <= segment.size - len(data):
            return segment
        before, after = segment.data[:offset], segment.data[offset + len(data) :]
        return replace(segment, data=before.ljust(offset, b"\0") + data + after)

    return tuple(map(write, segments))
