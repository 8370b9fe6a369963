"""A program's code and data, ready to be put into guest memory."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from coldcache.errors import InputError
from coldcache.program.build import DEFAULT_BASE, Product, build_elf
from coldcache.program.compiler import DEFAULT_COMPILER, Compiler
from coldcache.program.elf import read_program
from coldcache.program.segment import Segment, read_memory
from coldcache.program.symbols import Symbol, SymbolTable
from coldcache.support.files import note_input
from coldcache.support.scope import once
from coldcache.support.units import format_size

MAX_ELF_BYTES = 512 << 20

# GCC adds these to every program, to set up exception handling.
_TOOLCHAIN_CONSTRUCTORS = ("frame_dummy", "register_fini")


@dataclass(frozen=True)
class Image:
    digest: str  # Of what is loaded, so the same on any machine.
    compiler_version: str
    segments: tuple[Segment, ...]  # Relocated, in address order.
    symbols: SymbolTable = field(hash=False)
    bias: int = 0  # A guest address less the address in the file.
    thread_pointer: int | None = None
    constructors: tuple[Symbol, ...] = ()  # What start-up code would call, and we do not.
    content: bytes = field(default=b"", repr=False)  # The file as it was when loaded.
    unset_data: str | None = None  # Why variables lack their first values, if they do.
    is_from_sources: bool = False

    def read(self, address: int, size: int) -> bytes:
        return read_memory(self.segments, address, size)


def build_image(
    sources: Sequence[Path],
    compiler: Compiler = DEFAULT_COMPILER,
    cflags: Sequence[str] = (),
    *,
    base: int = DEFAULT_BASE,
) -> Image:
    """Sources that belong to no workload, linked at `base`."""

    def build() -> Image:
        product = build_elf(sources, compiler, cflags, sources[0].parent, "armv4", base)
        return built_image(product, ", ".join(source.name for source in sources))

    return once((*sources, compiler, *cflags, base), build)


def built_image(product: Product, origin: str) -> Image:
    image = _parse(product.content, origin)
    return replace(image, compiler_version=product.compiler_version, is_from_sources=True)


def read_image(path: Path) -> Image:
    """A linked ELF."""
    note_input(path)
    try:
        if path.stat().st_size > MAX_ELF_BYTES:
            raise InputError(f"{path} is over the limit of {format_size(MAX_ELF_BYTES)} for ELFs.")
        if not path.is_file():
            raise InputError(f"{path} is not a regular file. Name an ELF file.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    return _parse(content, str(path))


@lru_cache(maxsize=64)
def _parse(content: bytes, origin: str) -> Image:
    program = read_program(content, origin)
    symbols = SymbolTable(program.symbols, origin)
    constructors = (symbols.at(entry & ~1) for entry in program.constructors)
    return Image(
        digest=digest_of(program.segments),
        compiler_version=program.compiler_version,
        segments=program.segments,
        symbols=symbols,
        bias=program.bias,
        thread_pointer=program.thread_pointer,
        constructors=tuple(s for s in constructors if s and s.name not in _TOOLCHAIN_CONSTRUCTORS),
        content=content,
        unset_data=program.unset_data,
    )


def digest_of(segments: Sequence[Segment]) -> str:
    digest = hashlib.sha256()
    for segment in segments:
        sizes, access = (segment.size, len(segment.data)), (segment.writable, segment.executable)
        digest.update(struct.pack("<III??", segment.address, *sizes, *access))
        digest.update(segment.data)
    return digest.hexdigest()
