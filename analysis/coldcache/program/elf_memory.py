"""An ELF's memory as it is when `main` starts, from its segments and its sections."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile

from coldcache.errors import InputError
from coldcache.program.segment import Segment, outside
from coldcache.support.units import format_size

MAX_IMAGE_BYTES = 128 << 20


def file_slice(content: bytes, offset: int, size: int) -> bytes:
    if size and offset + size > len(content):
        raise InputError(
            f"is cut off: it has {len(content)} bytes and needs {offset + size}. "
            "Copy or link it again."
        )
    return content[offset : offset + size]


def check_memory(total: int) -> None:
    if total > MAX_IMAGE_BYTES:
        raise InputError(
            f"claims {total:,} bytes of memory; the limit is {format_size(MAX_IMAGE_BYTES)}. "
            "Shrink its largest arrays, heap or stack."
        )


def read_segments(
    elf: ELFFile, content: bytes, bias: int, *, with_variables: bool
) -> tuple[Segment, ...]:
    """Program headers may say only where data is stored, as Keil's do. Sections say where it runs.

    So a section that its segment does not give, with the access that it needs, is laid over them.
    """
    headers = [header for header in elf.iter_segments("PT_LOAD") if header["p_memsz"]]
    check_memory(sum(header["p_memsz"] for header in headers))
    sections = list(filter(_takes_memory, elf.iter_sections()))
    moved = [
        section
        for section in sections
        if (with_variables or not section["sh_flags"] & SH_FLAGS.SHF_WRITE)
        and not any(_gives(header, section) for header in headers)
    ]
    check_memory(sum(section["sh_size"] for section in moved))
    # A linker may leave the segment of the file's own headers where it then puts a section.
    bare = [header for header in headers if not any(_gives(header, s) for s in sections)]
    layers = [
        [_segment(header, content, bias) for header in bare],
        [_segment(header, content, bias) for header in headers if header not in bare],
        [_section(section, content, bias) for section in moved],
    ]
    segments: list[Segment] = []
    for layer in map(_in_order, layers):
        holes = [(upper.address, upper.size) for upper in layer]
        segments = [part for lower in segments for part in outside(lower, holes)]
        segments = _in_order([*segments, *layer])
    check_memory(sum(segment.size for segment in segments))
    if not any(segment.executable for segment in segments):
        raise InputError("holds no code. Check that the linker kept your functions.")
    return tuple(_with_constants(segment, sections, bias) for segment in segments)


def stored_copies(elf: ELFFile, content: bytes) -> tuple[Segment, ...]:
    """The first values of what runs at another address than it is stored at."""
    headers = [each for each in elf.iter_segments("PT_LOAD") if each["p_filesz"]]
    if sum(each["p_paddr"] == 0 for each in headers) > 1:  # its linker left them all unset
        return ()
    return tuple(
        Segment(at, size, file_slice(content, header["p_offset"], size), False, False)
        for header in headers
        for at, size in [(header["p_paddr"], header["p_filesz"])]
        if at != header["p_vaddr"] and at + size <= 1 << 32
    )


def _segment(header: Any, content: bytes, bias: int) -> Segment:
    address, size, flags = header["p_vaddr"] + bias, header["p_memsz"], header["p_flags"]
    if header["p_filesz"] > size:
        raise InputError(f"is damaged: the segment at {address:#x} has an impossible size.")
    data = file_slice(content, header["p_offset"], header["p_filesz"])
    return Segment(address, size, data, bool(flags & P_FLAGS.PF_W), bool(flags & P_FLAGS.PF_X))


def _section(section: Any, content: bytes, bias: int) -> Segment:
    size, flags = section["sh_size"], section["sh_flags"]
    data = file_slice(content, section["sh_offset"], 0 if _is_zeroed(section) else size)
    writable, executable = flags & SH_FLAGS.SHF_WRITE, flags & SH_FLAGS.SHF_EXECINSTR
    return Segment(section["sh_addr"] + bias, size, data, bool(writable), bool(executable))


def _is_zeroed(section: Any) -> bool:
    return bool(section["sh_type"] == "SHT_NOBITS")


def _takes_memory(section: Any) -> bool:
    """A thread's variables lie elsewhere, and their section is only a template."""
    flags = section["sh_flags"] & (SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_TLS)
    return bool(section["sh_size"] and flags == SH_FLAGS.SHF_ALLOC)


def _gives(header: Any, section: Any) -> bool:
    start, flags = section["sh_addr"] - header["p_vaddr"], section["sh_flags"]
    needed = P_FLAGS.PF_W if flags & SH_FLAGS.SHF_WRITE else 0
    needed |= P_FLAGS.PF_X if flags & SH_FLAGS.SHF_EXECINSTR else 0
    if needed & ~header["p_flags"] or not 0 <= start <= header["p_memsz"] - section["sh_size"]:
        return False
    if _is_zeroed(section):
        return bool(start >= header["p_filesz"])
    is_stored = start + section["sh_size"] <= header["p_filesz"]
    return bool(is_stored and section["sh_offset"] == header["p_offset"] + start)


def _with_constants(segment: Segment, sections: Sequence[Any], bias: int) -> Segment:
    """One writable section makes a linker mark its whole segment so."""
    if not segment.writable:
        return segment
    own = sorted(
        (s["sh_addr"] + bias, s["sh_size"], bool(s["sh_flags"] & SH_FLAGS.SHF_WRITE))
        for s in sections
        if segment.address <= s["sh_addr"] + bias < segment.end
    )
    runs = (list(run) for writes, run in itertools.groupby(own, key=itemgetter(2)) if not writes)
    ends = ((run[0][0], min(run[-1][0] + run[-1][1], segment.end)) for run in runs)
    return replace(segment, read_only=tuple((start, end - start) for start, end in ends))


def _in_order(segments: Sequence[Segment]) -> list[Segment]:
    ordered = sorted(segments, key=lambda segment: segment.address)
    if ordered and ordered[-1].end > 1 << 32:
        address = ordered[-1].address
        raise InputError(f"is damaged: the segment at {address:#x} has an impossible size.")
    for lower, upper in itertools.pairwise(ordered):
        if lower.end > upper.address:
            raise InputError(f"has two segments at {upper.address:#x}. Link it without overlays.")
    return ordered
