"""Compiling and linking freestanding sources into an ELF."""

import os
import re
import runpy
from collections.abc import Sequence
from pathlib import Path

from coldcache.errors import BuildError, InputError
from coldcache.workload.build_cache import Product, cached
from coldcache.workload.catalog import BUILTIN_FOLDER
from coldcache.workload.compiler import (
    Compiler,
    library_header_flags,
    run_tool,
    target_flags,
    zig_tool,
)

DEFAULT_BASE = 0x1_0000

_LINKER_SCRIPT = BUILTIN_FOLDER / "link.ld"
_RUNTIME = BUILTIN_FOLDER / "runtime"
_SOURCE_SUFFIXES = (".c", ".S", ".s")
# The flags live in these modules, so a change to either is a change to every product.
_BUILD_RULES = (Path(__file__), Path(__file__).with_name("compiler.py"))


def build_elf(
    sources: Sequence[Path], compiler: Compiler, cflags: Sequence[str], base: int
) -> Product:
    paths = [Path(source).resolve() for source in sources]
    for path in paths:
        if path.suffix not in _SOURCE_SUFFIXES:
            raise InputError(f"{path} is not C or assembly. List only .c, .S and .s files.")
    flags = [*cflags, *compiler.extra_flags()]

    def build(scratch: Path) -> Product:
        generators = _write_tables(paths, scratch)
        version = compiler.version()
        objects, inputs = _compile(paths, compiler, target_flags(version, flags), scratch)
        runtime = _runtime_archive()
        _link([*objects, str(runtime.path)], base, scratch)
        inputs += [*generators, *runtime.inputs, _LINKER_SCRIPT]
        return Product(scratch / "image.elf", version, tuple(inputs))

    recipe = [*compiler.fingerprint(), *flags, *map(str, paths), hex(base), str(BUILTIN_FOLDER)]
    return cached([*recipe, *Compiler().fingerprint()], build)


def _write_tables(sources: Sequence[Path], scratch: Path) -> list[Path]:
    """Writes the tables of the built-in families among `sources`, and returns their generators."""
    families = {source.parent for source in sources if source.is_relative_to(BUILTIN_FOLDER)}
    generators: list[Path] = []
    for family in sorted(families):
        if (family / "tables.py").exists():
            generators += family.glob("*.py")
            for name, generate in runpy.run_path(str(family / "tables.py"))["TABLES"].items():
                numbers = "".join(f"{number:#x},\n" for number in generate())
                (scratch / f"{name}.inc").write_text(numbers, encoding="ascii")
    return generators


def _compile(
    sources: Sequence[Path], compiler: Compiler, flags: Sequence[str], scratch: Path
) -> tuple[list[str], list[Path]]:
    """The object files' names in `scratch`, and every file that went into them."""
    command = [
        *compiler.command(),
        *flags,
        "-I.",
        *library_header_flags(),
        # Neither the image nor the source lines of built-ins depend on where things are installed.
        f"-fdebug-prefix-map={scratch}=.",
        f"-fdebug-prefix-map={BUILTIN_FOLDER}=workloads",
    ]
    objects: list[str] = []
    inputs = [*_BUILD_RULES, *sources]
    for index, source in enumerate(sources):
        objects.append(f"{index}.o")
        rule = scratch / f"{index}.d"
        own = [f"-fmacro-prefix-map={source.parent}/=", f"-Wa,-I{source.parent}"]
        if "," in str(source.parent):  # -Wa splits at commas.
            own.pop()
        own += ["-MD", "-MF", rule.name, "-c", str(source), "-o", objects[-1]]
        run_tool([*command, *own], f"{source} did not compile", scratch)
        if not (scratch / objects[-1]).exists():
            raise BuildError(f"The compiler made no object of {source}. Check --cc and the flags.")
        headers = [scratch / name for name in _prerequisites(rule)]
        inputs += [*headers, *_assembler_inputs([source, *headers], source.parent)]
    return objects, inputs


def _prerequisites(rule: Path) -> list[str]:
    """The files that a compiler's Make rule lists. Plain assembly yields no rule."""
    if not rule.exists():
        return []
    text = os.fsdecode(rule.read_bytes()).replace("\\\n", " ").partition(": ")[2]
    names = re.findall(r"(?:\\[ \t]|[^ \t\n])+", text)
    return [re.sub(r"\\([ \t#:])", r"\1", name).replace("$$", "$") for name in names]


def _assembler_inputs(files: Sequence[Path], folder: Path) -> list[Path]:
    """What `.include` and `.incbin` read, which the preprocessor does not report."""
    found: list[Path] = []
    unread = list(files)
    while unread:
        for name in re.findall(rb'\.inc(?:lude|bin)\s*\\?"([^"\\\0]+)', unread.pop().read_bytes()):
            path = (folder / os.fsdecode(name)).resolve()
            if path.is_file() and path not in found:
                found.append(path)
                unread.append(path)
    return found


def _runtime_archive() -> Product:
    """What compilers call behind the programmer's back. One build serves every compiler."""
    compiler = Compiler()
    sources = sorted(path for path in _RUNTIME.iterdir() if path.suffix in _SOURCE_SUFFIXES)

    def build(scratch: Path) -> Product:
        version = compiler.version()
        objects, inputs = _compile(sources, compiler, target_flags(version, ()), scratch)
        run_tool([*zig_tool("ar"), "rcsD", "runtime.a", *objects], "Archiving failed", scratch)
        return Product(scratch / "runtime.a", version, tuple(inputs))

    return cached([*compiler.fingerprint(), *map(str, sources)], build)


def _link(objects: Sequence[str], base: int, scratch: Path) -> None:
    # One linker for all compilers, so that only code generation differs between their images.
    options = [f"--defsym=__image_base={base:#x}", "--entry=0", "-z", "max-page-size=4096"]
    command = [*zig_tool("ld.lld"), *options, "-T", str(_LINKER_SCRIPT), "-o", "image.elf"]
    run_tool(
        [*command, *objects],
        "The sources did not link. Add the file that defines what is missing, or, for code that "
        "needs a C library, link it statically yourself and name it under `elf`",
        scratch,
    )
