"""Small steps through DWARF debug information, whose entries pyelftools leaves untyped."""

import copy
import io
from typing import Any

from elftools.dwarf.structs import DWARFStructs
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section

from coldcache.program.image import MAX_ELF_BYTES, Image

_ELFCOMPRESS_ZSTD = 2
_LENGTH_IS_64_BITS = b"\xff" * 4
_ORIGINS = ("DW_AT_abstract_origin", "DW_AT_specification")


class _ZstdSection(Section):
    """pyelftools unpacks only zlib."""

    def data(self) -> bytes:
        import zstandard

        start = self.structs.Elf_Chdr.sizeof()
        self.stream.seek(self["sh_offset"] + start)
        packed = self.stream.read(self["sh_size"] - start)
        # A linker that works in parallel writes several frames.
        reader = zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
        return reader.read(min(self.data_size, MAX_ELF_BYTES))


class _File(ELFFile):
    def get_section_by_name(self, name: str) -> Any:
        section = super().get_section_by_name(name)
        if section is not None and section.compressed:
            self.stream.seek(section["sh_offset"])
            if int.from_bytes(self.stream.read(4), "little") == _ELFCOMPRESS_ZSTD:
                return _ZstdSection(section.header, name, self)
        return section


def compilation_units(image: Image) -> list[Any]:
    elf = _File(io.BytesIO(image.content))
    if not elf.has_dwarf_info(strict=True):
        return []
    return list(elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False).iter_CUs())


def attribute(entry: Any, name: str) -> Any:
    return entry.attributes[name].value if name in entry.attributes else None


def declaration(entry: Any) -> Any:
    """The entry that holds the name and type of an inlined or separately declared thing."""
    origin = next((key for key in _ORIGINS if key in entry.attributes), None)
    if origin is None or "DW_AT_name" in entry.attributes:
        return entry
    return declaration(entry.get_DIE_from_attribute(origin))


def name_of(entry: Any) -> str | None:
    name = attribute(declaration(entry), "DW_AT_name")
    return str(name.decode(errors="replace")) if name else None


def linker_names(entry: Any) -> set[str | None]:
    """What a function's symbol may be called."""
    mangled = (attribute(each, "DW_AT_linkage_name") for each in (entry, declaration(entry)))
    return {name_of(entry), *(name.decode(errors="replace") for name in mangled if name)}


def line_program(unit: Any) -> Any:
    """pyelftools reads it in its unit's format, but GCC gives a 64-bit unit a 32-bit one."""
    stream = unit.dwarfinfo.debug_line_sec.stream
    stream.seek(attribute(unit.get_top_DIE(), "DW_AT_stmt_list"))
    bits, own = 64 if stream.read(4) == _LENGTH_IS_64_BITS else 32, unit.structs
    alike = copy.copy(unit)
    alike.structs = DWARFStructs(own.little_endian, bits, own.address_size, own.dwarf_version)
    return unit.dwarfinfo.line_program_for_CU(alike)
