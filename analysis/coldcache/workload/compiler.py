"""Which compiler builds a workload's sources, and with which flags."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from coldcache.errors import BuildError, InputError
from coldcache.workload.flags import anchor_paths, split_words

DEFAULT_CPU = "-mcpu=strongarm1110"
COMMON_FLAGS = (
    *("-O2", "-g", "-marm", "-mfloat-abi=soft", "-ffreestanding", "-fomit-frame-pointer"),
    *("-fno-unwind-tables", "-fno-pic", "-fno-stack-protector", "-U_FORTIFY_SOURCE"),
)
# Clang has no scheduling model for this core. Its generic scheduler hides most load-use stalls.
CLANG_FLAGS = ("--target=arm-none-eabi", "-mllvm", "-enable-misched")

_TIMEOUT_SECONDS = 600
_MOST_DIAGNOSTIC_LINES = 20


@dataclass(frozen=True)
class Compiler:
    """The values of `--cc` and `--cflags`. The default is the Clang inside the pinned ziglang."""

    cc: str | None = None
    cflags: str | None = None

    def command(self) -> list[str]:
        if self.cc is None:
            return [*zig_tool("clang"), "-nostdinc", "-isystem", str(_zig_folder() / "lib/include")]
        # A path may hold spaces; anything else is a command line, such as `ccache gcc`.
        words = [self.cc] if shutil.which(self.cc) else split_words(self.cc)
        program = shutil.which(words[0]) if words else None
        if program is None:
            raise InputError(
                f"The compiler '{self.cc}' was not found. Install it, give its path, "
                "or leave out --cc to use the built-in one."
            )
        return [str(Path(program).absolute()), *words[1:]]

    def extra_flags(self) -> tuple[str, ...]:
        return anchor_paths(split_words(self.cflags or ""), Path.cwd())

    def fingerprint(self) -> list[str]:
        """Changes when the compiler is upgraded, and costs no process."""
        command = self.command()
        names = [word for word in command if not word.startswith("-")]
        programs = [program for name in names if (program := shutil.which(name))]
        stats = [Path(program).stat() for program in programs]
        search_paths = [os.environ.get(name, "") for name in ("CPATH", "C_INCLUDE_PATH")]
        return [*command, *(f"{stat.st_size} {stat.st_mtime_ns}" for stat in stats), *search_paths]

    def version(self) -> str:
        text = run_tool([*self.command(), "--version"], f"'{self.cc}' does not run as a compiler")
        return text.partition("\n")[0].strip()


def target_flags(version: str, extra: Sequence[str]) -> list[str]:
    """The defaults for a compiler of this version, followed by the flags that override them."""
    names_a_core = any(flag.startswith(("-mcpu=", "-march=")) for flag in extra)
    return [
        *(CLANG_FLAGS if "clang" in version.lower() else ()),
        *(() if names_a_core else (DEFAULT_CPU,)),
        *COMMON_FLAGS,
        *extra,
    ]


def library_header_flags() -> list[str]:
    """Searched last, so that sources which include <string.h> or <stdio.h> compile as they are."""
    folder = _zig_folder() / "lib/libc/include"
    return [f"-idirafter{folder / name}" for name in ("arm-linux-musl", "generic-musl")]


def zig_tool(name: str) -> list[str]:
    return [str(_zig_folder() / "zig"), name]


@cache
def _zig_folder() -> Path:
    spec = find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise BuildError("The ziglang package is missing. Install coldcache again with pip.")
    return Path(spec.origin).parent


def run_tool(command: Sequence[str], failure: str, folder: Path | None = None) -> str:
    """The tool's output. If it fails, the error says `failure` and quotes its diagnostics."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BuildError(f"{failure}: {error}.") from None
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
        first_error = next((i for i, line in enumerate(lines) if "error" in line), 0)
        shown = lines[first_error:][:_MOST_DIAGNOSTIC_LINES]
        raise BuildError("\n".join([f"{failure}:", *shown]))
    return done.stdout
