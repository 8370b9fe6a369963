"""Finding gem5, running it, and leaving no process behind."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coldcache.errors import EngineError
from coldcache.support.files import CONFIGS_FOLDER, note_input, user_path
from coldcache.support.scope import current_scope

CONFIGS = CONFIGS_FOLDER / "gem5"
OUTPUT, TRACE = "output", "trace.txt"  # the folder that gem5 writes to, and a file in it

_NAMES = ("gem5.opt", "gem5.fast", "gem5.debug", "gem5")
_HOW_TO_GET_ONE = (
    "Build gem5 for ARM (https://www.gem5.org/documentation/general_docs/building), then give "
    "its path with --gem5 or $GEM5, or put gem5.opt on PATH."
)
_QUIET = ("--quiet", "--listener-mode=off", "--dump-config=", "--json-config=", "--dot-config=")
_MOST_IDLE = 3
_POLL_SECONDS = 0.005
_LOG_BYTES = 64 << 10

_lending = threading.Lock()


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


class Gem5:
    """A process that has built one system, and runs jobs on it in turn.

    It and its forks get a process group, so that one signal ends them all. Should this process be
    killed first, they end when they see their standard input close.
    """

    def __init__(self, binary: Path, files: Mapping[str, bytes], flags: Sequence[str]) -> None:
        ending = contextlib.ExitStack()
        self.close = weakref.finalize(self, ending.close)
        scratch = tempfile.TemporaryDirectory(prefix="coldcache-gem5-", ignore_cleanup_errors=True)
        self.folder = Path(ending.enter_context(scratch))
        self.job_folder = self.folder / "job"
        for name, content in files.items():
            (self.folder / name).write_bytes(content)
        # Standard output is the guest's, so a debug trace cannot go there.
        places = [f"--outdir={self.folder / OUTPUT}", f"--debug-file={TRACE}"]
        command = [str(binary), *_QUIET, *places, *flags, str(CONFIGS / "run_job.py")]
        with (self.folder / "log").open("ab") as log:
            try:
                self._process = subprocess.Popen(
                    command,
                    bufsize=0,
                    cwd=self.folder,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            except OSError as error:
                raise EngineError(f"gem5 ({binary}) did not start: {error.strerror}.") from None
        ending.callback(_kill, ending.enter_context(self._process))

    @property
    def about(self) -> dict[str, Any]:
        """What it says of itself, if it got that far."""
        path = self.folder / "about.json"
        return dict(json.loads(path.read_text())) if path.exists() else {}

    def run(
        self,
        job: str,
        trials: int,
        timeout: float | None,
        advance: Callable[[int], None] = lambda done: None,
    ) -> list[dict[str, Any]]:
        """The result of each trial, in order. Its files stay in `job_folder` until the next."""
        process, folder = self._process, self.job_folder
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "job.json").write_text(job)
        (results_path := folder / "results.jsonl").touch()
        deadline = None if timeout is None else time.monotonic() + timeout
        assert process.stdin is not None
        with contextlib.suppress(BrokenPipeError):
            process.stdin.write(f"{folder.name}\n".encode())
        with results_path.open("rb") as growing:
            while True:
                is_done = (folder / "done").exists() or process.poll() is not None
                if finished := growing.read().count(b"\n"):
                    advance(finished)
                if is_done:
                    break
                if deadline is not None and time.monotonic() > deadline:
                    what = f"timed out after {timeout:g} s. Raise --timeout"
                    raise Failure(what, _log(self.folder), timed_out=True)
                time.sleep(_POLL_SECONDS)
        if process.returncode:
            raise Failure(_describe_exit(process.returncode), _log(self.folder))
        results = [json.loads(line) for line in results_path.read_bytes().splitlines()]
        if len(results) != trials:
            what = f"ended with {len(results)} of {trials} trials done. Check that it is gem5"
            raise Failure(what, _log(self.folder))
        return sorted(results, key=lambda result: result["trial"])


@contextlib.contextmanager
def borrowed(
    binary: Path, files: Mapping[str, bytes], flags: Sequence[str], *, is_shared: bool
) -> Iterator[Gem5]:
    """A shared one may have run this command's earlier jobs, and waits for its later ones."""
    key = (binary, *files.items(), *flags)
    scope = current_scope() if is_shared else None
    with _lending:
        found = scope and scope.processes.pop(key, None)
    gem5 = found or Gem5(binary, files, flags)
    with contextlib.ExitStack() as unless_lent_again:
        unless_lent_again.callback(gem5.close)
        yield gem5
        with _lending:
            if scope and (idle := scope.processes).setdefault(key, gem5) is gem5:
                unless_lent_again.pop_all()
                if len(idle) > _MOST_IDLE:
                    idle.pop(next(iter(idle))).close()


def _kill(process: "subprocess.Popen[bytes]") -> None:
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
