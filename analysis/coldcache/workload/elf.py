"""Reading a statically linked 32-bit ARM ELF, and refusing every other kind."""

import io
import itertools
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_DT_FLAGS_1
from elftools.elf.relocation import RelocationSection, RelrRelocationSection
from elftools.elf.sections import SymbolTableSection

from coldcache.errors import InputError
from coldcache.support.units import format_size
from coldcache.workload.elf_symbols import Section, read_symbols
from coldcache.workload.segment import Segment, read_memory
from coldcache.workload.start_up import (
    Relocation,
    ThreadStorage,
    bind_indirect_functions,
    relocate,
    thread_storage,
)
from coldcache.workload.symbols import Symbol

MAX_IMAGE_BYTES = 128 << 20
PIE_BASE = 0x40_0000

_HEADER_BYTES = 52
_ARM = 40
_OTHER_MACHINES = {3: "x86", 8: "MIPS", 20: "PowerPC", 62: "x86-64", 183: "AArch64", 243: "RISC-V"}
_RELINK = "Link it with -static."


@dataclass(frozen=True)
class Program:
    segments: tuple[Segment, ...]
    symbols: tuple[Symbol, ...]
    bias: int  # Added to every address of a position-independent file.
    thread_pointer: int | None
    constructors: tuple[int, ...]  # Entries of the functions that start-up code would call.
    compiler_version: str


@contextmanager
def reading(origin: str) -> Iterator[None]:
    """Names the file in our errors, and turns the parser's into ours."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{origin} {error}") from None
    except Exception as error:  # On damaged input, pyelftools raises errors of every kind.
        raise InputError(f"{origin} is damaged ({error}). Link it again.") from None


def read_program(content: bytes, origin: str) -> Program:
    with reading(origin):
        _check_identity(content)
        elf = ELFFile(io.BytesIO(content))
        _check_linkage(elf)
        bias = PIE_BASE if elf["e_type"] == "ET_DYN" else 0
        segments = _read_segments(elf, content, bias)
        symbols, bound = bind_indirect_functions(_read_symbols(elf, content, bias))
        segments = relocate(segments, _relocations(elf, bias), bias, bound)
        thread = _thread_storage(elf, segments, bias)
        return Program(
            segments=segments + (thread.segments if thread else ()),
            symbols=symbols + (thread.symbols if thread else ()),
            bias=bias,
            thread_pointer=thread.pointer if thread else None,
            constructors=_constructors(elf, segments, bias),
            compiler_version=_compilers(elf, content),
        )


def _check_identity(content: bytes) -> None:
    if content.startswith((b"!<arch>", b"!<thin>")):
        raise InputError("is a library archive. Link the functions into a program, with -static.")
    if not content:
        raise InputError("is empty. Link it again.")
    if not content.startswith(b"\x7fELF"):
        raise InputError("is not an ELF file. Give the linker's output, not a raw or hex image.")
    _slice(content, 0, _HEADER_BYTES)
    is_big_endian = content[5] == 2
    machine = int.from_bytes(content[18:20], "big" if is_big_endian else "little")
    if machine != _ARM or content[4] != 1:
        name = _OTHER_MACHINES.get(machine, f"ELF machine {machine}")
        raise InputError(
            f"is for {name}, not 32-bit ARM. Build it with a cross compiler such as "
            "arm-linux-gnueabi-gcc, or list its `sources` instead."
        )
    if is_big_endian:
        raise InputError("is big-endian. Build it with -mlittle-endian.")
    segments_at, sections_at, segment_size, segments, section_size, sections = struct.unpack_from(
        "<II6xHHHH", content, 28
    )
    _slice(content, segments_at, segment_size * segments)
    _slice(content, sections_at, section_size * sections)


def _slice(content: bytes, offset: int, size: int) -> bytes:
    if size and offset + size > len(content):
        raise InputError(
            f"is cut off: it has {len(content)} bytes and needs {offset + size}. "
            "Copy or link it again."
        )
    return content[offset : offset + size]


def _check_linkage(elf: ELFFile) -> None:
    if elf["e_type"] == "ET_REL":
        raise InputError(f"is a relocatable object, not a linked program. {_RELINK}")
    if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
        raise InputError("is not an executable. Give the linker's output.")
    for segment in elf.iter_segments("PT_DYNAMIC"):
        tags = {tag["d_tag"]: tag["d_val"] for tag in cast(DynamicSegment, segment).iter_tags()}
        is_program = "DT_DEBUG" in tags or tags.get("DT_FLAGS_1", 0) & ENUM_DT_FLAGS_1["DF_1_PIE"]
        if elf["e_type"] == "ET_DYN" and not is_program:
            raise InputError(f"is a dynamic library. Call it from a program. {_RELINK}")
        if "DT_NEEDED" in tags:
            raise InputError(f"is dynamically linked. {_RELINK}")


def _check_memory(total: int) -> None:
    if total > MAX_IMAGE_BYTES:
        raise InputError(
            f"claims {total:,} bytes of memory; the limit is {format_size(MAX_IMAGE_BYTES)}. "
            "Shrink its largest arrays, heap or stack."
        )


def _read_segments(elf: ELFFile, content: bytes, bias: int) -> tuple[Segment, ...]:
    headers = [header for header in elf.iter_segments("PT_LOAD") if header["p_memsz"]]
    _check_memory(sum(header["p_memsz"] for header in headers))
    segments = []
    for header in sorted(headers, key=lambda header: header["p_vaddr"]):
        address, size = header["p_vaddr"] + bias, header["p_memsz"]
        if header["p_filesz"] > size or address + size > 1 << 32:
            raise InputError(f"is damaged: the segment at {address:#x} has an impossible size.")
        data = _slice(content, header["p_offset"], header["p_filesz"])
        flags = header["p_flags"]
        writable, executable = bool(flags & P_FLAGS.PF_W), bool(flags & P_FLAGS.PF_X)
        segments.append(Segment(address, size, data, writable, executable))
    if not any(segment.executable for segment in segments):
        raise InputError("holds no code. Check that the linker kept your functions.")
    for lower, upper in itertools.pairwise(segments):
        if lower.end > upper.address:
            raise InputError(f"has two segments at {upper.address:#x}. Link it without overlays.")
    return tuple(segments)


def _relocations(elf: ELFFile, bias: int) -> Iterator[Relocation]:
    """Those meant for load time. `--emit-relocs` leaves others, which are applied already."""
    for section in elf.iter_sections():
        if not section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
            continue
        if isinstance(section, RelrRelocationSection):
            yield from (Relocation(item["r_offset"]) for item in section.iter_relocations())
        elif isinstance(section, RelocationSection):
            for item in section.iter_relocations():
                target = _target(elf, section["sh_link"], item["r_info_sym"], bias)
                addend = item.entry.get("r_addend")
                yield Relocation(item["r_offset"], item["r_info_type"], addend, target)
        elif section.name in (".rel.dyn", ".rela.dyn", ".relr.dyn"):
            raise InputError("has packed relocations. Link it without --pack-dyn-relocs.")


def _target(elf: ELFFile, table: int, index: int, bias: int) -> int:
    """The address of a relocation's symbol. A weak one that nothing defines is null."""
    if not index:
        return 0
    symbol = cast(SymbolTableSection, elf.get_section(table)).get_symbol(index)
    if symbol["st_shndx"] != "SHN_UNDEF":
        return int(symbol["st_value"]) + (0 if symbol["st_shndx"] == "SHN_ABS" else bias)
    if symbol["st_info"]["bind"] != "STB_WEAK":
        raise InputError(f"needs a dynamic linker to find '{symbol.name}'. {_RELINK}")
    return 0


