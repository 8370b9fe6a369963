"""Do small programs, whose cost is known, cost that on gem5? MinorCPU is tuned on these alone."""

from functools import cache

import numpy as np
import pytest
from helpers import assembly_workload

import coldcache

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("gem5")]

REPEATS = 32
TABLES = """
    .global near, routed
    .type near, %object
    .type routed, %object
near: .space 256
    .size near, 256
    .balign 4096
routed: .space 256
    .size routed, 256
"""

# Instructions, and their cycles by the SA-1110's machine file and on MinorCPU. r2 points to the
# output, r4 to `near` and r5 to `routed`; r6, r7 and r8 take 1, 2 and 3 steps to multiply by.
PIPELINE = {
    "add r0, r0, r0, lsl #2": (1, 1),
    "add r0, r0, r0, lsl r6": (2, 2),
    "addeq r0, r0, #1": (1, 1),
    "ldr r0, [r4]": (1, 1),
    "ldr r0, [r4]; add r1, r1, #1": (2, 2),
    "ldr r0, [r4]; add r1, r1, r0": (3, 3),
    "ldrb r0, [r4]; ldrb r1, [r4, r0]": (3, 3),
    "ldrb r0, [r5]; ldrb r1, [r5, r0]": (3, 3),
    "ldr r0, [r4], #4": (1, 1),
    "str r0, [r4]": (1, 1),
    "str r0, [r4], #4": (1, 1),
    "ldr r0, [r4]; str r0, [r4, #8]": (3, 3),
    "ldm r4, {r0, r1, r3, r9}": (4, 4),
    "stm r4, {r0, r1, r3, r9}": (4, 4),
    "push {r0, r1}; pop {r3, r9}": (4, 4),
    "mul r0, r1, r6": (1, 1),
    "mul r0, r1, r7": (2, 2),
    "mla r0, r1, r8, r3": (3, 3),
    "umull r0, r3, r1, r7": (3, 3),
    "smull r0, r3, r1, r8": (4, 4),
    "b 1f; nop; 1:": (2, 2),
    "beq 1f; 1:": (1, 1),
    "bl 1f; b 2f; 1: mov pc, lr; 2:": (6, 6),
    # The gaps that docs/gem5.md lists.
    "ldm r4, {r0, r1, r3}": (3, 4),
    "ldrsb r0, [r4]; add r1, r1, r0": (4, 3),
    "mul r0, r1, r6; add r3, r3, r0": (3, 2),
}


def measure(folder, bodies, *, blocks=1, **options):
    """The counts of each body's last block, less an empty body's. The input picks the body."""
    cases = ["", *bodies]
    jumps = "\n".join(f"b body{index}" for index in range(len(cases)))
    code = "\n".join(f".balign 32; body{i}: {body}\n b leave" for i, body in enumerate(cases))
    program = f"""
        mov r12, lr
        ldr r4, =near; ldr r5, =routed
        mov r6, #1; mov r7, #1 << 16; movs r8, #1 << 28
        ldrb r1, [r1]
        add pc, pc, r1, lsl #2
        .word 0
        {jumps}
        .ltorg
    leave: mov pc, r12
        {code}
    """
    path = assembly_workload(folder, program, data=TABLES, extra='route = ["routed"]')
    subject = coldcache.experiment(path, **options)
    trials = coldcache.draw_trials(subject, len(cases), blocks=blocks, key=bytes(16))
    trials.inputs[:, :, 0] = np.arange(len(cases))[:, None]
    rows = coldcache.simulate(subject, trials, per_block=True).counts[:, -1]
    return [{name: int(row[name] - rows[0][name]) for name in rows.dtype.names} for row in rows[1:]]


@pytest.fixture(scope="module")
def pipeline_cycles(tmp_path_factory):
    @cache
    def on(engine):
        bodies = [f".rept {REPEATS}\n{code}\n.endr" for code in PIPELINE]
        allocating = ["dcache.write_allocate=true"]
        folder = tmp_path_factory.mktemp(engine)
        rows = measure(folder, bodies, blocks=4, engine=engine, set=allocating)
        return {code: row["cycles"] / REPEATS for code, row in zip(PIPELINE, rows, strict=True)}

    return on


@pytest.mark.parametrize("code", PIPELINE)
def test_cycles_on_hits(pipeline_cycles, code):
    measured = (pipeline_cycles("builtin")[code], pipeline_cycles("gem5")[code])
    assert measured == pytest.approx(PIPELINE[code], abs=0.15)


def chain(base, stride):
    """Eight loads, each of which waits for the one before."""
    return "mov r0, #0\n" + f"ldr r1, [{base}, r0]; add r0, r0, r1; add r0, r0, #{stride}\n" * 8


@pytest.mark.parametrize(("cpu", "fill"), [("timing", 40), ("minor", 40), ("minor", 93)])
def test_a_fill_costs_what_the_machine_file_says(tmp_path, cpu, fill):
    """Eight lines thrash caches of four, and one line does not. The code is warm."""
    fields = {"dcache.size": 128, "dcache.ways": 2, "minicache.size": 128}
    fields["memory.line_fill_cycles"] = fill
    bodies = [chain("r4", 0), chain("r4", 32), chain("r5", 0), chain("r5", 32)]
    rows = measure(tmp_path, bodies, blocks=3, engine="gem5", cpu=cpu, set=fields)

    for hits, misses, cache_name in ((*rows[:2], "dcache"), (*rows[2:], "minicache")):
        fills = misses[f"{cache_name}_misses"] - hits[f"{cache_name}_misses"]
        assert fills >= 8
        assert (misses["cycles"] - hits["cycles"]) / fills == pytest.approx(fill, abs=1)


@pytest.mark.parametrize("cpu", ["timing", "minor"])
def test_the_mini_cache_takes_its_lookups_and_adds_nothing_to_a_hit(tmp_path, cpu):
    bodies = [chain("r4", 32), chain("r5", 32)]
    near, routed = measure(tmp_path, bodies, start="warm", blocks=2, engine="gem5", cpu=cpu)

    assert near["cycles"] == routed["cycles"]
    assert (near["dcache_accesses"], near["minicache_accesses"]) == (8, 0)
    assert (routed["dcache_accesses"], routed["minicache_accesses"]) == (0, 8)
    assert near["dcache_misses"] == routed["minicache_misses"] == 0


@pytest.mark.parametrize(("cpu", "cycles"), [("timing", 1), ("minor", 2)])
def test_the_driver_is_in_no_count_and_no_cache(tmp_path, cpu, cycles):
    """A bare return, in caches of one line, with every cache flushed before the third call."""
    one_line = {f"{name}.size": 32 for name in ("icache", "dcache")}
    one_line |= {f"{name}.ways": 1 for name in ("icache", "dcache")}
    options = {"set": one_line, "switch_every": 2, "os": "linux", "pollute_data": 0}
    subject = coldcache.experiment(
        assembly_workload(tmp_path, ""), engine="gem5", cpu=cpu, **options
    )
    trials = coldcache.draw_trials(subject, 1, blocks=4)
    rows = coldcache.simulate(subject, trials, per_block=True).counts[0, 1:]

    assert rows["instructions"].tolist() == [1, 1, 1, 1]
    assert rows["icache_misses"].tolist() == [1, 0, 1, 0]
    assert rows["cycles"][1::2].tolist() == [cycles] * 2
    assert rows["cycles"][::2].tolist() == pytest.approx([cycles + 40] * 2, abs=1)
    assert not rows["dcache_accesses"].any()
