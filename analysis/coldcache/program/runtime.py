"""What code calls without defining it: the compiler's runtime, and a little of the C library."""

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from coldcache.errors import BuildError
from coldcache.program.build_cache import cached
from coldcache.program.compile import SOURCE_SUFFIXES, compile_all
from coldcache.program.compiler import Compiler, Toolchain, run_tool, zig_folder, zig_tool
from coldcache.program.processor import Processor
from coldcache.support.files import BUILTIN_FOLDER

STAND_INS = BUILTIN_FOLDER / "runtime"
ALLOCATOR = STAND_INS / "heap"

# Zig's name for a core of each architecture version and profile.
_ZIG_CPUS = {(4, ""): "arm7tdmi", (5, ""): "arm926ej_s", (6, ""): "arm1136jf_s"}
_ZIG_CPUS |= {(6, "M"): "cortex_m0", (7, "M"): "cortex_m3", (8, "M"): "cortex_m23"}
_LATER_ZIG_CPU = "cortex_a5+vfp3d16"  # with no NEON, which the built-in engine lacks


class Target(NamedTuple):
    """What a compiler makes code for. The default is ARMv4, as on StrongARM."""

    version: int = 4
    profile: str = ""
    has_bx: bool = False
    passes_floats_in_registers: bool = False
    is_thumb: bool = False


def target_of(toolchain: Toolchain) -> Target:
    return Target() if toolchain.is_for_armv4 else _ask_target(toolchain.command(), toolchain)


def _ask_target(command: list[str], toolchain: Toolchain) -> Target:
    question = [*command, "-dM", "-E", "-x", "c", "-"]
    text = run_tool(question, "The compiler did not name its target", toolchain.folder)
    macros = dict(re.findall(r"#define (\w+) (.*)", text))
    return Target(
        int(macros.get("__ARM_ARCH", 4)),
        "M" if macros.get("__ARM_ARCH_PROFILE") in ("'M'", "77") else "",
        "__ARM_ARCH_4__" not in macros,
        "__ARM_PCS_VFP" in macros,
        "__thumb__" in macros,
    )


def own_runtime(toolchain: Toolchain) -> Path | None:
    """The libgcc or compiler-rt that `--cc` would link, if it has one."""
    try:
        named = run_tool([*toolchain.command(), "-print-libgcc-file-name"], "", toolchain.folder)
    except BuildError:
        return None
    path = toolchain.folder / named.strip()
    return path if path.is_file() else None


def runs_on(toolchain: Toolchain, target: Target) -> bool:
    """GCC links its default libgcc when it has none for the target, however new that one is."""
    if toolchain.is_clang:
        return True
    question = [*toolchain.command(), "-print-multi-directory"]
    if run_tool(question, "The compiler did not name its libraries").strip() != ".":
        return True
    default = _ask_target(toolchain.compiler.command(), toolchain)
    version = max(target.version, int(toolchain.processor.isa[len("armv")]))
    return default.version <= version and default.profile == target.profile


def compiler_rt(target: Target) -> bytes:
    """The default compiler's runtime, which it ships as source, as an archive."""
    cpu = _ZIG_CPUS.get(target[:2], _LATER_ZIG_CPU) if target.has_bx else "strongarm1110"
    if target.profile and target.passes_floats_in_registers:
        cpu = "cortex_m4+vfp4d16sp"
    # Its assembly returns by loading the pc, which on ARMv4T does not change the state.
    family = "thumb" if target.profile or (target.is_thumb and target.version == 4) else "arm"
    abi = "eabihf" if target.passes_floats_in_registers else "eabi"
    options = ["-target", f"{family}-freestanding-{abi}", "-mcpu", cpu, "-O", "ReleaseFast"]
    options += ["-fno-builtin", "-fno-compiler-rt", "-ffunction-sections", "-fdata-sections"]
    options += ["-fomit-frame-pointer", "-fno-unwind-tables", "-fstrip"]

    def build() -> bytes:
        with tempfile.TemporaryDirectory(prefix="coldcache-build-") as scratch:
            command = [*zig_tool("build-lib"), str(zig_folder() / "lib/compiler_rt.zig"), *options]
            command += ["--cache-dir", scratch, "--global-cache-dir", scratch, "-femit-bin=rt.a"]
            run_tool(command, "compiler-rt did not compile", Path(scratch))
            return Path(scratch, "rt.a").read_bytes()

    return cached(options, [], build)


def stand_ins(home: Path, for_code_of: Toolchain, target: Target) -> bytes:
    """An archive of C library functions that coldcache supplies. It serves every compiler.

    ARMv4's serve all the old cores, but cannot return to Thumb code before ARMv7.
    """
    processor = for_code_of.processor._replace(fpu="none", code_address=0, data_address=None)
    if processor.is_old:
        must_exchange = for_code_of.wants_thumb and target.version < 7 and not target.profile
        processor = Processor("armv4t" if must_exchange else "armv4")
    is_thumb = processor.isa != "armv4"
    folders = [home, *filter(Path.is_dir, [home / "thumb"] * is_thumb)]

    def build() -> bytes:
        paths = (path for folder in folders for path in sorted(folder.iterdir()))
        sources = {path.name: path for path in paths if path.suffix in SOURCE_SUFFIXES}
        with tempfile.TemporaryDirectory(prefix="coldcache-build-") as scratch:
            folder, flags = Path(scratch), ("-ffunction-sections", *["-mthumb"] * is_thumb)
            toolchain = Toolchain(Compiler(), Compiler().version(), flags, folder, processor)
            objects = [path.name for path in compile_all([*sources.values()], toolchain, folder)]
            run_tool([*zig_tool("ar"), "rcsD", "libc.a", *objects], "Archiving failed", folder)
            return (folder / "libc.a").read_bytes()

    return cached(["stand-ins", repr(processor)], folders, build)
