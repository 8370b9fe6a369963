"""A function's parameters, where debug information gives them."""

from dataclasses import dataclass
from typing import Any

from coldcache.program.dwarf import attribute, declaration, name_of
from coldcache.program.image import Image
from coldcache.program.source_lines import function_entry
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
    try:
        entry = function_entry(image, function.address)
        if entry is None:
            return None
        children = list(declaration(entry).iter_children())
        found = [_parameter(child) for child in children if child.tag == "DW_TAG_formal_parameter"]
    except Exception:  # Debug information that pyelftools cannot read is as good as none.
        return None
    return found or None  # Assemblers and -g1 describe no parameters.


def _parameter(entry: Any) -> Parameter:
    name = name_of(entry) or ""
    kind, _ = _type_of(declaration(entry))
    if kind is None or kind.tag not in _POINTERS:
        is_wide = kind is not None and attribute(kind, "DW_AT_byte_size") == 8
        return Parameter(name, is_pointer=False, is_wide=is_wide)
    target, is_read_only = _type_of(kind)
    is_record = target is not None and target.tag in _RECORDS
    size = attribute(target, "DW_AT_byte_size") if is_record else None
    return Parameter(name, True, is_read_only, size)


def _type_of(entry: Any) -> tuple[Any, bool]:
    """The type behind typedefs and qualifiers (None for void), and whether it is const."""
    if "DW_AT_type" not in entry.attributes:
        return None, False
    kind = entry.get_DIE_from_attribute("DW_AT_type")
    if kind.tag not in _TRANSPARENT:
        return kind, False
    inner, is_const = _type_of(kind)
    return inner, is_const or kind.tag == _CONST
