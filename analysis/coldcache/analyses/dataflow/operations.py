"""An ARM instruction as operations of the ideal machine."""

from dataclasses import dataclass, replace

from coldcache.analyses.dataflow.units import Kind
from coldcache.engines.decoded import CARRY, FLAGS, LR, NO_REGISTER, PC, SP, Instruction

_LOGIC = {"and", "eor", "orr", "orn", "bic", "mov", "mvn"}
_WHOLE = {
    **dict.fromkeys(("multiply", "multiply-dual", "multiply-top"), Kind.MULTIPLY),
    **dict.fromkeys(("saturate", "clamp"), Kind.ADD),
    **dict.fromkeys(("extract", "insert", "reverse"), Kind.SHIFT_OR_BRANCH),
    "count-leading-zeros": Kind.COMPARE,
    "move-status": Kind.LOGIC,
}
_TRACKED = frozenset([*range(NO_REGISTER), *FLAGS])  # the sticky Q flag orders nothing


@dataclass(frozen=True)
class UnitOperation:
    kind: Kind | None  # None only gives a value another name, and takes no unit and no time
    reads: tuple[int, ...]  # a store's value comes first
    writes: tuple[int, ...]
    is_stack_slot: bool = False  # a load or store at a constant distance from sp


def operations(instruction: Instruction) -> tuple[UnitOperation, ...] | None:
    """What the instruction does when its condition holds, or None if no unit can do it.

    Its loads and stores come in the order of their accesses. All its reads precede its writes.
    """
    parts, flags = _unconditional(instruction), tuple(instruction.tests)
    if parts is None or not flags:
        return parts
    # A conditional copy selects between two values, which is real work.
    return tuple(replace(o, kind=o.kind or Kind.ADD, reads=o.reads + flags) for o in parts)


def _unconditional(instruction: Instruction) -> tuple[UnitOperation, ...] | None:
    reads, writes = (tuple(each & _TRACKED) for each in (instruction.reads, instruction.writes))
    match instruction.operation:
        case "data-processing":
            return (UnitOperation(_alu_kind(instruction), reads, writes),)
        case "transfer" | "transfer-multiple":
            return _transfers(instruction)
        case "branch":
            link = (UnitOperation(None, (), (LR,)),) if LR in writes else ()
            return (UnitOperation(Kind.SHIFT_OR_BRANCH, reads, ()), *link)
        case "swap":
            load = UnitOperation(Kind.LOAD, (instruction.rn,), writes)
            return load, UnitOperation(Kind.STORE, (instruction.rm, instruction.rn), ())
        case "preload" | "hint":
            return ()
        case name:
            return (UnitOperation(_WHOLE[name], reads, writes),) if name in _WHOLE else None


def _alu_kind(instruction: Instruction) -> Kind | None:
    is_shifted = instruction.rm != NO_REGISTER and instruction.amount
    if is_shifted or instruction.rs != NO_REGISTER or PC in instruction.writes:
        return Kind.SHIFT_OR_BRANCH
    if instruction.rd == NO_REGISTER:
        return Kind.COMPARE
    if instruction.opcode == "mov" and instruction.writes.isdisjoint(FLAGS):
        return None
    return Kind.LOGIC if instruction.opcode in _LOGIC else Kind.ADD


def _transfers(instruction: Instruction) -> tuple[UnitOperation, ...]:
    base, pair = instruction.rn, {instruction.rd, instruction.rd_high}
    moved = sorted(instruction.registers | pair - {NO_REGISTER})
    indexed = (base, *({instruction.rm} - {NO_REGISTER}), *(instruction.reads & {CARRY}))
    address = indexed if instruction.is_pre_indexed else (base,)
    is_slot = address == (SP,)
    if instruction.is_load:
        parts = [UnitOperation(Kind.LOAD, address, (each,), is_slot) for each in moved]
    else:
        parts = [UnitOperation(Kind.STORE, (each, *address), (), is_slot) for each in moved]
    return (*parts, *[UnitOperation(Kind.ADD, indexed, (base,))] * instruction.writes_back)
