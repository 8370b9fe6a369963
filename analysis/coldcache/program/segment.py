"""A run of guest memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

PAGE_BYTES = 4096


@dataclass(frozen=True)
class Segment:
    address: int
    size: int
    data: bytes = field(repr=False)  # May be shorter than `size`; the rest is zero.
    writable: bool
    executable: bool

    @property
    def end(self) -> int:
        return self.address + self.size


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def read_memory(segments: Iterable[Segment], address: int, size: int) -> bytes:
    """Memory from `address`: fewer than `size` bytes where its segment ends first."""
    for segment in segments:
        if segment.address <= address < segment.end:
            offset, size = address - segment.address, min(size, segment.end - address)
            return segment.data[offset : offset + size].ljust(size, b"\0")
    return b""


def write_memory(segments: Iterable[Segment], address: int, data: bytes) -> tuple[Segment, ...]:
    def write(segment: Segment) -> Segment:
        offset = address - segment.address
        if not 0 <= offset <= segment.size - len(data):
            return segment
        before, after = segment.data[:offset], segment.data[offset + len(data) :]
        return replace(segment, data=before.ljust(offset, b"\0") + data + after)

    return tuple(map(write, segments))
