"""Instructions in the engine's decoded form. No Python decodes one itself."""

from functools import lru_cache
from typing import NamedTuple

from coldcache.engines import _native
from coldcache.program.segment import Segment, read_memory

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


@lru_cache(maxsize=1 << 16)
def decode(word: int) -> Instruction:
    fields = _native.decode(word)
    for name in ("tests", "reads", "writes", "registers"):
        mask = fields[name]
        fields[name] = frozenset(bit for bit in range(mask.bit_length()) if mask >> bit & 1)
    return Instruction(**fields)


def instruction_at(segments: tuple[Segment, ...], address: int) -> Instruction:
    return decode(int.from_bytes(read_memory(segments, address, 4), "little"))
