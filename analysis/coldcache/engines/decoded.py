"""Instructions in the engine's decoded form. No Python decodes one itself."""

from functools import lru_cache
from typing import NamedTuple

from coldcache.engines import _native
from coldcache.program.segment import Segment, read_memory

Jump = _native.Jump

SP, LR, PC, NO_REGISTER = 13, 14, 15, 16
NEGATIVE, ZERO, CARRY, OVERFLOW = FLAGS = range(17, 21)  # each counts as a register


class Instruction(NamedTuple):
    """engine/isa/instruction.hpp describes the fields."""

    operation: str  # the `kName` of a struct in engine/isa/operations
    length: int
    tests: frozenset[int]
    reads: frozenset[int]
    writes: frozenset[int]
    registers: frozenset[int]
    rd: int
    rd_high: int
    rn: int
    rm: int
    rs: int
    immediate: int
    amount: int
    opcode: str
    is_load: bool
    is_pre_indexed: bool
    writes_back: bool
    pc_offset: int
    next_it: int


@lru_cache(maxsize=1 << 16)
def decode(code: bytes, is_thumb: bool = False, it: int = 0) -> Instruction:
    """The instruction that starts these four bytes."""
    fields = [*_native.decode(code, is_thumb, it)]
    fields[2:6] = map(_registers, fields[2:6])
    return Instruction(*fields)


@lru_cache(maxsize=1 << 12)
def _registers(mask: int) -> frozenset[int]:
    return frozenset(bit for bit in range(mask.bit_length()) if mask >> bit & 1)


def jump_at(segments: tuple[Segment, ...], pc: int) -> _native.Jump:
    """What is no call or plain branch is OTHER, even if it does not jump."""
    return _native.kind_of_jump(
        pc, lambda address, size: int.from_bytes(read_memory(segments, address, size), "little")
    )


def instruction_at(segments: tuple[Segment, ...], pc: int, it: int = 0) -> Instruction:
    """A pc has bit 0 set in Thumb code. `it` is the `next_it` of the instruction before."""
    return decode(read_memory(segments, pc & ~1, 4).ljust(4, b"\0"), bool(pc & 1), it)
