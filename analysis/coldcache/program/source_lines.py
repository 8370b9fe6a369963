"""From an instruction's address to its source line, and the calls it was inlined through."""

import bisect
import itertools
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from elftools.dwarf.descriptions import describe_form_class
from elftools.dwarf.ranges import BaseAddressEntry

from coldcache.program.dwarf import (
    attribute,
    compilation_units,
    declaration,
    line_program,
    linker_names,
    name_of,
)
from coldcache.program.image import Image
from coldcache.program.symbols import SymbolTable
from coldcache.support.intervals import Intervals

_INLINED = "DW_TAG_inlined_subroutine"

_Span = tuple[int, int]


@dataclass(frozen=True)
class Frame:
    function: str  # `function+0x1c` where there is no source line.
    file: str | None
    line: int | None


def file_and_line(file: str | None, line: int | None) -> str | None:
    """Without the folder. None if either is unknown."""
    return f"{Path(file).name}:{line}" if file and line else None


def source_frames(image: Image, address: int) -> list[Frame]:
    """Innermost first, like `addr2line -i`. Without debug information, function and offset."""
    symbol = image.symbols.at(address)
    function = symbol.name if symbol else f"{address:#x}"
    try:
        units = _units_at(image, address - image.bias)
        frames = next(filter(None, (u.frames(address - image.bias, function) for u in units)), [])
    except Exception:  # Debug information that pyelftools cannot read is as good as none.
        frames = []
    return [*frames] or [Frame(image.symbols.describe(address), None, None)]


def source_line(image: Image, address: int) -> tuple[str, int] | None:
    """The innermost frame's file and line, which is far quicker to find than the frames."""
    try:
        units = _units_at(image, address - image.bias)
        return next(filter(None, (unit.place(address - image.bias) for unit in units)), None)
    except Exception:  # As above.
        return None


def function_entry(image: Image, address: int) -> Any:
    """The debug information of the function that holds `address`, or None."""
    units = _units_at(image, address - image.bias)
    return next((scope for unit in units for scope in unit.scopes_at(address - image.bias)), None)


def _units_at(image: Image, address: int) -> list["_Unit"]:
    """The likeliest first. Code that the linker dropped keeps its records, at address zero."""
    units = dict.fromkeys(_units(image).innermost(address))
    return sorted(units, key=lambda unit: len(units) > 1 and not unit.scopes_at(address))


@lru_cache(maxsize=8)
def _units(image: Image) -> Intervals["_Unit"]:
    units = [_Unit(unit, image.symbols) for unit in compilation_units(image)]
    return Intervals((start, end, unit) for unit in units for start, end in unit.spans(unit.top))


