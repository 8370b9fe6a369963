"""Finding gem5, running it, and leaving no process behind."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coldcache.errors import EngineError
from coldcache.support.files import CONFIGS_FOLDER, note_input, user_path

CONFIGS = CONFIGS_FOLDER / "gem5"
OUTPUT, TRACE = "output", "trace.txt"  # the folder that gem5 writes to, and a file in it

_NAMES = ("gem5.opt", "gem5.fast", "gem5.debug", "gem5")
_HOW_TO_GET_ONE = (
    "Build gem5 for ARM (https://www.gem5.org/documentation/general_docs/building), then give "
    "its path with --gem5 or $GEM5, or put gem5.opt on PATH."
)
_POLL_SECONDS = 0.01
_LOG_BYTES = 64 << 10


@dataclass
class Failure(Exception):
    """gem5 did not finish a job."""

    what: str  # completes "gem5 ..."
    log: str  # its end
    timed_out: bool = False


def has_gem5() -> bool:
    """Whether one is named or on PATH. One that is named wrongly fails when it is used."""
    return bool(os.environ.get("GEM5")) or any(map(shutil.which, _NAMES))


def find_gem5(path: str | None = None) -> Path:
    """`path`, or else $GEM5, or else a gem5 on PATH. A wrong choice is never passed over."""
    binary = _search(path)
    note_input(binary)
    return binary


def _search(path: str | None) -> Path:
    origin, chosen = ("--gem5", path) if path is not None else ("$GEM5", os.environ.get("GEM5"))
    if path is None and not chosen:
        if found := next(filter(None, map(shutil.which, _NAMES)), None):
            return Path(found).absolute()
        raise EngineError(f"No gem5 was found. {_HOW_TO_GET_ONE}")
    binary = user_path(chosen or "")
    if found := shutil.which(binary.absolute()) or shutil.which(binary):
        return Path(found).absolute()
    problem = "is not an executable file" if os.access(binary, os.F_OK) else "does not exist"
    raise EngineError(f"{origin} names '{chosen}', which {problem}. {_HOW_TO_GET_ONE}")


def run_job(
    gem5: Path,
    folder: Path,
    trials: int,
    timeout: float | None,
    advance: Callable[[int], None] = lambda done: None,
    flags: Sequence[str] = (),
) -> list[dict[str, Any]]:
    """The result of each trial of the job in `folder`, in order."""
    quiet = ["--quiet", "--listener-mode=off", "--dump-config=", "--json-config=", "--dot-config="]
    # Standard output is the guest's, so a debug trace cannot go there.
    places = [f"--outdir={folder / OUTPUT}", f"--debug-file={TRACE}"]
    command = [str(gem5), *quiet, *places, *flags, str(CONFIGS / "run_job.py")]
    results_path = folder / "results.jsonl"
    results_path.touch()
    deadline = None if timeout is None else time.monotonic() + timeout
    with _started(command, folder) as process, results_path.open("rb") as growing:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_SECONDS)
            if finished := growing.read().count(b"\n"):
                advance(finished)
            if process.returncode is not None:
                break
            if deadline is not None and time.monotonic() > deadline:
                what = f"timed out after {timeout:g} s. Raise --timeout"
                raise Failure(what, _log(folder), timed_out=True)
    if process.returncode:
        raise Failure(_describe_exit(process.returncode), _log(folder))
    results = [json.loads(line) for line in results_path.read_bytes().splitlines()]
    if len(results) != trials:
        what = f"ended with {len(results)} of {trials} trials done. Check that it is a gem5 binary"
        raise Failure(what, _log(folder))
    return sorted(results, key=lambda result: result["trial"])


@contextlib.contextmanager
def _started(command: Sequence[str], folder: Path) -> Iterator["subprocess.Popen[bytes]"]:
    """gem5 and its forks get a process group, so that one signal ends them all.

    Should this process be killed first, they end when they see their standard input close.
    """
    with (folder / "log").open("ab") as log:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            raise Failure(f"did not start: {error.strerror}", "") from None
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _describe_exit(code: int) -> str:
    if code > 0:
        return f"failed with exit code {code}"
    return f"crashed with signal {-code} ({signal.strsignal(-code)})"


def _log(folder: Path) -> str:
    path = folder / "log"
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LOG_BYTES, 0))
        return file.read().decode(errors="replace")
