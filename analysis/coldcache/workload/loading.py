"""A workload's program, built or read, with its stubs in place."""

from collections.abc import Iterator
from dataclasses import replace

from coldcache.errors import InputError
from coldcache.program.build import DEFAULT_BASE, build_elf
from coldcache.program.compiler import DEFAULT_COMPILER, Compiler
from coldcache.program.elf import read_image
from coldcache.program.image import Image, digest_of
from coldcache.program.stubs import with_stubs
from coldcache.support.scope import once
from coldcache.workload.spec import Workload


def load_image(
    workload: Workload,
    compiler: Compiler = DEFAULT_COMPILER,
    isa: str = "armv4",
    starts_itself: bool = False,
) -> Image:
    """The workload's image, for a machine with that ISA, as its files were when the scope began."""
    recipe = (workload, compiler, isa, starts_itself)
    return once(recipe, lambda: _load(*recipe))


def _load(workload: Workload, compiler: Compiler, isa: str, starts_itself: bool) -> Image:
    if workload.elf is None:
        given = (workload.sources, compiler, workload.cflags, workload.path.parent, isa)
        image = build_elf(*given, DEFAULT_BASE, workload.reference, bool(workload.heap))
    elif compiler == DEFAULT_COMPILER:
        image = read_image(workload.elf, starts_itself=starts_itself)
    else:
        raise InputError(
            f"{workload.reference} names an ELF that is already linked, so --cc and --cflags "
            "cannot change it. Leave them out."
        )
    if not workload.stubs:
        return image
    segments = with_stubs(image.segments, image.symbols, workload.stubs)
    return replace(image, segments=segments, digest=digest_of(segments))


def start_up_notes(workload: Workload, image: Image) -> Iterator[str]:
    """How the code differs from the program as its operating system would run it."""
    called = {image.symbols.code_address(call.function) & ~1 for call in workload.init}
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
