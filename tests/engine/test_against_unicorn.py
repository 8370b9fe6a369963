"""Does each class of instruction leave the registers, flags and memory that Unicorn leaves?

The cases keep to what ARMv5TE defines. Unicorn does not rotate an unaligned word, so
test_instructions.py checks that by hand.
"""

import random
import struct
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import unicorn
from bare_engine import run_bare
from unicorn import arm_const

from coldcache.experiments.steps import Call, Collect, Feed
from coldcache.program.build import build_image
from coldcache.program.segment import Segment

CASES = 1500
BASE = 0x10000
UNICORN_RETURN = BASE + 0xFF0
MASK = 0xFFFF_FFFF
PC = 15
EDGES = (0, 1, 31, 32, 33, 255, 256, 0x7FFF, 0x8000, 0x8000_8000, 0x7FFF_FFFF, 0x8000_0000, MASK)


@cache
def frame():
    """The frame's bytes, and the address of each of its labels."""
    image = build_image([Path(__file__).with_name("one_instruction.S")])
    names = ("frame", "tested", "state", "scratch", "frame_end")
    linked = {name: image.symbols.resolve(name).address for name in names}
    code = image.read(linked["frame"], linked["frame_end"] - linked["frame"])
    return code, {name: address - linked["frame"] + BASE for name, address in linked.items()}


class Case(random.Random):
    """Random registers, flags and memory, which a generator may then adjust."""

    def __init__(self, seed):
        super().__init__(seed)
        self.r = [self.choice((self.getrandbits(32), self.choice(EDGES))) for _ in range(15)]
        self.flags = self.getrandbits(5) << 27
        self.memory = bytearray(self.randbytes(256))

    def bits(self, count):
        return self.getrandbits(count)

    def distinct(self, count):
        return self.sample(range(15), count)

    def address(self, alignment):
        return frame()[1]["scratch"] + self.randrange(80, 176, alignment)

    def landing(self):
        return frame()[1]["tested"] + self.choice((-8, 4, 8, 12, 16))

    def put(self, address, word):
        struct.pack_into("<I", self.memory, address - frame()[1]["scratch"], word)

    def shifted(self, value, kind, amount):
        signed = value - (value >> 31 << 32)
        rrx = value >> 1 | (self.flags >> 29 & 1) << 31
        rotated = (value | value << 32) >> amount if amount else rrx
        return (value << amount, value >> (amount or 32), signed >> (amount or 32), rotated)[kind]

    def addressing(self, rn, offset, address):
        """Random P, U and W bits, with the base set so that the access is to `address`."""
        pre, up, back = self.bits(1), self.bits(1), self.bits(1)
        self.r[rn] = (address - pre * (offset if up else -offset)) & MASK
        return pre << 24 | up << 23 | (back & pre) << 21 | rn << 16


def alu(case, operand, most_rn=16):
    opcode = case.bits(4)
    compares, moves = 8 <= opcode <= 11, opcode in (13, 15)
    rn, rd = 0 if moves else case.randrange(most_rn), 0 if compares else case.randrange(15)
    return opcode << 21 | (compares or case.bits(1)) << 20 | rn << 16 | rd << 12 | operand


def alu_immediate(case):
    return alu(case, 1 << 25 | case.bits(12))


def alu_shift_by_immediate(case):
    return alu(case, case.choice((0, case.bits(5))) << 7 | case.bits(2) << 5 | case.bits(4))


def alu_shift_by_register(case):
    rs, rm = case.randrange(15), case.randrange(15)
    case.r[rs] = case.choice((case.r[rs], case.randrange(70)))
    return alu(case, rs << 8 | case.bits(2) << 5 | 1 << 4 | rm, most_rn=15)


def multiply(case):
    high, low, rm = case.distinct(3)
    form = case.choice((0, 1, 4, 5, 6, 7))
    low = low if form else 0
    return (
        form << 21
        | case.bits(1) << 20
        | high << 16
        | low << 12
        | case.randrange(15) << 8
        | 0x90
        | rm
    )


def multiply_halves(case):
    high, low, rm, rs = case.distinct(4)
    form, halves = case.bits(2), case.bits(2)
    low = 0 if form == 3 or (form == 1 and halves & 1) else low
    return 0x0100_0080 | form << 21 | high << 16 | low << 12 | rs << 8 | halves << 5 | rm


def saturate(case):
    rn, rd, rm = (case.randrange(15) for _ in range(3))
    return 0x0100_0050 | case.bits(2) << 21 | rn << 16 | rd << 12 | rm


def count_leading_zeros(case):
    rd, rm = case.randrange(15), case.randrange(15)
    case.r[rm] >>= case.bits(5)
    return 0x016F_0F10 | rd << 12 | rm


def write_status(case):
    return case.choice((0x0128_F000 | case.randrange(15), 0x0328_F400 | case.bits(8)))


