"""brk and mmap, within a guest's heap."""

import errno

from coldcache.engines.builtin.kernel.errors import FailedError, StopError
from coldcache.engines.builtin.kernel.process import Request
from coldcache.experiments.heap import Heap
from coldcache.program.segment import PAGE_BYTES, round_up

# glibc asks for 128 KiB more than it needs. It gets them, but faults if it uses them.
_SPARE_BYTES = 256 << 10


def set_break(request: Request, address: int) -> int:
    process, heap = request.process, _heap(request)
    if address > heap.grown.end + _SPARE_BYTES:
        raise StopError(heap.exhausted)
    if address >= heap.start:
        used_before = min(address, process.highest_break) - process.program_break
        request.trap.zero(process.program_break, max(used_before, 0))
        process.program_break = address
        process.highest_break = max(process.highest_break, address)
    return process.program_break


def map_pages(request: Request, size: int, fixed_at: int | None) -> int:
    heap, mappings = _heap(request), request.process.mappings
    if not (size := round_up(size, PAGE_BYTES)):
        raise FailedError(errno.EINVAL)
    if fixed_at is None:
        start = heap.mapped.address
        for taken, end in sorted(mappings.items()):
            if start + size <= taken:
                break
            start = end
        if start + size > heap.mapped.end:
            raise StopError(heap.exhausted)
        mappings[start] = start + size
    elif heap.start <= (start := fixed_at) <= heap.mapped.end - size:
        if start >= heap.mapped.address:
            unmap_pages(request, start, size)
            mappings[start] = start + size
    else:
        raise StopError(f"it maps memory at {fixed_at:#x}, outside its heap")
    request.trap.zero(start, size)
    return start


def unmap_pages(request: Request, address: int, size: int) -> None:
    mappings, stop = request.process.mappings, address + round_up(size, PAGE_BYTES)
    for start, end in [span for span in mappings.items() if span[0] < stop and address < span[1]]:
        del mappings[start]
        mappings.update((a, b) for a, b in ((start, address), (stop, end)) if a < b)


def _heap(request: Request) -> Heap:
    if request.guest.heap is None:
        raise StopError('it asks for memory. Add heap = "1 MiB" to the workload file.')
    return request.guest.heap
