"""A workload's code and data, ready to be put into guest memory."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from coldcache.errors import InputError
from coldcache.support.units import format_size
from coldcache.workload.build import DEFAULT_BASE, build_elf
from coldcache.workload.compiler import Compiler
from coldcache.workload.elf import read_program
from coldcache.workload.segment import Segment
from coldcache.workload.spec import Workload
from coldcache.workload.symbols import SymbolTable

MAX_ELF_BYTES = 512 << 20

_DEFAULT_COMPILER = Compiler()


@dataclass(frozen=True)
class Image:
    path: Path
    digest: str  # Of what is loaded, so the same on any machine.
    compiler_version: str
    segments: tuple[Segment, ...]  # Relocated, in address order.
    symbols: SymbolTable
    bias: int = 0  # A guest address less the address in the file.
    content: bytes = field(default=b"", repr=False)  # The file as it was when loaded.

    def read(self, address: int, size: int) -> bytes:
        """Initial memory from `address`: fewer than `size` bytes where its segment ends first."""
        for segment in self.segments:
            if segment.address <= address < segment.end:
                offset, size = address - segment.address, min(size, segment.end - address)
                return segment.data[offset : offset + size].ljust(size, b"\0")
        return b""


def load_image(workload: Workload, compiler: Compiler = _DEFAULT_COMPILER) -> Image:
    """The workload's image as its files are now, compiled if the cache does not have it."""
    if workload.elf is None:
        return _build(workload.sources, compiler, workload.cflags, DEFAULT_BASE, workload.reference)
    if compiler != _DEFAULT_COMPILER:
        raise InputError(
            f"{workload.reference} names an ELF that is already linked, so --cc and --cflags "
            "cannot change it. Leave them out."
        )
    return read_image(workload.elf)


def build_image(
    sources: Sequence[Path],
    compiler: Compiler = _DEFAULT_COMPILER,
    cflags: Sequence[str] = (),
    *,
    base: int = DEFAULT_BASE,
) -> Image:
    """Freestanding sources, linked at `base`."""
    return _build(sources, compiler, cflags, base, ", ".join(Path(s).name for s in sources))


def _build(
    sources: Sequence[Path], compiler: Compiler, cflags: Sequence[str], base: int, origin: str
) -> Image:
    product = build_elf(sources, compiler, cflags, base)
    image = _parse(product.path, product.path.read_bytes(), origin)
    return replace(image, compiler_version=product.compiler_version)


def read_image(path: Path) -> Image:
    """A linked ELF."""
    try:
        if path.stat().st_size > MAX_ELF_BYTES:
            raise InputError(f"{path} is over the limit of {format_size(MAX_ELF_BYTES)} for ELFs.")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Name an ELF file.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return _parse(path, content, str(path))


@lru_cache(maxsize=64)
def _parse(path: Path, content: bytes, origin: str) -> Image:
    program = read_program(content, origin)
    digest = hashlib.sha256()
    for segment in program.segments:
        access = (segment.writable, segment.executable)
        digest.update(
            struct.pack("<III??", segment.address, segment.size, len(segment.data), *access)
        )
        digest.update(segment.data)
    return Image(
        path=path,
        digest=digest.hexdigest(),
        compiler_version=program.compiler_version,
        segments=program.segments,
        symbols=SymbolTable(program.symbols, origin),
        bias=program.bias,
        content=content,
    )
