"""Telling a guest's fault from gem5's, and finding where the guest was."""

import contextlib
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from coldcache.engines.gem5.job_file import build_driver, write_job
from coldcache.engines.gem5.process import Failure, read_end, run_job
from coldcache.engines.job import Job
from coldcache.errors import ColdcacheError, EngineError, GuestError
from coldcache.workload.disassembly import disassemble

_LOG_LINES = 12
_RERUN_SECONDS = 10

_RUNAWAY = r"guest fault: (ran past .*)"
_SYSTEM_CALL = r"guest fault: made a system call|fatal: .*[Ss]yscall"
_STRAY_STORE = r"guest fault: (wrote to .*)"
# What gem5 or run_job.py says, and what the guest did.
_GUEST_FAULTS = {
    r"Page table fault when accessing virtual address (\w+)": "reached the unmapped address {}",
    r"Attempted to execute (\w+) instruction": "met an instruction that is {} in gem5",
    r"fault \((.+)\) detected @ PC": "raised an exception ({})",
    _SYSTEM_CALL: "made a system call",
    r"guest fault: (.*)": "{}",
}
_NO_ARM = r"ImportError: cannot import name 'Arm|No SE workload is compatible"


def explain(failure: Failure, job: Job, gem5: Path) -> ColdcacheError:
    name = job.experiment.workload.name
    if found := re.search(_RUNAWAY, failure.log):
        return GuestError(
            f"On gem5, a call of {name} {found[1]} without returning. If it needs more, raise "
            "--max-instructions."
        )
    if found := re.search(_STRAY_STORE, failure.log):
        return GuestError(f"On gem5, {name} {found[1]}.")
    for pattern, meaning in _GUEST_FAULTS.items():
        if found := re.search(pattern, failure.log):
            place = _locate(job, gem5, failure.log)
            return GuestError(f"On gem5, {name} {meaning.format(*found.groups())}{place}.")
    what = failure.what
    if re.search(_NO_ARM, failure.log):
        what = "was built without ARM. Use a build that has it, such as build/ARM/gem5.opt"
    return EngineError(f"gem5 ({gem5}) {what}. {_quote(failure.log)}")


def _quote(log: str) -> str:
    without_backtrace = re.sub(r"(?s)--- BEGIN LIBC BACKTRACE.*?END LIBC BACKTRACE ---", "", log)
    lines = [line for line in without_backtrace.splitlines() if line.strip()][-_LOG_LINES:]
    return "\n  ".join(["The end of its log:", *lines]) if lines else "Its log is empty."


def _locate(job: Job, gem5: Path, log: str) -> str:
    """gem5 does not say where a guest was, so the trial runs again with its instructions traced."""
    failed = re.search(r"trial (\d+) failed", log)
    trial = int(failed[1]) if failed else 0
    alone = replace(job, data=job.data[trial : trial + 1], seeds=job.seeds[trial : trial + 1])
    with tempfile.TemporaryDirectory(prefix="coldcache-gem5-") as scratch:
        folder = Path(scratch)
        write_job(alone, 1, folder)
        (folder / "trace").touch()
        flags = ["--debug-flags=ExecEnable,ExecUser", f"--debug-file={folder / 'trace'}"]
        with contextlib.suppress(Failure):
            run_job(gem5, folder, 1, _RERUN_SECONDS, flags=flags)
        trace = read_end(folder / "trace")
    driver = build_driver(job.guest)
    addresses = [int(text, 16) for text in re.findall(r"^ *\d+: \S+ (0x\w+)", trace, re.MULTILINE)]
    own = [address for address in addresses if not driver.read(address, 1)]
    if not own:
        return ""
    instruction = disassemble(job.guest.image, own[-1])
    return f" just after `{instruction}` at {job.guest.symbols.describe(own[-1])}"
