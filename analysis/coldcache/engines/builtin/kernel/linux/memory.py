"""System calls that give a process memory, within its heap."""

import errno
from enum import IntEnum

from coldcache.engines.builtin.kernel.errors import (
    StopError,
    UnsupportedError,
    require,
)
from coldcache.engines.builtin.kernel.files import OpenFile
from coldcache.engines.builtin.kernel.linux.handlers import check_flags, serves
from coldcache.engines.builtin.kernel.pages import Origin, View, pages_of
from coldcache.engines.builtin.kernel.process import Request
from coldcache.engines.builtin.kernel.tree import ZERO
from coldcache.experiments.heap import Heap
from coldcache.program.segment import PAGE_BYTES, round_up

# glibc asks for 128 KiB more than it needs. It gets them, but faults if it uses them.
_SPARE_BYTES = 256 << 10
_PROT_WRITE, _PROT_ALL = 2, 7
_MAP_SHARED, _MAP_TYPE, _MAP_FIXED, _MAP_ANONYMOUS, _MAP_FIXED_NOREPLACE = 1, 3, 16, 32, 0x10_0000
_MAP_HINTS = 0x3_F800  # DENYWRITE, EXECUTABLE, LOCKED, NORESERVE, POPULATE, NONBLOCK and STACK
_MREMAP_MAYMOVE = 1
_MADV_DONTNEED = 4
# About paging, forks and core dumps, of which there are none. MADV_FREE may keep the bytes.
_MADV_HINTS = {0, 1, 2, 3, 8, *range(10, 24)}
_MS_ASYNC, _MS_SYNC, _MS_ALL = 1, 4, 7


class _Kind(IntEnum):
    FREE = 0
    ANONYMOUS = 1
    SHARED = 2
    FILE = 3  # private, and as in the file
    CHANGED_FILE = 4  # private, and writable at some time


_MADE_WRITABLE = bytes.maketrans(bytes([_Kind.FILE]), bytes([_Kind.CHANGED_FILE]))


def _heap(request: Request) -> Heap:
    if request.guest.heap is None:
        raise StopError('it asks for memory. Add heap = "1 MiB" to the workload file.')
    return request.guest.heap


@serves("brk")
def _brk(request: Request, address: int) -> int:
    process, heap = request.process, _heap(request)
    if address > heap.grown.end + _SPARE_BYTES:
        raise StopError(heap.exhausted)
    if address >= heap.start:
        used_before = min(address, process.highest_break) - process.program_break
        request.trap.zero(process.program_break, max(used_before, 0))
        process.program_break = address
        process.highest_break = max(process.highest_break, address)
    return process.program_break


