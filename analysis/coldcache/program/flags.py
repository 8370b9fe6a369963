"""Compiler flags as people type them."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from coldcache.errors import InputError
from coldcache.support.files import read_text

MAX_RESPONSE_FILE_DEPTH = 8

_FILE_FLAGS = ("-include", "-imacros", "-specs=", "--specs=", "--config=")
_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-Wa,-I", "--sysroot=", *_FILE_FLAGS)


def split_words(text: str) -> list[str]:
    """Splits at spaces outside quotes. No shell ever sees the text."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"Cannot split {text!r} into words: {str(error).lower()}.") from None


def read_flags(flags: Sequence[str], folder: Path, depth: int = 0) -> tuple[str, ...]:
    """With each response file's flags in its place, and with paths that start at `folder`."""
    if depth > MAX_RESPONSE_FILE_DEPTH:
        raise InputError(
            f"Response files are nested past the limit of {MAX_RESPONSE_FILE_DEPTH}. "
            "Check that none names itself."
        )
    expanded: list[str] = []
    for flag in anchor_paths(flags, folder):
        if flag.startswith("@"):
            expanded += read_flags(split_words(read_text(folder / flag[1:])), folder, depth + 1)
        else:
            expanded.append(flag)
    return tuple(expanded)


def anchor_paths(flags: Sequence[str], folder: Path) -> tuple[str, ...]:
    """Makes paths absolute, as `--cflags` and a workload file count them from different folders."""
    anchored: list[str] = []
    for previous, flag in zip(("", *flags), flags, strict=False):
        if "\0" in flag:
            raise InputError(f"The compiler flag {flag!r} holds a null character. Remove it.")
        option = next((p for p in _PATH_FLAGS if flag.startswith(p) and flag != p), "")
        value = flag.removeprefix(option)
        # A file that is not here is the compiler's to search for.
        is_sought = (option or previous) in _FILE_FLAGS and not os.access(folder / value, os.F_OK)
        is_path = (option or previous in _PATH_FLAGS) and not is_sought
        anchored.append(f"{option}{folder / value}" if is_path else flag)
    return tuple(anchored)


def include_folders(flags: Sequence[str]) -> list[Path]:
    """Where these flags send an assembler to look."""
    words = [word for flag in flags for word in flag.removeprefix("-Wa,").split(",")]
    pairs = zip(("", *words), words, strict=False)
    return [
        Path(word.removeprefix("-I"))
        for previous, word in pairs
        if previous == "-I" or word.startswith("-I")
    ]
