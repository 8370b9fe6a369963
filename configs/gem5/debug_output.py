"""Reading gem5's debug output, which is its only account of single accesses."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import m5
import m5.trace


@contextmanager
def captured(*names: str) -> Iterator[Callable[[], bytes]]:
    """Turns on those flags that this build has. Gives a function that takes the output so far."""
    path = str(Path("debug").absolute())
    file = _opened(path)
    flags = [m5.debug.flags[name] for name in names if name in m5.debug.flags]
    flags = [flag for flag in flags if not flag.tracing]

    def take() -> bytes:
        text = b"".join(iter(lambda: os.read(file, 1 << 20), b""))
        os.ftruncate(file, 0)  # gem5 writes on at its own offset, so the file becomes sparse
        return text

    m5.trace.output(path)
    for flag in flags:
        flag.enable()
    try:
        yield take
    finally:
        for flag in flags:
            flag.disable()
        m5.trace.output(m5.options.debug_file)
        take()


@lru_cache
def _opened(path: str) -> int:
    return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
