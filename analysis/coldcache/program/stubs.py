"""Making functions return 0 at once: the way past a call that needs an operating system."""

import struct
from collections.abc import Sequence

from coldcache.errors import InputError
from coldcache.program.segment import Segment, write_memory
from coldcache.program.symbols import RUNTIME, SymbolTable

_ARM_STUB = struct.pack("<II", 0xE3A0_0000, 0xE1A0_F00E)  # mov r0, #0; mov pc, lr
_EXCHANGING_STUB = struct.pack("<II", 0xE3A0_0000, 0xE12F_FF1E)  # the same, with bx lr
_THUMB_STUB = struct.pack("<HH", 0x2000, 0x4770)  # movs r0, #0; bx lr
# What a compiler calls in place of each, where the format allows.
_SIMPLER = {
    "printf": ("puts", "putchar"),
    "fprintf": ("fputs", "fputc", "fwrite"),
    "fputs": ("fputc", "fwrite"),
}


def with_stubs(
    segments: tuple[Segment, ...], symbols: SymbolTable, names: Sequence[str]
) -> tuple[Segment, ...]:
    linked = {symbol.name for symbol in symbols if symbol.section == RUNTIME}
    simpler = [other for name in names for other in _SIMPLER.get(name, ()) if other in linked]
    arm_stub = _EXCHANGING_STUB if any(symbol.is_thumb for symbol in symbols) else _ARM_STUB
    for name in (*names, *simpler):
        function = symbols.resolve(name)
        code = _THUMB_STUB if function.is_thumb else arm_stub
        if not function.is_function or function.size < len(code):
            raise InputError(
                f"'{name}' in {symbols.origin} is not a function of {len(code)} bytes or more. "
                "Take it out of `stubs`."
            )
        segments = write_memory(segments, function.address, code)
    return segments
