"""An ARM instruction as operations of the ideal machine.

Capstone names the instruction. The registers come from the fields of its word, because Capstone's
own lists leave out shift registers, accumulators and some write-backs.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

from coldcache.analyses.dataflow.units import Kind

SP, LR, PC = 13, 14, 15
# Many instructions set only some flags, so each group of flags counts as a register.
NZ, C, V = 16, 17, 18

_ARITHMETIC = {"add", "adc", "sub", "sbc", "rsb", "rsc", "cmp", "cmn"}
_MOVES = {"mov", "mvn", "lsl", "lsr", "asr", "ror", "rrx"}
_LOGIC = {"and", "eor", "orr", "bic", "tst", "teq"}
_TESTS = {"cmp", "cmn", "tst", "teq"}
_TAKES_CARRY = {"adc", "sbc", "rsc"}
# By the condition field, less its lowest bit, which only negates the test.
_CONDITION_FLAGS = ((NZ,), (C,), (NZ,), (V,), (NZ, C), (NZ, V), (NZ, V), ())


@dataclass(frozen=True)
class Operation:
    kind: Kind | None  # None only gives a value another name, and takes no unit and no time
    reads: tuple[int, ...]  # a store's value comes first
    writes: tuple[int, ...]
    is_stack_slot: bool = False  # a load or store at a constant distance from sp


@lru_cache(maxsize=1 << 16)
def operations(word: int) -> tuple[Operation, ...] | None:
    """What the instruction does when its condition holds, or None if that is not known here.

    Its loads and stores come in the order of their accesses. All its reads precede its writes.
    """
    plain = _unconditional(word)
    flags = _CONDITION_FLAGS[word >> 29]
    if plain is None or not flags:
        return plain
    # A conditional copy selects between two values, which is real work.
    return tuple(replace(o, kind=o.kind or Kind.ADD, reads=o.reads + flags) for o in plain)


def _unconditional(word: int) -> tuple[Operation, ...] | None:
    name = _name(word)
    rn, rd, rm = _register(word, 16), _register(word, 12), _register(word, 0)
    if name in _ARITHMETIC | _MOVES | _LOGIC:
        return (_data_processing(name, word),)
    if name.startswith(("ldr", "str")):
        return _single_transfer(name, word)
    if name.startswith(("ldm", "stm")) or name in ("push", "pop"):
        return _block_transfer(word) if _bit(word, 27) else _single_transfer("ldr", word)
    if name.startswith(("mul", "mla", "umul", "umla", "smul", "smla")):
        return (_multiply(name, word),)
    if name in ("b", "bl", "bx", "blx"):
        target = () if _bit(word, 27) else (rm,)
        link = (Operation(None, (), (LR,)),) if name in ("bl", "blx") else ()
        return (Operation(Kind.SHIFT_OR_BRANCH, target, ()), *link)
    if name in ("swp", "swpb"):
        return Operation(Kind.LOAD, (rn,), (rd,)), Operation(Kind.STORE, (rm, rn), ())
    if name in ("qadd", "qsub", "qdadd", "qdsub"):
        return (Operation(Kind.ADD, (rn, rm), (rd,)),)
    if name == "clz":
        return (Operation(Kind.COMPARE, (rm,), (rd,)),)
    if name == "mrs":
        return (Operation(Kind.LOGIC, (NZ, C, V), (rd,)),)
    if name == "msr":
        return (Operation(Kind.LOGIC, () if _bit(word, 25) else (rm,), (NZ, C, V)),)
    return () if name in ("pld", "nop") else None


def _data_processing(name: str, word: int) -> Operation:
    is_immediate, sets_flags = _bit(word, 25), _bit(word, 20)
    is_shifted = not is_immediate and bool(word & 0xFF0)
    reads = [] if name in _MOVES else [_register(word, 16)]
    reads += [] if is_immediate else _shifted_operand(word)
    reads += [C] if name in _TAKES_CARRY else []
    writes = [] if name in _TESTS else [_register(word, 12)]
    if sets_flags and name in _ARITHMETIC:
        writes += [NZ, C, V]
    elif sets_flags:
        shifter_carries = word & 0xF00 if is_immediate else is_shifted
        writes += [NZ, C] if shifter_carries else [NZ]

    kind: Kind | None = Kind.ADD if name in _ARITHMETIC else Kind.LOGIC
    if is_shifted or PC in writes:
        kind = Kind.SHIFT_OR_BRANCH
    elif name in _TESTS:
        kind = Kind.COMPARE
    elif name == "mov" and not sets_flags:
        kind = None
    return Operation(kind, tuple(reads), tuple(writes))


def _shifted_operand(word: int) -> list[int]:
    is_rrx = word & 0xFF0 == 0x060
    return [_register(word, 0), *([_register(word, 8)] if _bit(word, 4) else [C] if is_rrx else [])]


def _single_transfer(name: str, word: int) -> tuple[Operation, ...]:
    base, first = _register(word, 16), _register(word, 12)
    if _bit(word, 26):
        is_load = _bit(word, 20)
        index = _shifted_operand(word) if _bit(word, 25) else []
    else:  # halfwords, signed bytes and register pairs
        is_load = name.startswith("ldr")
        index = [] if _bit(word, 22) else [_register(word, 0)]
    is_indexed_first = _bit(word, 24)
    registers = [first, first + 1] if name in ("ldrd", "strd") else [first]
    transfers = _transfers(is_load, registers, (base, *index) if is_indexed_first else (base,))
    if is_indexed_first and not _bit(word, 21):
        return transfers
    return (*transfers, Operation(Kind.ADD, (base, *index), (base,)))


def _block_transfer(word: int) -> tuple[Operation, ...]:
    base = _register(word, 16)
    transfers = _transfers(_bit(word, 20), [r for r in range(16) if _bit(word, r)], (base,))
    return (*transfers, Operation(Kind.ADD, (base,), (base,))) if _bit(word, 21) else transfers


def _transfers(
    is_load: bool, registers: list[int], address: tuple[int, ...]
) -> tuple[Operation, ...]:
    is_stack_slot = address == (SP,)
    if is_load:
        return tuple(Operation(Kind.LOAD, address, (r,), is_stack_slot) for r in registers)
    return tuple(Operation(Kind.STORE, (r, *address), (), is_stack_slot) for r in registers)


def _multiply(name: str, word: int) -> Operation:
    high, low = _register(word, 16), _register(word, 12)
    is_long = name[1:].startswith(("mull", "mlal"))
    results = (high, low) if is_long else (high,)
    addends = () if "mla" not in name else results if is_long else (low,)
    flags = (NZ,) if _bit(word, 20) else ()
    factors = (_register(word, 0), _register(word, 8))
    return Operation(Kind.MULTIPLY, factors + addends, results + flags)


def _name(word: int) -> str:
    import capstone  # type: ignore[import-untyped]

    decoder = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_ARM)
    return next((str(i.insn_name()) for i in decoder.disasm(word.to_bytes(4, "little"), 0)), "")


def _register(word: int, position: int) -> int:
    return word >> position & 15


def _bit(word: int, position: int) -> bool:
    return bool(word >> position & 1)
