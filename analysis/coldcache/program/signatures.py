"""A function's parameters, where debug information gives them."""

from dataclasses import dataclass
from typing import Any

from coldcache.program.dwarf import (
    MAX_DEPTH,
    DwarfError,
    children,
    declaration,
    name_of,
    number,
    referred,
)
from coldcache.program.image import Image
from coldcache.program.source_lines import function_entry, noting_flaws
from coldcache.program.symbols import Symbol

_CONST = "DW_TAG_const_type"
_TRANSPARENT = (_CONST, "DW_TAG_typedef", "DW_TAG_volatile_type", "DW_TAG_restrict_type")
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type")
_RECORDS = ("DW_TAG_structure_type", "DW_TAG_union_type", "DW_TAG_class_type")


@dataclass(frozen=True)
class Parameter:
    name: str
    is_pointer: bool
    is_read_only: bool = False  # It points to const.
    record_bytes: int | None = None  # The size of the structure that it points to.
    is_wide: bool = False  # It is a 64-bit value, and so takes two words.


def parameters_of(image: Image, function: Symbol) -> list[Parameter] | None:
    found = []
    with noting_flaws(image):
        if (entry := function_entry(image, function.address)) is not None:
            own = children(declaration(entry))
            found = [_parameter(child) for child in own if child.tag == "DW_TAG_formal_parameter"]
    return found or None  # Assemblers and -g1 describe no parameters.


def _parameter(entry: Any) -> Parameter:
    name = name_of(entry) or ""
    kind, _ = _type_of(declaration(entry))
    if kind is None or kind.tag not in _POINTERS:
        is_wide = kind is not None and number(kind, "DW_AT_byte_size") == 8
        return Parameter(name, is_pointer=False, is_wide=is_wide)
    target, is_read_only = _type_of(kind)
    is_record = target is not None and target.tag in _RECORDS
    size = number(target, "DW_AT_byte_size") if is_record else None
    return Parameter(name, True, is_read_only, size)


def _type_of(entry: Any) -> tuple[Any, bool]:
    """The type behind typedefs and qualifiers (None for void), and whether it is const."""
    is_const = False
    for _ in range(MAX_DEPTH):
        entry = referred(entry, "DW_AT_type")
        if entry is None or entry.tag not in _TRANSPARENT:
            return entry, is_const
        is_const |= entry.tag == _CONST
    raise DwarfError(".debug_info is damaged (its types go in a circle)")
