"""Small steps through DWARF debug information, whose entries pyelftools leaves untyped."""

import io
from typing import Any

from elftools.elf.elffile import ELFFile

from coldcache.workload.image import Image

_ORIGINS = ("DW_AT_abstract_origin", "DW_AT_specification")


def compilation_units(image: Image) -> list[Any]:
    elf = ELFFile(io.BytesIO(image.content))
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
