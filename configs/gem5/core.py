"""The CPU: TimingSimpleCPU, the default O3CPU, or a MinorCPU shaped by the machine's `[core]`.

The MinorCPU's settings follow from small probe programs (tests/gem5/test_probes.py), not from
any cipher's results.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import m5.objects
from m5.objects import (
    NULL,
    ArmMinorCPU,
    ArmTimingSimpleCPU,
    BranchPredictor,
    LocalBP,
    MinorDefaultFloatSimdFU,
    MinorDefaultIntDivFU,
    MinorDefaultPredFU,
    MinorFU,
    MinorFUPool,
    MinorFUTiming,
    OpClass,
    SimpleBTB,
    TimingExprBin,
    TimingExprLiteral,
    TimingExprSrcReg,
    TimingExprUn,
    minorMakeOpClassSet,
)

CPUS = ("minor", "timing", "o3")

Core = dict[str, Any]
Encoding = tuple[int, int]  # a mask, and what it must leave

# Classes of ARM instructions. Bit 36 of gem5's encoding is set for Thumb code, which matches
# none of these and so gets the timing of its operation class.
_THUMB = 1 << 36
_ANY = (0, 0)
_WORD_TRANSFER = (_THUMB | 0x0C40_0000, 0x0400_0000)
_BYTE_TRANSFER = (_THUMB | 0x0C40_0000, 0x0440_0000)
_HALFWORD_TRANSFER = (_THUMB | 0x0E00_00F0, 0x0000_00B0)
_SIGNED_LOAD = (_THUMB | 0x0E10_00D0, 0x0010_00D0)
_MULTIPLE_TRANSFER = (_THUMB | 0x0E00_0000, 0x0800_0000)
_MISCELLANEOUS = (_THUMB | 0x0F90_0000, 0x0100_0000)  # BX and CLZ, which look like the next
_REGISTER_SHIFT = (_THUMB | 0x0E00_0090, 0x0000_0010)
_MULTIPLY_MASK = _THUMB | 0x0FE0_00F0
_MULTIPLY_KINDS = (0, 1, 4, 5, 6, 7)  # bits 23 to 21 of MUL, MLA, UMULL, UMLAL, SMULL and SMLAL
_TRANSFERS = (_WORD_TRANSFER, _BYTE_TRANSFER, _HALFWORD_TRANSFER, _SIGNED_LOAD, _MULTIPLE_TRANSFER)

_ALU, _MULTIPLY = ("IntAlu",), ("IntMult",)
_LOAD, _STORE = ("MemRead", "FloatMemRead"), ("MemWrite", "FloatMemWrite")
# gem5 25.1 has the second in place of the first.
_OTHER = tuple(name for name in ("IprAccess", "System", "InstPrefetch") if name in OpClass.vals)


def make_cpu(kind: str, core: Core, line_bytes: int) -> Any:
    if kind == "timing":
        return ArmTimingSimpleCPU()
    if kind == "o3":  # which a build may lack
        return m5.objects.ArmO3CPU(fetchBufferSize=min(line_bytes, 64))
    return ArmMinorCPU(
        threadPolicy="SingleThreaded",
        # One word a cycle, with as little fetching ahead as keeps the pipeline full.
        fetch1LineWidth=4,
        fetch1LineSnapWidth=4,
        fetch1FetchLimit=2,
        fetch2InputBufferSize=3,
        decodeInputBufferSize=2,
        executeInputBufferSize=2,
        # A predicted branch takes two cycles and this delay.
        fetch1ToFetch2BackwardDelay=branch_cycles(core) - 2,
        branchPred=_branch_predictor(),
        # There is one pipeline, so these widths let only an address update share a cycle. A load
        # commits a cycle late, in the same cycle as the instruction after it.
        decodeInputWidth=2,
        executeInputWidth=2,
        executeIssueLimit=2,
        executeMemoryIssueLimit=2,
        executeCommitLimit=4,
        executeMemoryCommitLimit=2,
        executeFuncUnits=_functional_units(core),
        executeAllowEarlyMemoryIssue=False,  # no load from a wrong path may reach a cache
        executeLSQRequestsQueueSize=2,
        executeLSQTransfersQueueSize=2,
        executeLSQStoreBufferSize=2,
    )


def branch_cycles(core: Core) -> int:
    """What a taken branch costs on the MinorCPU when it is predicted."""
    return 2 if core["branch_target_entries"] else max(int(core["taken_branch_cycles"]), 2)


def _branch_predictor() -> BranchPredictor:
    """The SA-1110 has none, but branches early. MinorCPU can only do that by predicting."""
    parts = {"btb": SimpleBTB(), "indirectBranchPred": NULL, "instShiftAmt": 2}
    if issubclass(LocalBP, BranchPredictor):
        return LocalBP(**parts)
    return BranchPredictor(conditionalBranchPred=LocalBP(), **parts)  # from gem5 25.1


def _functional_units(core: Core) -> MinorFUPool:
    # A result is ready once its instruction commits, so a longer delay needs a deeper pipeline.
    depth = max(core["word_load_delay"], core["byte_load_delay"], 1)

    # Each object adds to gem5's start-up, so rules share what they can.
    class_set, multiplier_steps = map(lru_cache, (minorMakeOpClassSet, _multiplier_steps))

    def rule(
        classes: tuple[str, ...], encoding: Encoding, cycles: int, delay: int = 0, **more: Any
    ) -> MinorFUTiming:
        return MinorFUTiming(
            opClasses=class_set(classes),
            mask=encoding[0],
            match=encoding[1],
            extraCommitLat=cycles - 1,
            extraAssumedLat=delay + 1,  # gem5 reads 0 as "unknown", so add one here
            srcRegsRelativeLats=[depth],  # and take it away here, with the pipeline's depth
            **more,
        )

    def multiply(kind: int) -> MinorFUTiming:
        is_long, is_signed, accumulates = kind >> 2, kind >> 1 & 1, kind & 1
        cycles = core["multiply_cycles"] + is_long * core["long_multiply_extra_cycles"]
        cycles += accumulates * core["accumulate_extra_cycles"]
        rs = 1 if is_long or accumulates else 0  # its place among the sources, as gem5 decodes them
        steps = multiplier_steps(tuple(core["multiply_step_bits"]), rs, is_signed or 1 - is_long)
        encoding = (_MULTIPLY_MASK, kind << 21 | 0x90)
        return rule(_MULTIPLY, encoding, cycles, core["multiply_delay"], extraCommitLatExpr=steps)

    load = core["load_cycles"]
    pipeline = MinorFU(
        opClasses=minorMakeOpClassSet(_ALU + _MULTIPLY + _LOAD + _STORE + _OTHER),
        opLat=depth,
        timings=[  # the first that matches applies
            rule(_LOAD, _MULTIPLE_TRANSFER, 2, core["word_load_delay"]),  # two words at a time
            rule(_LOAD, _BYTE_TRANSFER, load, core["byte_load_delay"]),
            rule(_LOAD, _HALFWORD_TRANSFER, load, core["halfword_load_delay"]),
            rule(_LOAD, _SIGNED_LOAD, load, core["signed_load_delay"]),
            rule(_LOAD, _ANY, load, core["word_load_delay"]),
            rule(_STORE, _MULTIPLE_TRANSFER, 1),
            rule(_STORE, _ANY, core["store_cycles"]),
            *map(multiply, _MULTIPLY_KINDS),
            rule(_MULTIPLY, _ANY, core["multiply_cycles"], core["multiply_delay"]),
            rule(_ALU, _MISCELLANEOUS, core["alu_cycles"]),
            rule(_ALU, _REGISTER_SHIFT, core["register_shift_cycles"]),
            rule(_ALU + _OTHER, _ANY, core["alu_cycles"]),
        ],
    )

    def address_adder() -> MinorFU:
        """gem5 makes a transfer's write-back an operation of its own. ARM cores do it for free."""
        timings = [rule(_ALU, kind, 1) for kind in _TRANSFERS]
        timings.append(rule(_ALU, _ANY, 1, suppress=True))
        return MinorFU(opClasses=minorMakeOpClassSet(_ALU), opLat=depth, timings=timings)

    # Instructions that these cores never had keep gem5's default timing.
    newer = [MinorDefaultIntDivFU(), MinorDefaultFloatSimdFU(), MinorDefaultPredFU()]
    return MinorFUPool(funcUnits=[address_adder(), address_adder(), pipeline, *newer])


def _multiplier_steps(step_bits: tuple[int, ...], source: int, is_signed: int) -> Any:
    """One more cycle for each of these widths, in signed bits, that the operand does not fit."""
    steps = TimingExprLiteral(value=0)
    for bits in step_bits:
        operand = TimingExprSrcReg(index=source)
        if is_signed:
            operand = TimingExprUn(op="timingExprSignExtend32To64", arg=operand)
        half = TimingExprLiteral(value=1 << (bits - 1))
        biased = TimingExprBin(op="timingExprAdd", left=operand, right=half)
        most = TimingExprLiteral(value=(1 << bits) - 1)
        exceeds = TimingExprBin(op="timingExprUGreaterThan", left=biased, right=most)
        steps = TimingExprBin(op="timingExprAdd", left=steps, right=exceeds)
    return steps