def word_or_byte(case):
    rn, rd, rm = case.distinct(3)
    is_byte = case.bits(1)
    offset = operand = case.bits(12)
    if case.bits(1):
        kind, amount = case.bits(2), case.choice((0, case.bits(5)))
        offset = case.shifted(case.r[rm], kind, amount)
        operand = 1 << 25 | amount << 7 | kind << 5 | rm
    mode = case.addressing(rn, offset, case.address(1 if is_byte else 4))
    return 0x0400_0000 | mode | is_byte << 22 | case.bits(1) << 20 | rd << 12 | operand


def extra_transfer(case, rd, form, alignment):
    rn, rm = case.sample([r for r in range(15) if r not in (rd, rd + 1)], 2)
    offset, operand = case.r[rm], rm
    if case.bits(1):
        offset = case.bits(8)
        operand = 1 << 22 | offset >> 4 << 8 | offset & 15
    return case.addressing(rn, offset, case.address(alignment)) | rd << 12 | form | operand


def halfword_or_signed(case):
    forms = {0xB0: 2, 0x10_00B0: 2, 0x10_00D0: 1, 0x10_00F0: 2}
    return extra_transfer(case, case.randrange(15), *case.choice(list(forms.items())))


def doubleword(case):
    return extra_transfer(case, case.randrange(0, 14, 2), case.choice((0xD0, 0xF0)), 8)


def multiple(case):
    rn, other = case.distinct(2)
    back, is_load = case.bits(1), case.bits(1)
    registers = case.bits(15 if is_load else 16) & ~(back << rn) | 1 << other
    case.r[rn] = case.address(4)
    return 0x0800_0000 | case.bits(2) << 23 | back << 21 | is_load << 20 | rn << 16 | registers


def swap(case):
    rn, rd, rm = case.distinct(3)
    is_byte = case.bits(1)
    case.r[rn] = case.address(1 if is_byte else 4)
    return 0x0100_0090 | is_byte << 22 | rn << 16 | rd << 12 | case.choice((rd, rm))


def branch(case):
    distance = case.landing() - frame()[1]["tested"] - 8
    return 0x0A00_0000 | case.bits(1) << 24 | distance >> 2 & 0xFF_FFFF


def branch_to_register(case):
    rm = case.randrange(15)
    case.r[rm] = case.landing()
    return case.choice((0x012F_FF10, 0x012F_FF30, 0x01A0_F000)) | rm


def load_pc(case):
    rn, address = case.randrange(15), case.address(4)
    case.put(address, case.landing())
    if case.bits(1):
        offset = case.bits(12)
        return 0x0410_F000 | case.addressing(rn, offset, address) | offset
    case.r[rn] = address
    return 0x0810_0000 | rn << 16 | 1 << PC | case.bits(15)  # ldmda: the pc comes from [rn]


def literal_load(case):
    offset = case.address(4) - frame()[1]["tested"] - 8
    return 0x059F_0000 | case.bits(1) << 22 | case.randrange(15) << 12 | offset


CLASSES = [
    alu_immediate,
    alu_shift_by_immediate,
    alu_shift_by_register,
    multiply,
    multiply_halves,
    saturate,
    count_leading_zeros,
    write_status,
    word_or_byte,
    halfword_or_signed,
    doubleword,
    multiple,
    swap,
    branch,
    branch_to_register,
    load_pc,
    literal_load,
]


def draw(generate, number):
    case = Case(f"{generate.__name__} {number}")
    word = case.choice((14, case.randrange(15))) << 28 | generate(case)
    code, labels = frame()
    memory = bytearray(code)
    struct.pack_into("<I", memory, labels["tested"] - BASE, word)
    struct.pack_into("<16I", memory, labels["state"] - BASE, *case.r, case.flags)
    memory[labels["scratch"] - BASE :] = case.memory
    return word, bytes(memory)


@pytest.mark.parametrize("generate", CLASSES, ids=lambda generate: generate.__name__)
@pytest.mark.usefixtures("both_methods")
def test_instructions_agree(generate):
    code, labels = frame()
    state, state_size = labels["state"], labels["frame_end"] - labels["state"]
    cases = [draw(generate, number) for number in range(CASES)]
    measured = run_bare(
        [Segment(BASE, len(code), code, writable=True, executable=True)],
        [Feed(BASE, len(code)), Call(BASE, (), 0, "unmeasured"), Collect(state, state_size)],
        data=np.array([np.frombuffer(memory, np.uint8) for _, memory in cases]),
        output_bytes=state_size,
        machine="xscale",
    )

    reference = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM)
    reference.ctl_set_cpu_model(arm_const.UC_CPU_ARM_926)
    reference.mem_map(BASE, 0x1000)
    reference.reg_write(arm_const.UC_ARM_REG_CPSR, 0x10)
    for (word, memory), output in zip(cases, measured.outputs, strict=True):
        reference.mem_write(BASE, memory)
        reference.ctl_remove_cache(BASE, BASE + len(code))
        reference.reg_write(arm_const.UC_ARM_REG_LR, UNICORN_RETURN)
        reference.emu_start(BASE, UNICORN_RETURN)
        assert output.tobytes() == reference.mem_read(state, state_size), f"{word:#010x}"
