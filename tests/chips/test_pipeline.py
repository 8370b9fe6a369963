"""Does the cycle counter read what it reads on a chip?

Each figure is the difference of two reads of CYCCNT around so many copies of a sequence. Those of
the chips are from CMEmu's instruction tests, on which the model was worked out. The others
follow from its rules.
"""

import numpy as np
import pytest

import coldcache

FRAME = """
    .syntax unified
    .thumb
    .text
    .global measure
    .type measure, %function
measure:
    push {{r4-r11, lr}}
    mov r8, r0
    mov r5, r1
    ldr r4, =constant
    ldr r6, ={a}
    ldr r7, ={b}
    ldr r0, =0xe0001000
    .irp count, 0, 1, 2, 3
    .balign 16
    isb
    ldr.w r2, [r0, #4]
    .rept \\count
    {sequence}
    .endr
    ldr.w r3, [r0, #4]
    sub r3, r2
    str r3, [r8], #4
    .endr
    pop {{r4-r11, pc}}
    .ltorg
    .balign 16
constant:
    .word 1, 2
"""


def counted(folder, machine, sequence, a=0x2DA0, b=0x480, **options):
    """r5 points to RAM and r4 to flash, and r6 and r7 are `a` and `b`."""
    (folder / "a.S").write_text(FRAME.format(sequence=sequence, a=a, b=b))
    (folder / "a.toml").write_text(
        'sources = ["a.S"]\nbuffers = { out = 16, ram = 16 }\n[calls.f]\ncall = "measure(out, ram)"'
    )
    result = coldcache.run(folder / "a.toml", machine=machine, **options)
    return np.frombuffer(result.buffers["out"], "<u4").tolist()


@pytest.mark.parametrize(
    ("sequence", "chip"),
    [
        ("ldr.n r1, [r5]", [1, 4, 5, 6]),  # loads pipeline,
        ("ldr.n r1, [r5]; ldr.n r1, [r4]", [1, 6, 10, 14]),  # but not from one bus to another,
        ("ldr.n r1, [r5]; str.n r1, [r5, #4]", [1, 5, 8, 11]),  # nor after a store
        ("str.w r1, [r5, #4]", [1, 4, 5, 6]),
        ("add.w r7, r6, r7; ldr.n r6, [r5]", [1, 5, 8, 11]),
        ("ldrd r6, r7, [r4]", [1, 5, 8, 11]),
        ("b.n 1f; nop; nop; nop; 1:", [1, 4, 6, 8]),
        ("umull r9, r10, r6, r7; b.w 1f; .space 16; 1:", [1, 7, 12, 17]),
    ],
)
def test_stm32f100(tmp_path, sequence, chip):
    assert counted(tmp_path, "stm32f100", sequence) == chip


def test_two_wait_states_on_cc2650(tmp_path):
    """Data goes before code, and they share a line buffer."""
    uncached = {"flash.starts_cached": False}
    assert counted(tmp_path, "cc2650", "ldr.w r1, [r4]", set=uncached) == [3, 9, 10, 15]


def cost(folder, machine, instruction, a, b):
    *_, two, three = counted(folder, machine, instruction, a, b, set={"memory.line_fill_cycles": 0})
    return three - two


@pytest.mark.parametrize(
    ("dividend", "divisor", "cycles"),
    [(0, 5, 2), (5, 0, 2), (3, 8, 3), (9, 8, 5), (0xFF, 8, 6), (0xFFFF_FFFF, 1, 12)],
)
def test_a_divide_takes_a_cycle_for_each_four_bits_of_its_quotient(
    tmp_path, dividend, divisor, cycles
):
    assert cost(tmp_path, "stm32f407", "udiv r1, r6, r7", dividend, divisor) == cycles


@pytest.mark.parametrize(
    ("a", "b", "cycles"), [(0, -1, 3), (7, 9, 3), (1 << 16, 1 << 20, 3), (7, -1, 4), (-1, -1, 5)]
)
def test_only_the_m3_skips_the_zero_halves_of_a_long_multiply(tmp_path, a, b, cycles):
    assert cost(tmp_path, "stm32f100", "umull r1, r9, r6, r7", a, b) == cycles
    assert cost(tmp_path, "stm32f407", "umull r1, r9, r6, r7", a, b) == 1


@pytest.mark.parametrize(
    ("sequence", "cycles"),
    [  # GCC's cortex-m4-fpu.md: integer instructions complete out of order with these two
        ("vdiv.f32 s0, s1, s2", 14),
        ("vsqrt.f32 s0, s1; .rept 13; adds r6, #1; .endr", 14),
        ("vdiv.f32 s0, s1, s2; .rept 20; adds r6, #1; .endr", 21),
        ("vdiv.f32 s0, s1, s2; vmov r1, s3; .rept 6; adds r6, #1; .endr", 21),
        ("vmla.f32 s0, s1, s2; adds r6, #1; adds r6, #1", 3),
    ],
)
@pytest.mark.usefixtures("both_methods")
def test_integer_work_goes_on_beside_the_floating_point_unit(tmp_path, sequence, cycles):
    assert cost(tmp_path, "stm32f407", f".fpu fpv4-sp-d16; {sequence}", 0, 0) == cycles


def test_loads_pipeline_only_within_one_sram(tmp_path):
    pair = "ldr r1, [r6]; ldr r1, [r7]"
    assert cost(tmp_path, "stm32f407", pair, 0x2001_C000, 0x2001_D000) == 2
    assert cost(tmp_path, "stm32f407", pair, 0x2001_B000, 0x2001_D000) == 4


def test_a_long_multiply_takes_two_cycles_on_a_cortex_a5(tmp_path):
    cycles = []
    for count in (10, 20):
        body = f".rept {count}; umull r0, r1, r2, r3; umull r12, r1, r2, r3; .endr"
        (tmp_path / "a.S").write_text(f".global f\nf: {body}; bx lr")
        (tmp_path / "a.toml").write_text('sources = ["a.S"]\n[calls.f]\ncall = "f()"')
        cycles.append(coldcache.run(tmp_path / "a.toml", machine="cortex-a5", start="warm"))
    assert cycles[1].total.cycles - cycles[0].total.cycles == 20 * 2
