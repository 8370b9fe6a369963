"""A machine file's `core` table. docs/machines.md describes each field."""

from typing import Annotated, Literal

from pydantic import Field

from coldcache.support.schema import AnyCase, Integer, Schema

Cycles = Annotated[Integer, Field(ge=1, le=255)]
Delay = Annotated[Integer, Field(ge=0, le=255)]


class Core(Schema):
    """Instruction timing on cache hits. A delay stalls an instruction that uses the result next."""

    isa: Annotated[Literal["armv4", "armv4t", "armv5te"], AnyCase]
    clock_mhz: Annotated[Integer, Field(ge=1, le=100_000)] = 200  # only for a program's own clock
    alu_cycles: Cycles
    register_shift_cycles: Cycles
    rrx_cycles: Cycles | None = None
    shifted_operand_delay: Delay = 0
    skipped_cycles: Cycles
    skipped_load_pc_cycles: Cycles | None = None
    skipped_ldm_pc_extra_cycles: Delay | None = None
    load_cycles: Cycles
    word_load_delay: Delay
    byte_load_delay: Delay
    halfword_load_delay: Delay
    signed_load_delay: Delay
    store_cycles: Cycles
    ldm_extra_cycles: Delay
    stm_extra_cycles: Delay
    multiple_min_cycles: Cycles
    taken_branch_cycles: Cycles
    indirect_branch_cycles: Cycles
    load_pc_cycles: Cycles
    ldm_pc_extra_cycles: Delay
    ldm_pc_min_cycles: Cycles = 1
    branch_target_entries: Annotated[Integer, Field(ge=0, le=1 << 16)] = 0
    predicted_branch_cycles: Cycles = 1
    multiply_cycles: Cycles
    multiply_step_bits: tuple[Annotated[Integer, Field(ge=1, le=32)], ...]
    multiply_steps_confirmed: bool = False
    accumulate_extra_cycles: Delay
    long_multiply_extra_cycles: Delay
    multiply_delay: Delay
    multiply_overlaps: bool = False
    stored_pc_offset: Literal[8, 12] = 8
    doubleword_alignment: Literal[4, 8] = 4
    aes_instructions: bool = False
    aes_cycles: Cycles = 1
    aes_delay: Delay = 0
