"""Does a guest that goes wrong get a message that says where, and never harm the host?"""

import random
import signal
import struct
import subprocess
import sys

import pytest
from bare_engine import run_bare
from helpers import assembly_workload, cli, refusal

from coldcache import GuestError
from coldcache.experiments.steps import Call
from coldcache.program.segment import Segment


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mov r3, #0x40; ldr r3, [r3]", ["loads from 0x40", "(block+0x4)", "`ldr r3, [r3]`"]),
        ("mvn r3, #0; strb r3, [r3]", ["stores to 0xffffffff", "(block+0x4)"]),
        ("nop; str r3, [pc]", ["read-only", "(block+0x4)"]),
        ("nop; mov pc, #0", ["reached 0x0", "last branch", "(block+0x4)"]),
        ("nop; mov pc, r0", ["(key), which holds no code"]),
        ("nop; .word 0xe7f000f0", ["undefined", "(block+0x4)"]),
        ("nop; .word 0xe3001234", ["movw", "cortex-a5"]),
        ("nop; .word 0xee300a00", ["vadd", "cortex-a5"]),
        ("nop; svc #0", ["system call", "(block+0x4)"]),
        ("nop; bx lr", ["`bx lr`", "ARMv4T", "core.isa=armv5te"]),
        ("nop; clz r0, r0", ["`clz r0, r0`", "ARMv5TE", "--machine xscale"]),
        ("nop; add pc, pc, #1; nop; nop", ["Thumb", "(block+0x4)", "--engine gem5"]),
        ("nop; cdp p7, 1, c0, c1, c2, 0", ["core.aes_instructions"]),
        ("nop; ldrh r3, [r0, #1]", ["unaligned", "(key+0x1)"]),
        ("1: push {r0-r12}; b 1b", ["limit of 1 MiB"]),
        ("nop; b .", ["1,000,000 instructions", "(block+0x4)", "--max-instructions"]),
    ],
)
def test_a_fault_is_named_and_placed(tmp_path, body, expected):
    message = refusal("run", assembly_workload(tmp_path, body), "--max-instructions", 1_000_000)
    for text in expected:
        assert text in message


def test_a_call_may_use_all_its_instructions(tmp_path):
    path = assembly_workload(tmp_path, "nop; nop")
    assert cli("run", path, "--max-instructions", 3).code == 0
    assert "without returning" in refusal("run", path, "--max-instructions", 2)


@pytest.mark.parametrize("machine", ["sa1110", "xscale", "arm7tdmi"])
def test_random_code_returns_or_faults(machine):
    draw = random.Random(machine)
    faults = set()
    for _ in range(60):
        # ALU operations and transfers are likelier, so that a run gets somewhere.
        words = [
            draw.getrandbits(32) & draw.choice((~0, 0xF3FF7FEF, 0xF5FF70FF)) for _ in range(256)
        ]
        memory = Segment(0, 1 << 24, struct.pack("<256I", *words), True, True)
        try:
            run_bare(
                [memory], [Call(0, (), 0x8000, "measured")], machine=machine, max_instructions=5000
            )
        except GuestError as error:
            faults |= {word for word in ("undefined", "mapped", "returning") if word in str(error)}
    assert faults >= {"undefined", "mapped"}


ENDLESS_RUN = """
import sys, threading
from coldcache.cli.app import main

def announce():
    while threading.active_count() < 3:  # the engine's thread is the third
        threading.Event().wait(0.01)
    print(flush=True)

threading.Thread(target=announce, daemon=True).start()
main(["run", sys.argv[1], "--max-instructions", str(2**60)])
"""


def test_ctrl_c_stops_an_endless_run(tmp_path):
    path = assembly_workload(tmp_path, "b .")
    refusal("run", path, "--max-instructions", 1)  # compiles it
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_RUN, path],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert b"Traceback" not in errors
