"""The relocations that an ELF's start-up code would apply.

A section's type does not tell: GNU ld gives that of a relocation table to any whose name starts
with .rel, such as the `.relocate` that holds the variables in Atmel's linker scripts.
"""

from collections.abc import Iterable, Iterator
from typing import Any, cast

from elftools.elf.constants import SH_FLAGS
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationTable

from coldcache.errors import InputError
from coldcache.program.start_up import Relocation
from coldcache.program.symbols import Symbol

RELINK = "Link it with -static."

_PACKED = ("DT_ANDROID_REL", "DT_ANDROID_RELA", "DT_ANDROID_RELR")
_TYPES = ("SHT_REL", "SHT_RELA")
_LINKERS_OWN = (".rel.dyn", ".rel.iplt", ".rel.plt", ".rela.dyn", ".rela.iplt", ".rela.plt")


def read_relocations(elf: ELFFile, symbols: Iterable[Symbol], bias: int) -> list[Relocation]:
    found = (
        _relocation(elf, item.entry, bias)
        for table in _tables(elf, symbols, bias)
        for item in table.iter_relocations()
    )
    return list(dict.fromkeys(found))  # One table may lie within another.


def _tables(elf: ELFFile, symbols: Iterable[Symbol], bias: int) -> Iterator[Any]:
    for segment in elf.iter_segments("PT_DYNAMIC"):
        dynamic = cast(DynamicSegment, segment)
        if any(tag["d_tag"] in _PACKED for tag in dynamic.iter_tags()):
            raise InputError("has packed relocations. Link it without --pack-dyn-relocs.")
        yield from dynamic.get_relocation_tables().values()
    marks = {s.name: s.address - bias for s in symbols if s.name.startswith("__rel")}
    for kind in ("rel", "rela"):
        start, end = (marks.get(f"__{kind}_iplt_{edge}", 0) for edge in ("start", "end"))
        if 0 < start < end:
            yield RelocationTable(elf, next(elf.address_offsets(start)), end - start, kind != "rel")
    # A linker defines those marks only for a C library that asks, and a script may drop .dynamic.
    for section in elf.iter_sections():
        is_loaded = section["sh_flags"] & SH_FLAGS.SHF_ALLOC  # --emit-relocs leaves others
        if is_loaded and section.name in _LINKERS_OWN and section["sh_type"] in _TYPES:
            has_addends = section["sh_type"] == "SHT_RELA"
            yield RelocationTable(elf, section["sh_offset"], section["sh_size"], has_addends)


def _relocation(elf: ELFFile, entry: Any, bias: int) -> Relocation:
    if "r_info_type" not in entry:
        return Relocation(entry["r_offset"])
    target = _target(elf, entry["r_info_sym"], bias)
    return Relocation(entry["r_offset"], entry["r_info_type"], entry.get("r_addend"), target)


def _target(elf: ELFFile, index: int, bias: int) -> int:
    """The address of a relocation's symbol. A weak one that nothing defines is null."""
    if not index:
        return 0
    table: Any = next(elf.iter_sections("SHT_DYNSYM"), None)
    if table is None:
        raise InputError(f"needs a dynamic linker, but has no table of dynamic symbols. {RELINK}")
    symbol = table.get_symbol(index)
    if symbol["st_shndx"] != "SHN_UNDEF":
        return int(symbol["st_value"]) + (0 if symbol["st_shndx"] == "SHN_ABS" else bias)
    if symbol["st_info"]["bind"] != "STB_WEAK":
        raise InputError(f"needs a dynamic linker to find '{symbol.name}'. {RELINK}")
    return 0
