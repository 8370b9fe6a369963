"""Runs a job that coldcache wrote to job.json in the current folder. See strongarm.py to run a
program of your own.

Each trial runs in a fork of the simulator, so that it starts from exactly the same state whatever
ran before it or runs beside it. Trials append their results to results.jsonl, a line each. The
first that fails leaves its reason in the log, and ends the job.
"""

from __future__ import annotations

import json
import os
import resource
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import _m5.core
import m5
from core import branch_cycles
from driver import REQUEST_FILE, Driver, GuestFault, count_entries
from m5.objects import Root
from machine_file import line_bytes
from script import ScriptFault, customise
from system import finish, make_system

Fields = dict[str, Any]


class Interpreter:
    """Has a method for each step of coldcache.experiments.steps that gem5 can take."""

    def __init__(self, job: Fields, driver: Driver) -> None:
        self._job = job
        self._driver = driver
        self._rows: list[Counter[str]] = [Counter()]
        self._output = self._data = self._marked_data = b""
        self._marked_memory: list[tuple[int, bytes]] = []
        self._seed = 0
        self._variables = [0] * job["plan_variables"]
        self._reached: set[int] = set()
        self._is_measuring = False

    def run_trial(self, seed: int, data: bytes) -> Fields:
        self._driver.open_files()
        _m5.core.seedRandom(seed)
        self._seed, self._data = seed, data
        self.run(self._job["trial"])
        self._measure(False)
        return {"rows": self._rows, "output": self._output.hex(), "reached": [*self._reached]}

    def run(self, steps: list[tuple[str, Fields]]) -> None:
        for name, fields in steps:
            getattr(self, name)(**fields)

    def check_constants(self) -> None:
        """Syscall emulation does not protect pages, so a stray store shows only afterwards."""
        for address, data in self._job["constants"]:
            expected = bytes.fromhex(data)
            found = self._driver.read(address, len(expected))
            if found != expected:
                offset = next(at for at, byte in enumerate(found) if byte != expected[at])
                raise GuestFault(f"wrote to the read-only address {address + offset:#x}")

    def store(self, address: int, data: str) -> None:
        self._driver.write(address, bytes.fromhex(data))

    def feed(self, address: int, size: int, unless_zero: int) -> None:
        if not unless_zero or self._variables[unless_zero]:
            self._driver.write(address, self._data[:size])
        self._data = self._data[size:]

    def collect(self, address: int, size: int) -> None:
        self._output += self._driver.read(address, size)

    def copy(self, target: int | list[int], source: int | list[int], size: int) -> None:
        self._driver.write(self._value(target), self._driver.read(self._value(source), size))

    def put(self, address: int, value: int | list[int]) -> None:
        self._driver.write(address, self._value(value).to_bytes(4, "little"))

    def assign(self, variable: int, value: int | list[int], mask: int) -> None:
        self._variables[variable] = self._value(value) & mask

    def feed_variable(self, variable: int) -> None:
        self._variables[variable] = int.from_bytes(self._data[:4], "little")
        self._data = self._data[4:]

    def collect_variable(self, variable: int) -> None:
        self._output += self._variables[variable].to_bytes(4, "little")

    def call(
        self, entry: int, registers: list[Any], stack_pointer: int, role: str, result: int
    ) -> None:
        driver, values = self._driver, [*map(self._value, registers)]
        if role == "polluter":
            seeded = [self._seed & 0xFFFF_FFFF, *values[1:]]
            self._rows[-1]["polluter_cycles"] += driver.call(entry, seeded, stack_pointer)["cycles"]
            return
        self._measure(role == "measured")
        before = {address: driver.entries(address) for address in self._job["watched"]}
        counts = driver.call(entry, values, stack_pointer, self._job["max_instructions"])
        self._variables[result] = driver.returned
        if role == "measured":
            self._rows[-1].update(counts)
            self._reached.update(at for at, count in before.items() if driver.entries(at) > count)

    def _measure(self, is_on: bool) -> None:
        """stats.txt gets one dump for a trial, from its first measured call to its last."""
        if self._job["keeps_output"] and is_on != self._is_measuring:
            (m5.stats.reset if is_on else m5.stats.dump)()
        self._is_measuring = is_on

    def _value(self, value: int | list[int]) -> int:
        if isinstance(value, int):
            return value
        constant, variable, is_loaded = value
        total = (constant + self._variables[variable]) & 0xFFFF_FFFF
        return int.from_bytes(self._driver.read(total, 4), "little") if is_loaded else total

    def next_row(self) -> None:
        self._rows.append(Counter())

    def reset(self) -> None:
        self._driver.flush()

    def touch(self, lines: list[list[int]]) -> None:
        for start, end in lines:
            self._driver.touch(start, end, line_bytes(self._job["machine"]))

    def mark(self) -> None:
        self._marked_data = self._data
        self._marked_memory = [
            (start, self._driver.read(start, end - start)) for start, end in self._job["variables"]
        ]

    def rewind(self) -> None:
        self._data = self._marked_data
        for address, data in self._marked_memory:
            self._driver.write(address, data)

    def switch(self) -> None:
        self.run(self._job["switch"])
        self._rows[-1]["switches"] += 1
        self._seed += self._job["switch_seed_step"]

    def kernel_flush(self, spared: list[str], cycles: int, dirty_line_cycles: int) -> None:
        dirty = self._driver.flush(spared)
        self._rows[-1]["kernel_cycles"] += cycles + dirty * dirty_line_cycles

    def repeat(self, count: int, steps: list[tuple[str, Fields]]) -> None:
        for _ in range(count):
            self.run(steps)


def start(job: Fields) -> Interpreter:
    machine, cpu = job["machine"], job["cpu"]
    system = make_system(
        machine, cpu, [job["driver"]], routed=job["routed"], placed=job["memory"], hide_program=True
    )
    system.exit_on_work_items = True
    system.readfile = REQUEST_FILE
    system.cpu.do_statistics_insts = False
    system.cpu.workload[0].input = os.devnull
    if job["script"]:
        customise(system, job["script"])
    if job["watched"] or job["has_until"]:
        count_entries(system, [*job["watched"], job["routines"]["stopped"]])
    finish(system)
    Root(full_system=False, system=system)
    m5.disableAllListeners()
    m5.instantiate()
    _m5.core.setLogLevel(_m5.core.LogLevel.WARN)  # or every pause would add a line to the log
    driver = Driver(
        system, job["routines"], branch_cycles(machine["core"]) if cpu == "minor" else 1
    )
    if job["thread_pointer"] is not None:
        driver.set_thread_pointer(job["thread_pointer"])
    interpreter = Interpreter(job, driver)
    interpreter.run(job["prologue"])
    return interpreter


def run_trials(job: Fields, interpreter: Interpreter) -> None:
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
        result = interpreter.run_trial(seed, bytes.fromhex(data))
        if index == 0:
            interpreter.check_constants()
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
    job = json.loads(Path("job.json").read_text())
    about = {"version": _m5.core.gem5Version, "has_tracing": _m5.core.TRACING_ON}
    Path("about.json").write_text(json.dumps(about))
    try:
        run_trials(job, start(job))
    except GuestFault as fault:
        fail(f"guest fault: {fault}")
    except ScriptFault as fault:
        fail(f"script fault: {fault}")
    os._exit(0)  # gem5 would write statistics that nobody reads


main()
