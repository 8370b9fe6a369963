"""The errors and notes of a replay."""

from collections.abc import Iterator

from coldcache.engines import _native
from coldcache.errors import InputError
from coldcache.machine.model import Machine
from coldcache.support.units import format_size

_EXAMPLES = {
    "din": "'2 8000': a label from 0 to 5, and a hex address of up to 64 bits",
    "extended din": "'i 8000 4': r, w, i, m, c or v, a hex address and a hex size",
    "Lackey": "'I  00008000,4'. Valgrind's --log-file keeps other output out of a trace",
    "Pin": "'0x401000: R 0x601000': an instruction's address, R or W, and the data's address",
    "two-column": "'R 0x1000' or '0x1000 W': R, W or I and a hex address, in either order",
}
# Up to here a trace may be typed by hand, with round hex addresses that have no letter.
_MOST_UNMARKED_RECORDS = 100
_NO_TRACE_MEM = "Lackey writes accesses only with --trace-mem=yes."


def bad_line_error(
    name: str, reader: _native.TraceReader, flaw: str, number: int, text: bytes
) -> InputError:
    quoted = repr(text.decode(errors="replace"))
    if flaw == "long-line":
        limit = format_size(_native.MAX_TRACE_LINE_BYTES)
        cause = f"it is over the limit of {limit} for a line. A trace is text, one record a line."
    elif reader.format is None:
        formats = (
            "Give din ('2 8000'), extended din ('i 8000 4'), Lackey ('I  00008000,4'), "
            "Pin ('0x401000: R 0x601000') or two columns ('R 0x1000' or '0x1000 W')."
        )
        fix = _NO_TRACE_MEM if reader.has_banner else formats
        cause = f"the trace's format is not recognised, from {quoted} on. {fix}"
    elif flaw == "bad-size":
        limit = format_size(_native.MAX_TRACE_ACCESS_BYTES)
        cause = f"{quoted} has an impossible size. An access is from 1 byte to {limit}."
    elif flaw == "cut-off":
        cause = (
            f"the trace is cut off in {quoted}. Complete that line with its newline, or drop it."
        )
    else:
        kind, example = reader.format, _EXAMPLES[reader.format]
        cause = f"{quoted} is not a valid {kind} record. One looks like {example}."
    return InputError(f"{name}, line {number}: {cause}")


def no_access_error(name: str, reader: _native.TraceReader) -> InputError:
    fix = _NO_TRACE_MEM if reader.has_banner else "Check the command that wrote it."
    return InputError(f"{name} is empty: it holds no access. {fix}")


def check_base(name: str, reader: _native.TraceReader, accesses: int) -> None:
    if not reader.shows_hex and accesses > _MOST_UNMARKED_RECORDS:
        raise InputError(
            f"{name} may be in decimal: none of its {accesses:,} addresses has 0x or a digit "
            "from a to f. Write them in hex, with 0x."
        )


def notes(machine: Machine, reader: _native.TraceReader, replay: _native.Replay) -> Iterator[str]:
    if reader.output_lines:
        yield f"Lines skipped as the traced program's own output: {reader.output_lines:,}."
    if reader.format == "Lackey" and reader.has_banner and not reader.ends_with_remark:
        yield "The trace lacks Valgrind's closing lines, so it may be only the start of the run."
    if reader.format == "Pin" and not reader.ends_with_remark:
        yield "The trace lacks Pin's closing #eof, so it may be only the start of the run."
    if not reader.shows_hex:
        yield "The addresses were read as hex. If they are decimal, write them in hex, with 0x."
    if reader.format == "din" and replay.flushes:
        yield "Label 4 empties both caches, as in Dinero III. Dinero IV only copies a line back."
    for name in ("icache", "dcache"):
        if replay.tally(name)["line_accesses"] and name not in machine.caches:
            yield f"{machine.name} has no {name}, so its accesses go to memory and fill no line."
    has_instructions = replay.fetches or reader.format == "Pin"
    if not has_instructions and "stride" in (machine.dcache.prefetch, machine.l2.prefetch):
        yield (
            "The trace has no fetches to tell its instructions apart, so the stride prefetcher "
            "takes all accesses for one stream."
        )
