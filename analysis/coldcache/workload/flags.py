"""Compiler flags as people type them."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from coldcache.errors import InputError

_PATH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
_FILE_FLAGS = ("-include", "-imacros")


def split_words(text: str) -> list[str]:
    """Splits at spaces outside quotes. No shell ever sees the text."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"Cannot split {text!r} into words: {str(error).lower()}.") from None


def anchor_paths(flags: Sequence[str], folder: Path) -> tuple[str, ...]:
    """Makes include paths absolute, because the compiler runs in a scratch folder."""
    anchored: list[str] = []
    for previous, flag in zip(("", *flags), flags, strict=False):
        if "\0" in flag:
            raise InputError(f"The compiler flag {flag!r} holds a null character. Remove it.")
        joined = next((p for p in _PATH_FLAGS if flag.startswith(p) and flag != p), None)
        if previous in _PATH_FLAGS or (previous in _FILE_FLAGS and (folder / flag).exists()):
            anchored.append(str(folder / flag))
        elif joined:
            anchored.append(f"{joined}{folder / flag.removeprefix(joined)}")
        else:
            anchored.append(flag)
    return tuple(anchored)
