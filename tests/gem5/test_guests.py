"""Does gem5 run the code that the built-in engine sends to it, and stop code that goes wrong?"""

import struct

import pytest
from helpers import assembly_workload, c_workload, cli, refusal
from toolchains import elf_workload, link

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("gem5")]

ARMV7 = ".arch armv7-a; .arch_extension idiv; .fpu neon\n"


def output_on_gem5(path, *arguments):
    outcome = cli("run", path, "--engine", "gem5", "--json", *arguments)
    assert outcome.code == 0, outcome.err
    return bytes.fromhex(outcome.json["output"])


def test_thumb_aes():
    """`run` checks the ciphertext."""
    thumb = "--cflags=-mthumb -mcpu=cortex-a7"
    assert "cortex-a5" in refusal("run", "aes-ttable", thumb)
    assert len(output_on_gem5("aes-ttable", thumb)) == 16


@pytest.mark.parametrize("cpu", ["minor", "timing"])
def test_floating_point_vectors_and_division(tmp_path, cpu):
    body = """
        vld1.32 {q0}, [r1]; vadd.i32 q0, q0, q0; vst1.32 {q0}, [r2]
        vmov.f32 s0, #1.5; vmul.f32 s0, s0, s0; vstr s0, [r2]
        movw r0, #1000; mov r3, #7; udiv r0, r0, r3; str r0, [r2, #4]
    """
    path = assembly_workload(tmp_path, ARMV7 + body)
    output = output_on_gem5(path, "--cpu", cpu, "--input", struct.pack("<4I", 1, 2, 3, 4).hex())

    assert "--engine gem5" in refusal("run", path)
    assert struct.unpack("<f3I", output) == (2.25, 142, 6, 8)


def test_swp_which_gem5_gets_wrong_is_warned_of(tmp_path):
    path = assembly_workload(tmp_path, "swp r0, r3, [r2]")
    assert "wrong if block reached one" in cli("run", path, "--engine=gem5", "--cpu=timing").err


def test_stack_arguments_and_init_calls(tmp_path):
    source = """
        static int base;
        void prepare(int value) { base = value; }
        void block(int a, int b, int c, int d, int e, int *out) { *out = base + a + b + c + d + e; }
    """
    calls = {"block": "block(1, 2, 3, 4, 5, output)", "extra": 'init = ["prepare(100)"]'}
    assert output_on_gem5(c_workload(tmp_path, source, **calls))[0] == 115


@pytest.mark.parametrize("architecture", ["armv5te", "armv7-a"])  # a kernel helper, or a register
def test_static_glibc_with_thread_local_variables(tmp_path, architecture):
    source = """
        #include <string.h>
        __thread int counter = 41;
        void block(char *out, int size) { memset(out, 7, size); out[0] = ++counter; }
        int main(void) { return 0; }
    """
    elf = link(tmp_path, {"app.c": source}, "-static", f"-march={architecture}")
    path = elf_workload(elf, "block(output, 16)", extra="key_bytes = 16\nblock_bytes = 16")
    assert output_on_gem5(path) == bytes([42, *[7] * 15])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("mov r0, #64; ldr r0, [r0]", "unmapped address 0x40 just after `mov r0, #0x40` at block"),
        ("mov r3, #0; .inst 0xe7f000f0", "unknown in gem5 just after `mov r3"),
        ("mov r7, #20; svc #0; mov r0, #0", "system call with `svc #0` at block+0x4"),
        ("adr r0, block; str r0, [r0]", "wrote to the read-only address 0x10000"),
        ("add r0, r1, #1; ldm r0, {r2, r3}", "unaligned LDM"),
        (ARMV7 + "wfi", "kernel at the first instruction"),
        ("1: b 1b", "ran past 10,000 instructions"),
    ],
)
def test_a_guest_that_goes_wrong_is_stopped(tmp_path, body, expected):
    path = assembly_workload(tmp_path, body)
    assert expected in refusal("run", path, "--engine", "gem5", "--max-instructions", 10_000)
