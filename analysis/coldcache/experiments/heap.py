"""Where a workload's heap lies."""

from typing import NamedTuple

from coldcache.errors import InputError
from coldcache.machine.model import Machine
from coldcache.program.image import Image
from coldcache.program.segment import PAGE_BYTES, Segment, round_up
from coldcache.program.symbols import Symbol
from coldcache.support.units import format_size

PROGRAM_HEAP_BYTES = 256 << 20
CHIP_HEAP_BYTES = 4 << 20

_GAP = 16 << 20  # unmapped, so that running past the end faults
_TOP = 0xF000_0000


class Heap(NamedTuple):
    """A C library grows the first from the program's end, and gets the second from mmap."""

    grown: Symbol
    mapped: Symbol
    limit: int  # of each, as it was asked for

    @property
    def start(self) -> int:
        return round_up(self.grown.address, PAGE_BYTES)

    @property
    def exhausted(self) -> str:
        return (
            f"the heap is exhausted, at its limit of {format_size(self.limit)}. Raise that with "
            "--heap, or with `heap` in a workload file."
        )

    @property
    def segments(self) -> list[Segment]:
        parts = (self.grown, self.mapped)
        return [Segment(part.address, part.size, b"", True, False) for part in parts if part.size]


def place_heap(image: Image, size: int, machine: Machine) -> Heap:
    """Newlib's `sbrk` asks no one, and takes what follows the program's last variable."""
    last = [segment for segment in image.segments if segment.address < _TOP][-1:]
    start = round_up(last[0].end, PAGE_BYTES) if last else _TOP
    first = last[0].end if last and last[0].writable else start
    if machine.flash.size and not (last and last[0].writable):
        first = start = machine.map.all_ram[0].address
    if machine.flash.size and size > CHIP_HEAP_BYTES:
        raise InputError(f"A heap on {machine.name} has a limit of {format_size(CHIP_HEAP_BYTES)}.")
    end = start + round_up(size, PAGE_BYTES)
    if 2 * end - start + _GAP > _TOP:
        raise InputError("The program leaves no room above it for its heap. Link it lower.")
    mapped = 0 if image.is_from_sources else end - start
    return Heap(
        Symbol("heap", first, end - first, False),
        Symbol("heap (mmap)", end + _GAP, mapped, False),
        size,
    )
