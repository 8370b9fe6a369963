"""Telling the user's own code from the runtime and the libraries that it calls."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from coldcache.program.image import Image
from coldcache.program.source_lines import Frame, source_frames, unit_file
from coldcache.program.symbols import RUNTIME, Symbol

_TOOLCHAIN_FILE = re.compile(
    r"(^|/)(libgcc|libgloss|newlib|picolibc|glibc|compiler[-_]rt|libstdc\+\+-v3|ziglang)/"
    r"|/lib/gcc|/lib/clang/|^/usr/([^/]+/)?include/|/arm-[^/]*eabi[^/]*/include/"
)
# A linked ELF does not say which archive a function came from, but these names are reserved.
_LIBRARY_FUNCTION = re.compile(
    r"__(aeabi|gnu|sync|atomic|rt|ARM|iar)_.*|__[a-z_]+[sdt][ifc]\d?(_\w+)?|_ll_[a-z]+|_?(__)?"
    r"(mem(chr|cmp|cpy|move|set)|str(n?cat|r?chr|n?cmp|n?cpy|n?len|str)|stpcpy|bcmp)(_.*)?"
)
_STANDARD_TEMPLATE = re.compile(r"_ZZ?N?K?(S[tabsiod]|9__gnu_cxx)")  # as C++ mangles `std::`


class Place(NamedTuple):
    pc: int
    frame: Frame
    is_library: bool


def own_place(stack: Sequence[Place]) -> Place:
    """The innermost in the user's code. What has no debug information is a library to what has."""
    own = [place for place in stack if not place.is_library]
    located = [place for place in stack if place.frame.line]
    described = [place for place in own if place.frame.file]
    return next(iter(described or own or located), stack[0])


def is_own_function(image: Image, function: Symbol) -> bool:
    """Whether debug information says that it was compiled from the user's own file."""
    file = unit_file(image, function.address)
    is_from_header = _STANDARD_TEMPLATE.match(function.name)
    return bool(file) and not (
        is_from_header
        or _is_library_by_symbol(image, function)
        or _TOOLCHAIN_FILE.search(file or "")
    )


def _is_library_by_symbol(image: Image, symbol: Symbol) -> bool:
    is_reserved = not image.is_from_sources and _LIBRARY_FUNCTION.fullmatch(symbol.name)
    return symbol.is_supplied or symbol.section == RUNTIME or bool(is_reserved)


@lru_cache(maxsize=1 << 14)
def places(image: Image, pc: int) -> Sequence[Place]:
    """The frame of an instruction, and of each call that was inlined there, innermost first."""
    pc &= ~1
    symbol = image.symbols.at(pc)
    name = symbol.name if symbol else f"{pc:#x}"
    is_library = symbol is None or _is_library_by_symbol(image, symbol)
    # A compiler gives no line to an instruction that it merged from two; its caller has one.
    frames = source_frames(image, pc)
    located = [frame for frame in frames if frame.file and frame.line]
    return [
        Place(pc, frame, is_library or bool(_TOOLCHAIN_FILE.search(frame.file or "")))
        for frame in located or [Frame(name, frames[-1].file, None)]
    ]
