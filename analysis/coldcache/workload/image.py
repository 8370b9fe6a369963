"""A workload's code and data, ready to be put into guest memory."""

import hashlib
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from coldcache.errors import InputError
from coldcache.support.files import note_input
from coldcache.support.scope import once
from coldcache.support.units import format_size
from coldcache.workload.build import DEFAULT_BASE, Product, build_elf
from coldcache.workload.compiler import Compiler
from coldcache.workload.elf import read_program
from coldcache.workload.segment import Segment, read_memory
from coldcache.workload.spec import Workload
from coldcache.workload.stubs import with_stubs
from coldcache.workload.symbols import Symbol, SymbolTable

MAX_ELF_BYTES = 512 << 20

_DEFAULT_COMPILER = Compiler()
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


def load_image(
    workload: Workload, compiler: Compiler = _DEFAULT_COMPILER, isa: str = "armv4"
) -> Image:
    """The workload's image, for a machine with that ISA, as its files were when the scope began."""
    return once((workload, compiler, isa), lambda: _load(workload, compiler, isa))


def _load(workload: Workload, compiler: Compiler, isa: str) -> Image:
    if workload.elf is None:
        folder = workload.path.parent
        product = build_elf(workload.sources, compiler, workload.cflags, folder, isa, DEFAULT_BASE)
        image = _built(product, workload.reference)
    elif compiler == _DEFAULT_COMPILER:
        image = read_image(workload.elf)
    else:
        raise InputError(
            f"{workload.reference} names an ELF that is already linked, so --cc and --cflags "
            "cannot change it. Leave them out."
        )
    if not workload.stubs:
        return image
    segments = with_stubs(image.segments, image.symbols, workload.stubs)
    return replace(image, segments=segments, digest=_digest(segments))


def start_up_notes(workload: Workload, image: Image) -> Iterator[str]:
    """How the code differs from the program as its operating system would run it."""
    called = {image.symbols.resolve(call.function).address for call in workload.init}
    if skipped := [
        image.symbols.spelling(s) for s in image.constructors if s.address not in called
    ]:
        yield (
            f"Start-up code does not run, nor do these constructors: {', '.join(skipped)}. If one "
            f"fills a table or picks the code to run, add it to `init` in {workload.reference}."
        )
    if image.unset_data:
        yield image.unset_data
    if workload.stubs:
        yield f"These functions are stubs that return 0 at once: {', '.join(workload.stubs)}."


def build_image(
    sources: Sequence[Path],
    compiler: Compiler = _DEFAULT_COMPILER,
    cflags: Sequence[str] = (),
    *,
    base: int = DEFAULT_BASE,
) -> Image:
    """Sources that belong to no workload, linked at `base`."""

    def build() -> Image:
        product = build_elf(sources, compiler, cflags, sources[0].parent, "armv4", base)
        return _built(product, ", ".join(source.name for source in sources))

    return once((*sources, compiler, *cflags, base), build)


def _built(product: Product, origin: str) -> Image:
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
        digest=_digest(program.segments),
        compiler_version=program.compiler_version,
        segments=program.segments,
        symbols=symbols,
        bias=program.bias,
        thread_pointer=program.thread_pointer,
        constructors=tuple(s for s in constructors if s and s.name not in _TOOLCHAIN_CONSTRUCTORS),
        content=content,
        unset_data=program.unset_data,
    )


def _digest(segments: Sequence[Segment]) -> str:
    digest = hashlib.sha256()
    for segment in segments:
        sizes, access = (segment.size, len(segment.data)), (segment.writable, segment.executable)
        digest.update(struct.pack("<III??", segment.address, *sizes, *access))
        digest.update(segment.data)
    return digest.hexdigest()
