"""Reading a statically linked 32-bit ARM ELF, and refusing every other kind."""

import io
import itertools
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from coldcache.errors import InputError
from coldcache.support.units import format_size
from coldcache.workload.elf_symbols import Section, read_symbols
from coldcache.workload.segment import Segment
from coldcache.workload.symbols import Symbol

MAX_IMAGE_BYTES = 128 << 20
PIE_BASE = 0x40_0000

_HEADER_BYTES = 52
_ARM = 40
_OTHER_MACHINES = {3: "x86", 8: "MIPS", 20: "PowerPC", 62: "x86-64", 183: "AArch64", 243: "RISC-V"}
_RELOCATION_NONE, _RELOCATION_RELATIVE = 0, 23
_RELINK = "Link it with -static."


@dataclass(frozen=True)
class Program:
    segments: tuple[Segment, ...]
    symbols: tuple[Symbol, ...]
    bias: int  # Added to every address of a position-independent file.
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
        if bias:
            segments = _relocate(elf, segments, bias)
        return Program(segments, _read_symbols(elf, content, bias), bias, _compilers(elf, content))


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
    for dynamic in _dynamic_segments(elf):
        tags = {tag["d_tag"] for tag in dynamic.iter_tags()}
        if "DT_NEEDED" in tags:
            raise InputError(f"is dynamically linked. {_RELINK}")
        if "DT_SONAME" in tags:
            raise InputError(f"is a dynamic library. Call it from a program. {_RELINK}")


def _dynamic_segments(elf: ELFFile) -> list[DynamicSegment]:
    return [segment for segment in elf.iter_segments() if isinstance(segment, DynamicSegment)]


def _read_segments(elf: ELFFile, content: bytes, bias: int) -> tuple[Segment, ...]:
    headers = [header for header in elf.iter_segments("PT_LOAD") if header["p_memsz"]]
    total = sum(header["p_memsz"] for header in headers)
    if total > MAX_IMAGE_BYTES:
        raise InputError(
            f"claims {total:,} bytes of memory; the limit is {format_size(MAX_IMAGE_BYTES)}. "
            "Shrink its largest arrays, heap or stack."
        )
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


def _relocate(elf: ELFFile, segments: tuple[Segment, ...], bias: int) -> tuple[Segment, ...]:
    """Does what the start-up code of a static position-independent program would."""
    memory = {segment: bytearray(segment.data) for segment in segments}
    for dynamic in _dynamic_segments(elf):
        for table in dynamic.get_relocation_tables().values():
            for relocation in table.iter_relocations():  # type: ignore[attr-defined]
                address = relocation["r_offset"] + bias
                kind = relocation.entry.get("r_info_type", _RELOCATION_RELATIVE)
                if kind == _RELOCATION_NONE:
                    continue
                if kind != _RELOCATION_RELATIVE:
                    raise InputError(f"needs a dynamic linker at {address:#x}. {_RELINK}")
                segment = next(s for s in segments if s.address <= address < s.end)
                (word,) = struct.unpack_from("<I", memory[segment], address - segment.address)
                word = (relocation.entry.get("r_addend", word) + bias) & 0xFFFF_FFFF
                struct.pack_into("<I", memory[segment], address - segment.address, word)
    return tuple(replace(segment, data=bytes(data)) for segment, data in memory.items())


def _read_symbols(elf: ELFFile, content: bytes, bias: int) -> tuple[Symbol, ...]:
    loaded = {
        index: Section(s["sh_addr"], s["sh_size"], bool(s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR))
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
