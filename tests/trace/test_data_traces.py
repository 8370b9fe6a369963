"""Do Pin's and two-column traces count as the same accesses do in din?"""

import io
import random

import pytest

import coldcache

_draw = random.Random(2)
ACCESSES = [(_draw.randrange(2), 0x7FFE_0000_0000 + 4 * _draw.randrange(9000)) for _ in range(500)]


def replay(text, **options):
    return coldcache.trace(io.BytesIO(text.encode()), **options)


def written(line, labels):
    return "".join(line.format(op=labels[kind], at=at) + "\n" for kind, at in ACCESSES)


@pytest.mark.parametrize(
    ("line", "labels", "start", "end", "kind"),
    [
        ("0x401000: {op} {at:#x}", "RW", "", "#eof\n", "Pin"),
        ("00007FF6A1B21000: {op} {at:016X}", "RW", "", "#eof", "Pin"),
        ("0x00401000: {op} {at:#018x}  4      0x2a", "RW", "#\n# Title\n#\n", "#eof\n", "Pin"),
        ("{op} {at:#x}", "RW", "", "", "two-column"),
        ("{op} {at:x}", "rw", "", "", "two-column"),
        ("{at:#x} {op}", "RW", "", "", "two-column"),
        ("{at:X}\t{op}\r", ("READ", "WRITE"), "\ufeff", "", "two-column"),
        ("{op},{at:#x}", ("Load", "Store"), "op,address\n", "", "two-column"),
        ("{op}: {at:#x} # why", ("LD", "ST"), "", "", "two-column"),
        ("{op} {at:x}", "ls", "", "", "two-column"),
    ],
)
def test_layouts(line, labels, start, end, kind):
    din, result = replay(written("{op} {at:x}", "01")), replay(start + written(line, labels) + end)
    assert (result.trace_format, result.total, result.notes) == (kind, din.total, ())
    assert result.caches == din.caches


def test_pins_sizes_are_decimal_and_its_null_is_an_address():
    # With 32-byte lines, 16 bytes from 0x110 stay in one, and 17 do not.
    result = replay("0x1: R 0x110 16\n0x1: R 0x210 17\n0x1: R (nil)\n")
    assert result.total["dcache_misses"] == 4
    assert "#eof" in result.notes[0]


def test_pins_instructions_tell_streams_apart_as_fetches_do():
    steps = [(0x400 + 4 * k, (k << 20) + (96 << k) * i) for i in range(50) for k in (1, 2)]
    pin = "".join(f"{pc:#x}: R {at:#x}\n" for pc, at in steps) + "#eof\n"
    din = "".join(f"2 {pc:x}\n0 {at:x}\n" for pc, at in steps)
    ours, theirs = (replay(text, set={"dcache.prefetch": "stride"}) for text in (pin, din))
    assert ours.caches["dcache"] == theirs.caches["dcache"]
    assert ours.total["dcache_misses"] < 20 and not ours.notes


def test_addresses_that_may_be_decimal():
    few = replay("r 1000\nr 1010\ni 1020\n")
    assert (few.total["dcache_misses"], few.fetches) == (1, 1) and "hex" in few.notes[0]
    with pytest.raises(coldcache.InputError, match="decimal"):
        replay(written("{op} {at}", "RW"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("R 0x10\nX 0x20\n", "line 2: 'X 0x20' is not a valid two-column"),
        ("R 0x10\nR 0x20\nR 0x30 4\n", "line 3"),
        ("0x10 READ 25\n", "not recognised"),
        ("0x10 1\n", "not recognised"),
        ("0x1: R 0x10\n0x1: R", "line 2: the trace is cut off"),
    ],
)
def test_refusals(text, cause):
    with pytest.raises(coldcache.InputError, match=cause):
        replay(text)
