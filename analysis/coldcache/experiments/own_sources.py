"""Which files may be quoted. Debug information can name any file, and results are passed on."""

import os
from pathlib import Path

from coldcache.experiments.experiment import Experiment
from coldcache.program.flags import include_folders, read_flags
from coldcache.support.files import BUILTIN_FOLDER

_SUFFIXES = {".c", ".h", ".s", ".asm", ".inc", ".def", ".inl", ".tcc", ".rs", ".zig"}
_SUFFIXES |= {".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"}


def is_own_source(file: Path, subject: Experiment) -> bool:
    """Source code under the folder of the workload file, of one of its sources, or of a `-I`."""
    workload = subject.workload
    flags = (*read_flags(workload.cflags, workload.path.parent), *subject.compiler.extra_flags())
    trees = [BUILTIN_FOLDER, workload.path.parent, *include_folders(flags)]
    trees += [source.resolve().parent for source in workload.sources]
    try:
        real = Path(os.path.realpath(file, strict=True))
    except OSError:
        return False
    is_code = real.suffix.lower() in _SUFFIXES and real.is_file()
    return is_code and any(real.is_relative_to(os.path.realpath(tree)) for tree in trees)


def source_lines(path: Path) -> list[bytes]:
    """As a compiler counts them, whatever their encoding."""
    return path.read_bytes().splitlines() if path.is_file() and os.access(path, os.R_OK) else []