def _thread_storage(elf: ELFFile, segments: tuple[Segment, ...], bias: int) -> ThreadStorage | None:
    for header in elf.iter_segments("PT_TLS"):
        size, alignment = header["p_memsz"], max(header["p_align"], 1)
        _check_memory(size + 2 * alignment + sum(segment.size for segment in segments))
        template = read_memory(segments, header["p_vaddr"] + bias, min(header["p_filesz"], size))
        return thread_storage(template, size, alignment, above=segments[-1].end)
    return None


def _constructors(elf: ELFFile, segments: tuple[Segment, ...], bias: int) -> tuple[int, ...]:
    arrays = [*elf.iter_sections("SHT_PREINIT_ARRAY"), *elf.iter_sections("SHT_INIT_ARRAY")]
    words = b"".join(read_memory(segments, a["sh_addr"] + bias, a["sh_size"]) for a in arrays)
    return tuple(dict.fromkeys(entry for (entry,) in struct.iter_unpack("<I", words)))


def _read_symbols(elf: ELFFile, content: bytes, bias: int) -> tuple[Symbol, ...]:
    loaded = {
        index: Section(
            s.name, s["sh_addr"], s["sh_size"], bool(s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR)
        )
        for index, s in enumerate(elf.iter_sections())
        if s["sh_flags"] & SH_FLAGS.SHF_ALLOC
    }
    for table in elf.iter_sections("SHT_SYMTAB"):
        names = elf.get_section(table["sh_link"])
        entries, text = (_slice(content, s["sh_offset"], s["sh_size"]) for s in (table, names))
        if symbols := read_symbols(entries, text, loaded, bias):
            return symbols
    raise InputError("is stripped: it has no symbols. Use the file from before `strip` or `-s`.")


def _compilers(elf: ELFFile, content: bytes) -> str:
    comment = elf.get_section_by_name(".comment")
    text = _slice(content, comment["sh_offset"], comment["sh_size"]) if comment else b""
    names = text.decode(errors="replace").split("\0")
    return "; ".join(n for n in names if n and not n.startswith("Linker")) or "unknown"
