"""Is configs/gem5 usable with gem5 alone?"""

import runpy
import subprocess
import sys

import pytest

import coldcache
from coldcache.engines.gem5.process import CONFIGS

PROGRAM = """
    .global _start
_start:
    ldr r0, [sp]
    mov r1, #0x30000
    mov r2, #255
1:  ldrb r0, [r1, r2]
    subs r2, r2, #1
    bpl 1b
    mov r7, #1      @ exit, with the table's first byte
    svc #0
    .data
    .fill 256, 1, 42
"""


@pytest.mark.parametrize("machine", coldcache.builtin_machines(), ids=lambda machine: machine.name)
def test_it_reads_machine_files_as_coldcache_does(machine):
    read = runpy.run_path(str(CONFIGS / "machine_file.py"))["read_machine"](machine.name)
    expected = machine.model_dump(mode="json")

    assert read["line_bytes"] == expected["line_bytes"]
    for table in ("core", "memory", "icache", "dcache", "minicache", "l2", "itlb", "dtlb"):
        assert read[table] == {key: expected[table][key] for key in read[table]}


def test_help(gem5, tmp_path):
    command = [gem5, CONFIGS / "strongarm.py", "--help"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "--route" in shown.stdout


def test_a_program_runs_and_its_statistics_can_be_read(gem5, tmp_path):
    (tmp_path / "sum.s").write_text(PROGRAM)
    (tmp_path / "link.ld").write_text("SECTIONS { .text 0x10000 : {} .data 0x30000 : {} }")
    zig = [sys.executable, "-m", "ziglang"]
    for step in ("cc -target arm-freestanding-eabi -c sum.s", "ld.lld -T link.ld sum.o -o sum"):
        subprocess.run([*zig, *step.split()], cwd=tmp_path, check=True)

    command = [gem5, CONFIGS / "strongarm.py", "--route", "0x30000+256", "sum"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert ran.returncode == 42, ran.stderr
    stats = coldcache.read_stats(tmp_path / "m5out" / "stats.txt").iloc[0]
    assert stats["system.minicache.overallAccesses::total"] == 256
    assert stats["system.minicache.overallMshrMisses::total"] == 8
    assert stats["system.dcache.overallAccesses::total"] == 1  # the load from the stack
