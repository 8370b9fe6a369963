"""Real gem5 results, kept so that the built-in engine can be checked where there is no gem5."""

import json
from collections.abc import Sequence
from typing import Any

from coldcache.analyses.crosscheck.cases import Case
from coldcache.analyses.crosscheck.checks import SideBySide
from coldcache.analyses.crosscheck.figures import BreakEvenCase, Figures
from coldcache.analyses.crosscheck.result import Crosscheck
from coldcache.analyses.document import FORMAT
from coldcache.engines.gem5.process import CONFIGS
from coldcache.engines.measurements import ACCESSES, COUNTS
from coldcache.errors import InputError
from coldcache.support.files import PathLike, read_text, write_text

RECORDING = CONFIGS / "recording.json"
RECORD_COMMAND = "coldcache crosscheck --record configs/gem5/recording.json"

_ZEROS = dict.fromkeys((*COUNTS, *ACCESSES), 0)


def write_recording(result: Crosscheck, path: PathLike, command: str) -> None:
    """One line for each run, so that a new recording reads well as a diff."""
    head = {"format": FORMAT, "gem5": result.gem5_version, "command": command}
    runs = ",\n".join(
        f"{json.dumps(row.task.label)}: "
        + json.dumps(_entry(row, result.seed), separators=(",", ":"))
        for row in (*result.cases, *result.break_evens, *result.verdicts)
    )
    write_text(path, f'{json.dumps(head)[:-1]}, "runs": {{\n{runs}\n}}}}\n')


def _entry(row: SideBySide, seed: int) -> dict[str, Any]:
    """Counts of 0 are left out."""
    figures = {
        cpu: {name: value for name, value in own.items() if value != 0 or name not in _ZEROS}
        for cpu, own in row.gem5.items()
    }
    return {"hash": row.task.fingerprint(seed), **figures}


def read_recording(
    tasks: Sequence[Case | BreakEvenCase], seed: int
) -> tuple[str, list[dict[str, Figures]]]:
    """gem5's version, and each task's figures by CPU."""
    recording = json.loads(read_text(RECORDING))
    if recording["format"] > FORMAT:
        raise InputError(f"{RECORDING} is in a newer format. Upgrade coldcache.")
    runs: list[dict[str, Any]] = []
    for task in tasks:
        runs.append(dict(recording["runs"].get(task.label, {})))
        if runs[-1].pop("hash", None) != task.fingerprint(seed):
            raise InputError(
                f"The recording has no run of '{task.label}' with this code, machine and seed. "
                "It covers the built-in AES workloads with the default options. If they have "
                f"changed, it is stale: run `{RECORD_COMMAND}` where there is a gem5."
            )
        for cpu, own in runs[-1].items():
            runs[-1][cpu] = {"output": "", **_ZEROS, **own} if "output" in own else own
    return recording["gem5"], runs