class _Unit:
    """One compilation unit, parsed no further than the questions need."""

    def __init__(self, unit: Any, symbols: SymbolTable) -> None:
        self._unit, self._symbols = unit, symbols
        self.top = unit.get_top_DIE()
        self._file = cache(self._find_file)
        self._inlined = cache(lambda scope: Intervals(self._find_inlined(scope)))
        self.frames = cache(self._find_frames)

    def _find_frames(self, address: int, function: str) -> list[Frame]:
        place = self._line_at(address)
        if place is None:
            return []
        file, line = place
        frames = []
        for scope in reversed(self.scopes_at(address)):
            frames.append(Frame(name_of(scope) or function, self._file(file), line or None))
            file, line = attribute(scope, "DW_AT_call_file"), attribute(scope, "DW_AT_call_line")
        return frames or [Frame(function, self._file(file), line or None)]

    def place(self, address: int) -> tuple[str, int] | None:
        file, line = self._line_at(address) or (None, 0)
        name = self._file(file)
        return (name, line) if name else None

    def spans(self, entry: Any) -> Iterator[_Span]:
        attributes = entry.attributes
        if "DW_AT_ranges" in attributes:
            base = attribute(self.top, "DW_AT_low_pc") or 0
            lists = self._unit.dwarfinfo.range_lists()
            for span in lists.get_range_list_at_offset(
                attribute(entry, "DW_AT_ranges"), self._unit
            ):
                if isinstance(span, BaseAddressEntry):
                    base = span.base_address
                else:
                    offset = 0 if span.is_absolute else base
                    yield span.begin_offset + offset, span.end_offset + offset
        elif "DW_AT_low_pc" in attributes and "DW_AT_high_pc" in attributes:
            start, high = attribute(entry, "DW_AT_low_pc"), attributes["DW_AT_high_pc"]
            is_length = describe_form_class(high.form) == "constant"
            yield start, start + high.value if is_length else high.value

    def scopes_at(self, address: int) -> list[Any]:
        """The function that holds `address`, then each call inlined into it that does."""
        scopes = self._function_spans.innermost(address)[:1]
        while scopes and (inner := self._inlined(scopes[-1]).innermost(address)):
            scopes.append(inner[0])
        return scopes

    def _find_inlined(self, scope: Any) -> Iterator[tuple[int, int, Any]]:
        for child in scope.iter_children():
            if child.tag == _INLINED:
                yield from ((start, end, child) for start, end in self.spans(child))
            elif child.tag == "DW_TAG_lexical_block":
                yield from self._find_inlined(child)

    @cached_property
    def _described(self) -> list[tuple[int, int, Any]]:
        functions = [entry for entry in self._unit.iter_DIEs() if entry.tag == "DW_TAG_subprogram"]
        return [(start, end, entry) for entry in functions for start, end in self.spans(entry)]

    @cached_property
    def _functions(self) -> list[tuple[int, int, Any]]:
        """Those that were kept. Firmware has real code at zero too, and its symbol says which."""
        at_zero = {symbol.name.partition(".")[0] for symbol in self._symbols.at_zero}
        return [
            (start, end, entry)
            for start, end, entry in self._described
            if start or not at_zero.isdisjoint(linker_names(entry))
        ]

    @cached_property
    def _function_spans(self) -> Intervals[Any]:
        return Intervals(self._functions)

    @cached_property
    def _program(self) -> Any:
        return line_program(self._unit)

    @cached_property
    def _sequences(self) -> Intervals[list[Any]]:
        """The line table as runs of rows in address order."""
        rows = [entry.state for entry in self._program.get_entries() if entry.state]
        ends = [index + 1 for index, row in enumerate(rows) if row.end_sequence]
        sequences = [rows[start:end] for start, end in itertools.pairwise([0, *ends])]
        elsewhere = [rows for rows in sequences if rows[0].address]
        at_zero = [rows for rows in sequences if not rows[0].address]
        at_zero = self._kept(at_zero) if at_zero else []
        return Intervals((run[0].address, run[-1].address, run) for run in elsewhere + at_zero)

    def _kept(self, sequences: list[list[Any]]) -> list[list[Any]]:
        """The one of these runs at address zero that describes real code, if any does."""
        for start, end, entry in self._functions:
            if not start:
                line = attribute(entry, "DW_AT_decl_line")
                line = line or attribute(declaration(entry), "DW_AT_decl_line") or 0
                covering = [rows for rows in sequences if rows[-1].address >= end]
                return sorted(covering, key=lambda r: (r[0].line < line, abs(r[0].line - line)))[:1]
        # Assembly may describe no function. Then the run must end where some symbol does or starts.
        dropped = {end for start, end, _ in self._described if not start}
        fitting = (rows for rows in sequences if rows[-1].address in self._symbols.edges)
        return [rows for rows in fitting if rows[-1].address not in dropped][:1]

    def _line_at(self, address: int) -> tuple[int, int] | None:
        for rows in self._sequences.innermost(address):
            row = rows[bisect.bisect_right(rows, address, key=lambda row: row.address) - 1]
            return row.file, row.line
        return None

    def _find_file(self, number: int | None) -> str | None:
        # DWARF 5 lists the unit's own folder and file first; DWARF 4 leaves that place implied.
        header = self._program.header
        first = int(header["version"] < 5)
        if number is None or number < first:
            return None
        file = header["file_entry"][number - first]
        root = attribute(self.top, "DW_AT_comp_dir") or b""
        folder = (
            header["include_directory"][file.dir_index - first] if file.dir_index >= first else b""
        )
        path = posixpath.join(root, b"" if folder == root else folder, file.name)
        return os.path.normpath(path.decode(errors="replace"))
