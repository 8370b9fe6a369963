"""Runs coldcache's jobs. See strongarm.py to run a program of your own.

It builds the system of system.json, which takes longer than most jobs. Then each line of standard
input names a folder with a job.json. Each job runs in a fork of the simulator, and each trial in a
fork of that, so it starts from exactly the same state whatever ran before it or runs beside it.

Trials append their results to results.jsonl, a line each, and leave their events in N.events. The
first that fails leaves its reason in the log, and ends gem5.
"""

from __future__ import annotations

import json
import os
import resource
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import _m5.core
import m5
from attacker import probed
from core import branch_cycles
from driver import REQUEST_FILE, Driver, Files, count_entries
from faults import Fault, SetupFault
from forking import in_fork
from interpreter import Fields, Workload
from locking import lock
from m5.objects import Root
from script import customise
from sharing import add_spares, make_interruptible, others_turn, stop_other
from system import add_other_cpu, finish, make_system


def build(setup: Fields) -> Any:
    machine, own, other = setup["machine"], setup["own"], setup["other"]
    system = make_system(
        machine,
        setup["cpu"],
        [own["driver"]],
        routed=setup["routed"],
        placed=own["memory"],
        hide_program=True,
        has_second_space=setup["has_second_space"],
    )
    system.exit_on_work_items = True
    system.readfile = REQUEST_FILE
    if setup["script"]:
        customise(system, setup["script"])
    if other:
        add_other_cpu(system, machine, setup["cpu"], other["driver"], other["memory"])
        add_spares(system)
    for cpu in (system.cpu, *([system.other_cpu] if other else [])):
        if setup["has_timer"] or other:
            make_interruptible(cpu)
        cpu.do_statistics_insts = False
        cpu.workload[0].input = os.devnull
    for name, spans in setup["locked"].items():
        if spans:
            lock(system, name, spans, by_way=machine[name]["lock_step"] == "way")
    if setup["watched"] or setup["until"] is not None:
        count_entries(system, [*setup["watched"], own["routines"]["stopped"]])
    finish(system)
    return system


def start(setup: Fields) -> tuple[Any, Driver, Driver | None]:
    """The system, and the drivers of its CPUs."""
    system = build(setup)
    Root(full_system=False, system=system)
    m5.disableAllListeners()
    m5.instantiate()
    write_about(probed=probed(system))
    _m5.core.setLogLevel(_m5.core.LogLevel.WARN)  # or every pause would add a line to the log
    Files.open()
    cycles = branch_cycles(setup["machine"]["core"]) if setup["cpu"] == "minor" else 1
    other = None
    if setup["other"]:
        stop_other(system)
        with others_turn(system):
            other = Driver(system.other_cpu, setup["other"]["routines"], cycles)
    return system, Driver(system.cpu, setup["own"]["routines"], cycles), other


def write_about(**more: Any) -> None:
    about = {"version": _m5.core.gem5Version, "has_tracing": _m5.core.TRACING_ON, **more}
    Path("about.json").write_text(json.dumps(about))


def serve(setup: Fields) -> None:
    started = start(setup)
    while folder := sys.stdin.readline().strip():
        in_fork(partial(run_job, folder, setup, started))
        Path(folder, "done").touch()


def run_job(folder: str, setup: Fields, started: tuple[Any, Driver, Driver | None]) -> None:
    os.chdir(folder)
    job = {**setup, **json.loads(Path("job.json").read_text())}
    if (job["logs_events"] or job["attacker"] is not None) and not _m5.core.TRACING_ON:
        raise SetupFault("This gem5 has no debug output to watch a run by. Use a gem5.opt")
    Files.open()
    run_trials(job, Workload(job, *started))


def run_trials(job: Fields, workload: Workload) -> None:
    results = os.open("results.jsonl", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    running: dict[int, int] = {}
    for index, (seed, data) in enumerate(job["trials"]):
        if len(running) == job["jobs"]:
            wait_for_one(running)
        Path(str(index)).mkdir()
        child = os.fork()  # m5.fork also walks every object, which takes longer than a trial
        if child:
            running[child] = index
            continue
        os.chdir(str(index))
        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT, 0o600), 2)
        Files.open()
        _m5.core.seedRandom(seed)
        result = workload.run_trial(seed, bytes.fromhex(data), checks=index == 0)
        if job["logs_events"]:
            Path("events").touch()
            Path("events").rename(f"../{index}.events")
        os.write(results, (json.dumps({"trial": index, **result}) + "\n").encode())
        os._exit(0)
    while running:
        wait_for_one(running)


def wait_for_one(running: dict[int, int]) -> None:
    child, status = os.wait()
    folder = Path(str(running.pop(child)))
    log = (folder / "log").read_text(errors="replace")
    if status:
        fail(f"{log}trial {folder} failed with wait status {status}")
    print(log, end="", file=sys.stderr, flush=True)
    shutil.rmtree(folder)


def fail(reason: str) -> None:
    print(reason, file=sys.stderr, flush=True)
    os._exit(1)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # gem5 aborts when the guest faults
    write_about()
    try:
        serve(json.loads(Path("system.json").read_text()))
    except Fault as fault:
        fail(f"{fault.label}: {fault}")
    os._exit(0)  # gem5 would write statistics that nobody reads


main()
