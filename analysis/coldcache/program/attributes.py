"""What an ELF says that it was built for, in its .ARM.attributes section."""

import io
from typing import Any, NamedTuple

from elftools.elf.elffile import ELFFile

from coldcache.program.elf import reading
from coldcache.program.image import Image

# By Tag_CPU_arch, in Arm's "Addenda to the ABI". ARMv6 code needs no more than ARMv7-A offers.
_ISAS = {0: "armv4", 1: "armv4", 2: "armv4t", 11: "armv6-m", 12: "armv6-m", 13: "armv7e-m"}
_ISAS |= dict.fromkeys((3, 4, 5), "armv5te") | dict.fromkeys((6, 7, 8, 9, 10), "armv7-a")


class Target(NamedTuple):
    isa: str | None  # None for ARMv8 and later
    has_floats: bool
    has_neon: bool


def target_of(image: Image, origin: str) -> Target | None:
    with reading(origin):
        sections: Any = ELFFile(io.BytesIO(image.content)).iter_sections("SHT_ARM_ATTRIBUTES")
        tags = {
            attribute.tag: attribute.value
            for section in sections
            for vendor in section.iter_subsections("aeabi")
            for scope in vendor.iter_subsubsections("TAG_FILE")
            for attribute in scope.iter_attributes()
        }
    if "TAG_CPU_ARCH" not in tags:
        return None
    isa = _ISAS.get(tags["TAG_CPU_ARCH"])
    if isa == "armv7-a" and tags.get("TAG_CPU_ARCH_PROFILE") == ord("M"):
        isa = "armv7-m"
    return Target(isa, bool(tags.get("TAG_FP_ARCH")), bool(tags.get("TAG_ADVANCED_SIMD_ARCH")))
