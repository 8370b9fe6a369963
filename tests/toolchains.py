"""Debian's cross compilers and tools, for tests on code that coldcache did not build."""

import shutil
import subprocess

import pytest

from coldcache.engines.gem5.process import has_gem5

LINUX_GCC = "arm-linux-gnueabi-gcc"
BARE_GCC = "arm-none-eabi-gcc"

_PACKAGES = {
    LINUX_GCC: "gcc-arm-linux-gnueabi",
    "arm-linux-gnueabi-addr2line": "gcc-arm-linux-gnueabi",
    BARE_GCC: "gcc-arm-none-eabi",
    "llvm-addr2line": "llvm",
}


def require(program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}, from Debian's {_PACKAGES.get(program, program)}")
    return program


def require_gem5():
    if not has_gem5():
        pytest.skip("needs gem5: set $GEM5, or put gem5.opt on PATH")


def tool(program, *arguments, folder=None):
    command = [require(program), *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return done.stdout


def link(folder, sources, *flags, name="app.elf"):
    """A Linux program made from `sources`, a mapping from file names to their text."""
    for file, text in sources.items():
        (folder / file).write_text(text)
    tool(LINUX_GCC, "-O2", *sources, *flags, "-o", name, folder=folder)
    return folder / name


def elf_workload(elf, block, *, setup=None, result="output", extra=""):
    """A workload file beside `elf`."""
    calls = f'block = "{block}"\nresult = "{result}"\n' + (f'setup = "{setup}"\n' if setup else "")
    path = elf.with_suffix(".toml")
    path.write_text(f'elf = "{elf.name}"\n{extra}\n[encrypt]\n{calls}')
    return path
