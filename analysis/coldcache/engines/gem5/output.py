"""Keeping what gem5 writes, for `--gem5-out`."""

import re
import shlex
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from coldcache.engines.gem5.process import OUTPUT, TRACE
from coldcache.engines.job import Job
from coldcache.errors import InputError
from coldcache.support.files import atomic_path, check_writable, write_text
from coldcache.support.scope import once

_INDEX = "runs.txt"
_KEPT = ("log", "stats.txt", "config.ini")  # whatever the flags
_REDIRECTS = r"-[dr]|--(outdir|redirect-stdout|debug-file=(cout|stdout)$)"

_numbering = threading.Lock()


def flags_for(job: Job) -> list[str]:
    """The user's own come last, and so win."""
    given = job.options.gem5_arg
    for flag in given:
        if re.match(_REDIRECTS, flag):
            raise InputError(f"--gem5-arg {flag} would move gem5's output. Use --gem5-out DIR.")
    return [*(["--dump-config=config.ini"] if job.options.gem5_out else []), *given]


def without_debugging(flags: Sequence[str]) -> list[str]:
    """Each of gem5's debugging flags has a value, which may be the next argument."""
    rest, kept = iter(flags), []
    for flag in rest:
        if not flag.startswith("--deb"):
            kept.append(flag)
        elif "=" not in flag:
            next(rest, None)
    return kept


def choose_folder(job: Job) -> Path | None:
    """DIR for a command's first gem5 process, and DIR/2, DIR/3 and so on for any others."""
    if job.options.gem5_out is None:
        return None
    top = Path(job.options.gem5_out)
    with _numbering:
        runs: list[str] = once(("gem5 runs", top.absolute()), list)
        name = str(len(runs) + 1) if runs else "."
        try:
            (top / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"--gem5-out cannot be {top}: {error.strerror}.") from None
        arguments = shlex.join(job.guest.experiment.arguments())
        runs.append(f"{name}\t{len(job.seeds)} trials\t{arguments}\n")
        write_text(top / _INDEX, "".join(runs))
    for earlier in filter(Path.is_file, (top / name).iterdir()):
        if earlier.name in _KEPT:
            check_writable(earlier)
    return top / name


def keep(scratch: Path, folder: Path) -> None:
    for path in [*scratch.glob("log"), *(scratch / OUTPUT).glob("*")]:
        if path.is_file():
            with atomic_path(folder / path.name) as target:
                shutil.copyfile(path, target)


def lost_trace_notes(scratch: Path) -> list[str]:
    traces = [path for path in (scratch / OUTPUT).glob(TRACE) if path.stat().st_size]
    return ["gem5 wrote a debug trace, which only --gem5-out DIR keeps."] * len(traces)
