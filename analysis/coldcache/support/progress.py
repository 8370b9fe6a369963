"""How long work reports its progress, and how many cores it takes."""

import os
from collections.abc import Callable

from coldcache.errors import InputError

# Called with a task's label, its units done, and its units in all.
Progress = Callable[[str, int, int], None]


def counter(progress: Progress | None, label: str, total: int) -> Callable[[int], None]:
    """A function that adds to the units done and reports them. Call it from one thread."""
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        if progress is not None:
            progress(label, done, total)

    advance(0)
    return advance


def core_count(jobs: int | None) -> int:
    """`jobs`, or by default every core that this process may use."""
    if jobs is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    return jobs
