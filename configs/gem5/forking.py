"""Working in a fork of the simulator, which leaves this one's hardware as it is."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable
from typing import TypeVar

from driver import Files

Result = TypeVar("Result")


def in_fork(work: Callable[[], Result]) -> Result:
    """If the fork fails, it has given its reason, and this process ends in the same way."""
    reading_end, writing_end = os.pipe()
    if not (child := os.fork()):
        Files.open()
        with os.fdopen(writing_end, "wb") as pipe:
            pickle.dump(work(), pipe)
        os._exit(0)
    os.close(writing_end)
    with os.fdopen(reading_end, "rb") as pipe:
        pickled = pipe.read()
    status = os.waitpid(child, 0)[1]
    if os.WIFSIGNALED(status):
        os.kill(os.getpid(), os.WTERMSIG(status))
    if status:
        os._exit(1)
    result: Result = pickle.loads(pickled)
    return result