def _slots(request: Request, start: int, size: int) -> slice:
    """Those of `Process.mapped` that are in this range, which it grows to hold."""
    if request.guest.heap is None:
        return slice(0, 0)
    area, mapped = request.guest.heap.mapped, request.process.mapped
    ends = (start - area.address, round_up(start + size, PAGE_BYTES) - area.address)
    first, last = (min(max(end, 0), area.size) // PAGE_BYTES for end in ends)
    mapped += bytes(max(0, last - len(mapped)) if first < last else 0)
    return slice(first, last)


def _kinds(request: Request, start: int, size: int) -> set[int]:
    slots, mapped = _slots(request, start, size), request.process.mapped
    return {kind for kind in _Kind if mapped.find(kind, slots.start, slots.stop) >= 0}


def _mark(request: Request, start: int, size: int, kind: int) -> None:
    slots = _slots(request, start, size)
    request.process.mapped[slots] = bytes([kind]) * (slots.stop - slots.start)


def _is_mapped(request: Request, start: int, size: int) -> bool:
    reached = start
    for each in sorted(request.guest.segments, key=lambda each: each.address):
        if each.address - each.address % PAGE_BYTES <= reached:
            reached = max(reached, round_up(each.end, PAGE_BYTES))
    return reached >= start + size and _Kind.FREE not in _kinds(request, start, size)


def _is_free(request: Request, start: int, size: int) -> bool:
    area = _heap(request).mapped
    return area.address <= start <= area.end - size and _kinds(request, start, size) == {_Kind.FREE}


def _lowest_gap(request: Request, size: int) -> int:
    heap, mapped = _heap(request), request.process.mapped
    first = mapped.find(_Kind.FREE)
    if first >= 0 and size <= heap.mapped.size:
        first = mapped.find(bytes(size // PAGE_BYTES), first)
    if first < 0:
        first = len(mapped.rstrip(b"\0"))
    if first * PAGE_BYTES + size > heap.mapped.size:
        raise StopError(heap.exhausted)
    return heap.mapped.address + first * PAGE_BYTES


def _place(request: Request, at: int, size: int, flags: int) -> int:
    heap = _heap(request)
    if not flags & (_MAP_FIXED | _MAP_FIXED_NOREPLACE):
        at -= at % PAGE_BYTES
        return at if _is_free(request, at, size) else _lowest_gap(request, size)
    require(at % PAGE_BYTES == 0, errno.EINVAL)
    is_in_area = heap.mapped.address <= at <= heap.mapped.end - size
    if not is_in_area and not (
        heap.start <= at <= heap.grown.end - size and flags & _MAP_ANONYMOUS
    ):
        raise StopError(f"it maps memory at {at:#x}, outside its heap")
    require(not flags & _MAP_FIXED_NOREPLACE or _is_free(request, at, size), errno.EEXIST)
    return at


def _mapped_file(request: Request, is_shared_write: bool) -> OpenFile | None:
    file = request.files[request.argument(4)]
    require(file.reads and (file.writes or not is_shared_write), errno.EACCES)
    require(file.is_regular or file.node.device == ZERO, errno.ENODEV)
    return file if file.is_regular else None


@serves("mmap2")
def _mmap(request: Request, at: int, size: int, protection: int, flags: int) -> int:
    check_flags(flags, _MAP_TYPE | _MAP_FIXED | _MAP_ANONYMOUS | _MAP_FIXED_NOREPLACE | _MAP_HINTS)
    check_flags(protection, _PROT_ALL)
    pages, trap, size = request.process.pages, request.trap, round_up(size, PAGE_BYTES)
    is_shared, is_writable = bool(flags & _MAP_SHARED), bool(protection & _PROT_WRITE)
    file = None if flags & _MAP_ANONYMOUS else _mapped_file(request, is_shared and is_writable)
    require(size and flags & _MAP_TYPE, errno.EINVAL)
    start = _place(request, at, size, flags)
    pages.release(trap, start, size)
    trap.zero(start, size)
    private = _Kind.FILE if file else _Kind.ANONYMOUS
    _mark(request, start, size, _Kind.SHARED if is_shared else private)
    if file:
        offset = request.argument(5) * PAGE_BYTES
        trap.write(start, request.content(file, offset, size), Origin.FILE)
        for page in pages_of(start, size) if is_shared else ():
            pages.share(page, View(file.node, offset + page - start, file.writes))
    _protect(request, start, size, is_writable)
    return start


def _protect(request: Request, start: int, size: int, is_writable: bool) -> None:
    request.process.pages.protect(request.trap, start, size, is_writable)
    if is_writable:
        mapped, slots = request.process.mapped, _slots(request, start, size)
        mapped[slots] = mapped[slots].translate(_MADE_WRITABLE)


@serves("munmap")
def _munmap(request: Request, start: int, size: int) -> None:
    require(size and start % PAGE_BYTES == 0 and start + size <= 1 << 32, errno.EINVAL)
    request.process.pages.release(request.trap, start, size)
    _mark(request, start, size, _Kind.FREE)


@serves("mremap")
def _mremap(request: Request, start: int, old: int, new: int, flags: int) -> int:
    check_flags(flags, _MREMAP_MAYMOVE)
    old, new, trap = round_up(old, PAGE_BYTES), round_up(new, PAGE_BYTES), request.trap
    require(old and new and start % PAGE_BYTES == 0, errno.EINVAL)
    require(_is_mapped(request, start, old), errno.EFAULT)
    if new <= old:
        if new < old:
            _munmap(request, start + new, old - new)
        return start
    stays = _is_free(request, start + old, new - old)
    require(stays or flags, errno.ENOMEM)  # musl finds the size of its stack by this
    if _kinds(request, start, old) != {_Kind.ANONYMOUS} or start in request.process.pages.digests:
        raise UnsupportedError("memory that is not private, anonymous and writable")
    target = start if stays else _lowest_gap(request, new)
    _mark(request, target + old, new - old, _Kind.ANONYMOUS)
    trap.zero(target + old, new - old)
    if not stays:
        _mark(request, target, old, _Kind.ANONYMOUS)
        trap.write(target, trap.peek(start, old), Origin.MEMORY, start)
        _munmap(request, start, old)
    return target


def _check_range(request: Request, start: int, size: int) -> None:
    require(start % PAGE_BYTES == 0, errno.EINVAL)
    require(_is_mapped(request, start, size), errno.ENOMEM)


@serves("mprotect")
def _mprotect(request: Request, start: int, size: int, protection: int) -> None:
    check_flags(protection, _PROT_ALL)
    _check_range(request, start, size)
    _protect(request, start, size, bool(protection & _PROT_WRITE))


@serves("madvise")
def _madvise(request: Request, start: int, size: int, advice: int) -> None:
    if advice != _MADV_DONTNEED and advice not in _MADV_HINTS:
        raise UnsupportedError(f"the advice {advice}")
    _check_range(request, start, size)
    if advice == _MADV_DONTNEED and size:
        _discard(request, start, round_up(size, PAGE_BYTES))


def _discard(request: Request, start: int, size: int) -> None:
    """Private anonymous pages become zero. Shared ones, and a file's unchanged ones, stay."""
    heap, pages, kinds = _heap(request), request.process.pages, _kinds(request, start, size)
    if kinds == {_Kind.ANONYMOUS} or heap.start <= start <= heap.grown.end - size:
        protected = [page for page in pages_of(start, size) if page in pages.digests]
        pages.unprotect(request.trap, start, size)
        request.trap.zero(start, size)
        for page in protected:
            pages.protect(request.trap, page, 1, False)
    elif not kinds or not kinds <= {_Kind.SHARED, _Kind.FILE}:
        raise UnsupportedError("MADV_DONTNEED on a private copy of a file, or outside the heap")


@serves("msync")
def _msync(request: Request, start: int, size: int, flags: int) -> None:
    """A file is brought up to date whenever it is read."""
    require(flags <= _MS_ALL and ~flags & (_MS_ASYNC | _MS_SYNC), errno.EINVAL)
    _check_range(request, start, size)


@serves("mlock", "munlock")
def _mlock(request: Request, start: int, size: int) -> None:
    require(_is_mapped(request, start, size), errno.ENOMEM)


@serves("mlock2")
def _mlock2(request: Request, start: int, size: int, flags: int) -> None:
    require(flags <= 1, errno.EINVAL)  # MLOCK_ONFAULT
    _mlock(request, start, size)


@serves("mlockall")
def _mlockall(request: Request, flags: int) -> None:
    require(flags <= 7 and flags & 3, errno.EINVAL)  # MCL_CURRENT or MCL_FUTURE


@serves("cacheflush")
def _cacheflush(request: Request, start: int, end: int, flags: int) -> None:
    """Stores reach the code at once here, so only the time could differ."""
    require(start <= end and not flags, errno.EINVAL)
    request.host.notes.add(
        "The guest called `cacheflush`, which leaves the caches as they are here."
    )
