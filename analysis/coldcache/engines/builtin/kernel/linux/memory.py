"""System calls that give a process memory."""

from coldcache.engines.builtin.kernel.linux.handlers import serves
from coldcache.engines.builtin.kernel.memory import map_pages, set_break, unmap_pages
from coldcache.engines.builtin.kernel.process import Origin, Request
from coldcache.program.segment import PAGE_BYTES

_MAP_FIXED, _MAP_ANONYMOUS = 0x10, 0x20

serves("brk")(set_break)
serves("munmap")(unmap_pages)


@serves("mmap2")
def _mmap(request: Request, at: int, size: int, _: int, flags: int, file: int, page: int) -> int:
    data = b"" if flags & _MAP_ANONYMOUS else request.files[file].data or b""
    start = map_pages(request, size, at if flags & _MAP_FIXED else None)
    request.trap.write(start, bytes(data[page * PAGE_BYTES :][:size]), Origin.FILE)
    return start
