"""A machine file's `core` table. docs/machines.md describes each field."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from coldcache.support.names import choose
from coldcache.support.schema import AnyCase, Integer, Schema

Cycles = Annotated[Integer, Field(ge=1, le=255)]
Delay = Annotated[Integer, Field(ge=0, le=255)]
PIPELINES = ("cortex-m3", "scoreboard")  # folders of engine/pipelines
Isa = Literal["armv4", "armv4t", "armv5te", "armv6-m", "armv7-m", "armv7e-m", "armv7-a"]

# The names are those of engine/isa/features.hpp.
_ARMV6 = ("armv4t", "armv5", "armv6")
FEATURES: dict[str, tuple[str, ...]] = {
    "armv4": (),
    "armv4t": ("armv4t",),
    "armv5te": ("armv4t", "armv5", "armv5te"),
    "armv6-m": (*_ARMV6, "m-profile"),
    "armv7-m": (*_ARMV6, "m-profile", "thumb2", "divide"),
    "armv7e-m": (*_ARMV6, "m-profile", "thumb2", "divide", "dsp"),
    "armv7-a": (*_ARMV6, "a-profile", "armv5te", "thumb2", "dsp"),
}
_FLOAT_FEATURES = {
    "none": (),
    "single": ("float", "fused-float"),
    "double": ("float", "fused-float", "double"),
}

_REQUIRED = ("multiply_cycles", "accumulate_extra_cycles", "long_multiply_extra_cycles")
_REQUIRED_BY_SCOREBOARD = (
    *("alu_cycles", "register_shift_cycles", "skipped_cycles", "load_cycles", "word_load_delay"),
    *("byte_load_delay", "halfword_load_delay", "signed_load_delay", "store_cycles"),
    *("ldm_extra_cycles", "stm_extra_cycles", "multiple_min_cycles", "taken_branch_cycles"),
    *("indirect_branch_cycles", "load_pc_cycles", "ldm_pc_extra_cycles", "multiply_step_bits"),
    "multiply_delay",
)
_FLOAT_FIELDS = ("float_cycles", "float_multiply_add_cycles", "float_divide_cycles")
# The Cortex-M3 pipeline works the others out.
_TAKEN_BY_CORTEX_M3 = (
    *("isa", "pipeline", "fpu", "clock_mhz", "system_cycles", *_REQUIRED, *_FLOAT_FIELDS),
    *("multiply_step_bits", "multiply_skips_halves", "multiply_steps_confirmed"),
)


class Core(Schema):
    """Instruction timing on cache hits. A delay stalls an instruction that uses the result next."""

    isa: Annotated[Isa, AnyCase]
    pipeline: Annotated[str, AfterValidator(partial(choose, "pipeline", known=PIPELINES))] = (
        "scoreboard"
    )
    fpu: Annotated[Literal["none", "single", "double"], AnyCase] = "none"
    divide_instructions: bool = False  # which ARMv7-A leaves to each core
    clock_mhz: Annotated[Integer, Field(ge=1, le=100_000)] = 200  # only for a program's own clock
    alu_cycles: Cycles = 1
    register_shift_cycles: Cycles = 1
    rrx_cycles: Cycles | None = None
    shifted_operand_delay: Delay = 0
    skipped_cycles: Cycles = 1
    skipped_load_pc_cycles: Cycles | None = None
    skipped_ldm_pc_extra_cycles: Delay | None = None
    load_cycles: Cycles = 1
    word_load_delay: Delay = 0
    byte_load_delay: Delay = 0
    halfword_load_delay: Delay = 0
    signed_load_delay: Delay = 0
    store_cycles: Cycles = 1
    ldm_extra_cycles: Delay = 0
    stm_extra_cycles: Delay = 0
    multiple_min_cycles: Cycles = 1
    taken_branch_cycles: Cycles = 1
    thumb_call_extra_cycles: Delay = 1
    indirect_branch_cycles: Cycles = 1
    load_pc_cycles: Cycles = 1
    ldm_pc_extra_cycles: Delay = 0
    ldm_pc_min_cycles: Cycles = 1
    branch_target_entries: Annotated[Integer, Field(ge=0, le=1 << 16)] = 0
    predicted_branch_cycles: Cycles = 1
    multiply_cycles: Cycles
    multiply_step_bits: Annotated[
        tuple[Annotated[Integer, Field(ge=1, le=32)], ...], Field(max_length=255)
    ] = ()
    multiply_skips_halves: bool = False
    multiply_steps_confirmed: bool = False
    accumulate_extra_cycles: Delay
    long_multiply_extra_cycles: Delay
    multiply_delay: Delay = 0
    multiply_overlaps: bool = False
    system_cycles: Cycles | None = None
    float_cycles: Cycles = 1
    float_multiply_add_cycles: Cycles = 3
    float_divide_cycles: Cycles = 14
    stored_pc_offset: Literal[8, 12] = 8
    doubleword_alignment: Literal[4, 8] = 4
    aes_instructions: bool = False
    aes_cycles: Cycles = 1
    aes_delay: Delay = 0

    @property
    def features(self) -> tuple[str, ...]:
        options = ("divide",) * self.divide_instructions + ("aes",) * self.aes_instructions
        return (*FEATURES[self.isa], *_FLOAT_FEATURES[self.fpu], *options)

    @property
    def is_m_profile(self) -> bool:
        return "m-profile" in FEATURES[self.isa]

    @property
    def has_scoreboard(self) -> bool:
        return self.pipeline == "scoreboard"

    def flaws(self) -> Iterator[str]:
        changed = self.changed_fields()
        if self.has_scoreboard:
            missing = (
                name for name in _REQUIRED_BY_SCOREBOARD if name not in self.model_fields_set
            )
            yield from (f"'core.{name}' is missing" for name in missing)
        elif not self.is_m_profile or self.isa == "armv6-m":
            yield f"core.pipeline {self.pipeline} runs armv7-m or armv7e-m, and not {self.isa}"
        else:
            idle = (name for name in changed if name not in _TAKEN_BY_CORTEX_M3)
            yield from (
                f"core.{name} means nothing to the {self.pipeline} pipeline" for name in idle
            )
        if self.fpu != "none" and self.isa not in ("armv7e-m", "armv7-a"):
            yield f"core.fpu needs armv7e-m or armv7-a, and core.isa is {self.isa}"
        if self.divide_instructions and self.isa != "armv7-a":
            yield f"core.divide_instructions is a choice of armv7-a, and core.isa is {self.isa}"
        if self.aes_instructions and self.is_m_profile:
            yield f"core.aes_instructions exist in ARM state, which {self.isa} lacks"
