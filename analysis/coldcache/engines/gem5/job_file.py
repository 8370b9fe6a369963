"""Writing a job for configs/gem5/run_job.py, whose Python has neither coldcache nor NumPy."""

import json
import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from coldcache.engines.job import Job
from coldcache.errors import InputError
from coldcache.experiments.experiment import EngineChoice
from coldcache.experiments.layout import Layout, free_area
from coldcache.experiments.steps import KernelFlush, Repeat, Step, Store, Touch
from coldcache.machine.model import Machine
from coldcache.program.build import build_image
from coldcache.program.image import Image
from coldcache.program.segment import PAGE_BYTES, Segment, write_memory
from coldcache.support.files import BUILTIN_FOLDER, note_input, readable_path

# gem5 would take many minutes to reach the built-in engine's default.
DEFAULT_MAX_INSTRUCTIONS = 5_000_000

_ELF_ENTRY_OFFSET = 24
_MOV_PC_TOP_BYTE = 0xE3A0_F400  # mov pc, #byte << 24


def write_job(job: Job, jobs: int, folder: Path) -> None:
    machine, guest = job.machine, job.guest
    driver, segments = build_driver(job), _patched(job)
    program = bytearray(driver.content)
    struct.pack_into("<I", program, _ELF_ENTRY_OFFSET, driver.symbols.resolve("serve").address)
    (folder / "driver.elf").write_bytes(program)

    load = [Store(segment.address, segment.data) for segment in segments if segment.data]
    # Between calls these hold nothing, and copying them would take longer than a trial.
    idle = {symbol.address for symbol in (guest.stack, *guest.streams.values())}
    variables = [s for s in segments if s.writable and s.address not in idle]
    own = segments[: len(guest.image.segments)]
    document = {
        "machine": machine.model_dump(mode="json"),
        "cpu": job.options.cpu,
        "jobs": 1
        if job.options.gem5_out or job.options.gem5_arg
        else jobs,  # forks share their files
        "keeps_output": job.options.gem5_out is not None,
        "script": job.options.gem5_script and str(script_of(job.options)),
        "max_instructions": _max_instructions(job.options),
        "driver": "driver.elf",
        "routines": {symbol.name: symbol.address for symbol in driver.symbols},
        "thread_pointer": guest.image.thread_pointer,
        "memory": [(segment.address, segment.end) for segment in guest.segments],
        "variables": [(segment.address, segment.end) for segment in variables],
        "constants": [(s.address, s.data.hex()) for s in own if not s.writable],
        "routed": machine.spans(guest.placement.routed_lines, machine.minicache),
        "prologue": _encode((*load, *job.plan.prologue), machine),
        "trial": _encode(job.plan.trial, machine),
        "switch": _encode(job.plan.switch, machine),
        "switch_seed_step": job.plan.switch_seed_step,
        "plan_variables": job.plan.variables,
        "watched": job.plan.watched,
        "has_until": job.plan.until is not None,
        "trials": [
            (int(seed), data.tobytes().hex())
            for seed, data in zip(job.seeds, job.data, strict=True)
        ],
    }
    (folder / "job.json").write_text(json.dumps(document))


def script_of(choice: EngineChoice) -> Path:
    path = readable_path(choice.gem5_script or "")
    note_input(path)
    if path.is_dir():
        raise InputError(f"--gem5-script names a folder, {choice.gem5_script}. Name a Python file.")
    return path


def build_driver(job: Job) -> Image:
    """Linked where the guest has nothing. An `until` needs an address that one MOV can hold."""
    base = Layout(job.guest.segments, PAGE_BYTES).add("driver", PAGE_BYTES).address
    base = base if job.plan.until is None else free_area(job.guest.segments)
    return build_image([BUILTIN_FOLDER / "harness" / "gem5_driver.S"], base=base)


def _patched(job: Job) -> tuple[Segment, ...]:
    """gem5 has no breakpoint, so the instruction at `until` becomes a jump to the driver."""
    if job.plan.until is None:
        return job.guest.segments
    jump = struct.pack("<I", _MOV_PC_TOP_BYTE | free_area(job.guest.segments) >> 24)
    return write_memory(job.guest.segments, job.plan.until, jump)


def _max_instructions(choice: EngineChoice) -> int:
    is_chosen = "max_instructions" in choice.model_fields_set
    return choice.max_instructions if is_chosen else DEFAULT_MAX_INSTRUCTIONS


def _encode(steps: Iterable[Step], machine: Machine) -> list[tuple[str, dict[str, Any]]]:
    """Each step as the name of the interpreter's method, and its arguments."""
    encoded = []
    for step in steps:
        fields = dict(vars(step))
        match step:
            case Store():
                fields["data"] = step.data.hex()
            case Touch():
                fields["lines"] = machine.spans(step.lines, machine.minicache)
            case KernelFlush():
                fields["spared"] = [cache.name.lower() for cache in step.spared]
            case Repeat():
                fields["steps"] = _encode(step.steps, machine)
        encoded.append((re.sub(r"(?<=.)(?=[A-Z])", "_", type(step).__name__).lower(), fields))
    return encoded
