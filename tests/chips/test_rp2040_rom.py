"""Does each entry of the RP2040's stand-in ROM give the right result, as the SDK expects it?"""

import math
import random
import struct
from itertools import product

import numpy as np
import pytest
from rom_core import RAM, WORD, RomCore

from coldcache.program.rom import UNMODELLED

# In the order of the Pico SDK's sf_table.h.
ENTRIES = (
    *("add", "subtract", "multiply", "divide", "compare_fast", "compare_flags", "sqrt"),
    *("to_int32", "to_fix32", "to_uint32", "to_ufix32"),
    *("from_int32", "from_fix32", "from_uint32", "from_ufix32"),
    *("cos", "sin", "tan", "sincos", "exp", "log", "compare", "atan2"),
    *("from_int64", "from_fix64", "from_uint64", "from_ufix64"),
    *("to_int64", "to_fix64", "to_uint64", "to_ufix64", "convert"),
)
INF = math.inf


class Table:
    """SF or SD. Numbers go in and out as Python's floats, which hold those of both exactly."""

    def __init__(self, rom, code, kind):
        self.rom, self.kind, self.info = rom, kind, np.finfo(kind)
        self.words = self.info.bits // 32
        self.layout = "<f" if self.words == 1 else "<d"
        self.least, self.most = float(self.info.tiny), float(self.info.max)
        stored = rom.image.read(rom.find(code, rom.data), 4 * len(ENTRIES))
        self.entries = dict(zip(ENTRIES, struct.unpack("<32I", stored), strict=True))

    def call(self, name, *arguments):
        words = []
        for each in arguments:
            is_real = isinstance(each, float)
            words += np.array([each], self.kind).view("<u4").tolist() if is_real else [each]
        return self.rom.call(self.entries[name], *words)

    def result(self, first=0):
        words = [self.rom.register(first + n) for n in range(self.words)]
        return struct.unpack(self.layout, struct.pack(f"<{self.words}I", *words))[0]

    def real(self, name, *arguments):
        self.call(name, *arguments)
        return self.result()

    def flushed(self, x):
        x = float(x)
        if math.isnan(x):
            return math.copysign(INF, x)
        return math.copysign(0.0, x) if abs(x) < self.least else x

    def edges(self):
        step = float(self.info.eps)
        sizes = [0.0, self.least / 2, self.least, self.least * (2 - step), step / 2, 0.5]
        sizes += [1 - step / 2, 1.0, 1 + step, 2.0, 3.0, self.most, INF, math.nan]
        return [math.copysign(size, sign) for size in sizes for sign in (1, -1)]

    def draw(self, draw, lowest, highest):
        """Half have few digits, so that results are exact or lie on a tie."""
        digits = draw.choice((self.info.nmant, draw.randint(0, self.info.nmant)))
        size = math.ldexp(1 << digits | draw.getrandbits(digits), -digits)
        return draw.choice((1, -1)) * math.ldexp(size, draw.randint(lowest, highest))

    def anywhere(self, draw):
        return self.draw(draw, self.info.minexp, self.info.maxexp - 1)


@pytest.fixture(scope="module")
def rom():
    return RomCore()


@pytest.fixture(params=[("SF", np.float32), ("SD", np.float64)], ids=["float", "double"])
def table(request, rom):
    with np.errstate(all="ignore"):
        yield Table(rom, *request.param)


def test_the_header_is_that_of_version_3(rom):
    assert rom.image.read(0x10, 4) == b"Mu\x01\x03"
    ((start, end, is_writable),) = [(s.address, s.end, s.writable) for s in rom.image.segments]
    assert (start, is_writable) == (0x10, False)
    assert end < int.from_bytes(b"C4", "little")  # where an unset pointer of the SDK leads
    assert rom.find("??") == rom.find("SF") == 0
    data = {code: rom.find(code, rom.data) for code in ("SF", "FZ", "CR", "GR")}
    assert data["FZ"] == data["SF"] - 2
    assert rom.image.read(data["FZ"], 1)[0] == len(ENTRIES)
    assert rom.image.read(data["CR"], 9) == b"coldcache"
    assert rom.image.read(data["GR"], 4) == bytes(4)


def test_a_table_lies_in_the_range_that_firmware_may_copy(rom, table):
    letter = "F" if table.words == 1 else "D"
    start, end = (rom.find(letter + which, rom.data) for which in "SE")
    assert all(start <= entry < end for entry in table.entries.values())


def test_routines_that_need_hardware_are_named_undefined_instructions(rom):
    names = {"UB": "reset_usb_boot", "WV": "wait_for_vector", "IF": "connect_internal_flash"}
    names |= {"DT": "debug_trampoline", "DE": "debug_trampoline_end", "EX": "flash_exit_xip"}
    names |= {"RE": "flash_range_erase", "RP": "flash_range_program"}
    names |= {"FC": "flash_flush_cache", "CX": "flash_enter_cmd_xip"}
    for code, name in names.items():
        symbol = rom.image.symbols.resolve(f"bootrom_{name}")
        assert (rom.find(code), symbol.section) == (symbol.entry, UNMODELLED)
        assert rom.image.read(symbol.address, 2) == b"\x00\xde"


@pytest.mark.parametrize(
    ("code", "reference"),
    [
        ("P3", lambda bits: bits.count("1")),
        ("R3", lambda bits: int(bits[::-1], 2)),
        ("L3", lambda bits: 32 - len(bits.lstrip("0"))),
        ("T3", lambda bits: 32 - len(bits.rstrip("0"))),
    ],
)
def test_bit_routines_are_right_and_keep_r12(rom, code, reference):
    draw, entry = random.Random(code), rom.find(code)
    drawn = [draw.getrandbits(32) for _ in range(33)]
    for n, bits in enumerate(drawn):
        for word in (1 << n & WORD, (1 << n) - 1, bits >> n, bits << n & WORD):
            assert rom.call(entry, word, *[bits] * 12) == reference(f"{word:032b}")
            assert rom.register(12) == bits


@pytest.mark.parametrize("code", ["MS", "S4", "MC", "C4"])
def test_memory_routines_change_their_bytes_and_no_others(rom, code):
    entry, before = rom.find(code), random.Random(code).randbytes(512)
    offsets = [4] if "4" in code else [4, 5, 6, 7]
    is_copy = "C" in code
    sources = [256 + offset for offset in offsets] if is_copy else [0x1A5]
    for to, source, size in product(offsets, sources, [*range(21), 63, 64, 87, 203]):
        rom.core.mem_write(RAM, before)
        assert rom.call(entry, RAM + to, RAM + source, size) == RAM + to
        written = before[source : source + size] if is_copy else b"\xa5" * size
        assert rom.core.mem_read(RAM, 512) == before[:to] + written + before[to + size :]


def arithmetic(table, name, x, y):
    """IEEE 754's result, but for denormals and NaNs."""
    x, y = table.kind(table.flushed(x)), table.kind(table.flushed(y))
    exact = getattr(np, name)(x, y)
    sign = math.copysign(1, x) * math.copysign(1, y)
    if math.isnan(exact):
        return INF if name in ("add", "subtract") else sign * INF
    if name == "divide" and abs(exact) == table.least and abs(x * 2 / y) < 2 * table.least:
        return sign * 0.0
    return table.flushed(exact)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_rounds_to_even(table, name):
    draw, span = random.Random(name), table.info.nmant + 4
    pairs = [*product(table.edges(), repeat=2)]
    for _ in range(200):
        pairs.append((table.anywhere(draw), table.anywhere(draw)))
        pairs.append((table.draw(draw, 0, 0), table.draw(draw, -span, span)))
        pairs.append((table.draw(draw, 0, 1), table.draw(draw, 0, 1)))
    for x, y in pairs:
        assert repr(table.real(name, x, y)) == repr(arithmetic(table, name, x, y)), (x, y)


def test_square_roots_round_to_the_nearest(table):
    draw = random.Random(1)
    for x in [*table.edges(), 4.0, 9.0, *(abs(table.anywhere(draw)) for _ in range(300))]:
        read = table.flushed(x)
        expected = -INF if read < 0 else float(np.sqrt(table.kind(read)))
        assert repr(table.real("sqrt", x)) == repr(expected), x


@pytest.mark.parametrize("name", ["compare", "compare_fast", "compare_flags"])
def test_comparisons_give_a_sign_and_its_flags(table, name):
    """Only `compare` takes denormals for zeros, and NaNs for infinities."""
    values = [x for x in table.edges() if name == "compare" or not math.isnan(x)]
    for x, y in product(values, repeat=2):
        left, right = (table.flushed(x), table.flushed(y)) if name == "compare" else (x, y)
        order = (left > right) - (left < right)
        assert table.call(name, x, y) == order & WORD, (x, y)
        assert table.rom.flags() == {-1: 0b1010, 0: 0b0110, 1: 0b0010}[order]
    table.rom.call(table.entries[name], 1, 2, 3, 4)
    assert table.rom.register(3) == 4


INTEGERS = [
    f"{sign}{kind}{bits}" for sign in ("", "u") for kind in ("int", "fix") for bits in (32, 64)
]


def range_of(integer):
    bits = int(integer[-2:])
    lowest = 0 if integer.startswith("u") else -(1 << bits - 1)
    return bits, lowest, lowest + (1 << bits) - 1


@pytest.mark.parametrize("integer", INTEGERS)
def test_conversions_to_integers_round_down_and_clamp(table, integer):
    draw, (bits, lowest, highest) = random.Random(integer), range_of(integer)
    ends = [sign * 2.0**n for n in (bits - 1, bits) for sign in (1, -1)]
    ends += [float(np.nextafter(table.kind(x), table.kind(to))) for x in ends for to in (0, 2 * x)]
    for x in [*table.edges(), *ends, *(table.draw(draw, -4, bits + 1) for _ in range(120))]:
        point = draw.choice((0, draw.randint(-20, 70))) if "fix" in integer else 0
        read = table.flushed(x)
        top, bottom = (read if math.isfinite(read) else math.copysign(1e300, x)).as_integer_ratio()
        floor = (top << max(point, 0)) // (bottom << max(-point, 0))
        got = table.call(f"to_{integer}", x, point if "fix" in integer else 99)
        got |= table.rom.register(1) << 32 if bits == 64 else 0
        assert got == min(max(floor, lowest), highest) % (1 << bits), (x, point)


@pytest.mark.parametrize("integer", INTEGERS)
def test_conversions_from_integers_round_to_even(table, integer):
    draw, (bits, lowest, highest) = random.Random(integer), range_of(integer)
    tie = 2 << table.info.nmant
    values = [0, 1, lowest, highest, tie + 1, tie + 3, (tie + 1 << 7) + 1, (tie + 1 << 39) + 1]
    values += [draw.randint(lowest, highest) >> draw.randrange(bits) for _ in range(120)]
    for value in (each for each in values if each <= highest):
        point = draw.randint(-20, 70) if "fix" in integer else 0
        words = [value, value >> 32][: bits // 32]
        rounded = np.array(value, np.int64 if lowest else np.uint64).astype(table.kind)
        got = table.real(f"from_{integer}", *words, point if "fix" in integer else 99)
        assert repr(got) == repr(math.ldexp(rounded, -point)), (value, point)


def test_conversions_between_floats_and_doubles(rom):
    single, double = Table(rom, "SF", np.float32), Table(rom, "SD", np.float64)
    draw = random.Random(1)
    for x in [*single.edges(), *(single.anywhere(draw) for _ in range(100))]:
        single.call("convert", x)
        assert repr(double.result()) == repr(single.flushed(x))
    close = [x * (1 + n * 2.0**-25) for x in single.edges() for n in range(-3, 7)]
    for x in [*double.edges(), *close, *(double.draw(draw, -130, 130) for _ in range(200))]:
        double.call("convert", x)
        with np.errstate(over="ignore"):
            assert repr(single.result()) == repr(single.flushed(np.float32(x))), x


def drawn_arguments(table, name, draw):
    if name == "atan2":
        return table.draw(draw, -3, 3), table.draw(draw, *draw.choice(((-3, 3), (-40, 40))))
    if name == "log":
        near_one = float(table.kind(1 + table.draw(draw, -20, -2)))
        return (draw.choice((abs(table.anywhere(draw)), near_one)),)
    highest = (6 if table.words == 1 else 9) - (name == "exp")
    return (table.draw(draw, *draw.choice(((-40, 0), (-1, highest)))),)


def worst_error(table, name, count):
    """In units of the last place, against the host's long doubles."""
    draw, reference = random.Random(name), getattr(np, name.replace("atan", "arctan"))
    worst = 0.0
    for _ in range(count):
        arguments = drawn_arguments(table, name, draw)
        exact = reference(*map(np.longdouble, arguments))
        unit = np.spacing(table.kind(abs(exact)))
        worst = max(worst, abs(table.real(name, *arguments) - exact) / unit)
    return worst


@pytest.mark.parametrize("name", ["sin", "cos", "tan", "exp", "log", "atan2"])
def test_transcendentals_are_nearly_correctly_rounded(table, name):
    """The worst of 20,000 arguments each, in units of the last place:

            sin    cos    tan    exp    log    atan2
    float   0.519  0.518  0.534  0.501  0.500  0.500
    double  0.501  0.500  0.502  0.500  0.502  0.501
    """
    reference_error = float(np.finfo(np.longdouble).eps / table.info.eps)
    assert worst_error(table, name, 250) < 0.55 + reference_error


def test_transcendentals_at_their_edges(table):
    def rounded(x):
        return float(table.kind(x))

    exact = [("sin", 0.0, 0.0), ("cos", 0.0, 1.0), ("tan", 0.0, 0.0), ("exp", 0.0, 1.0)]
    exact += [("exp", 1000.0, INF), ("exp", INF, INF), ("exp", -1000.0, 0.0), ("exp", -INF, 0.0)]
    exact += [("log", 1.0, 0.0), ("log", 0.0, -INF), ("log", -2.0, -INF), ("log", INF, INF)]
    exact += [("sin", INF, rounded(math.sin(128 if table.words == 1 else 1024)))]
    exact += [("sin", rounded(math.pi), rounded(math.sin(rounded(math.pi))))]
    for name, x, expected in exact:
        assert repr(table.real(name, x)) == repr(expected), (name, x)
    for y, x in product([0.0, -0.0, 1.0, -1.0, INF, -INF], repeat=2):
        assert repr(table.real("atan2", y, x)) == repr(rounded(math.atan2(y, x))), (y, x)


def test_the_cosine_comes_back_beside_the_sine(table):
    """The SDK's sincosf takes both from the entry for the sine."""
    for name, x in product(["sincos", "sin"] if table.words == 1 else ["sincos"], (0.5, -2.0)):
        expected = table.real("sin", x), table.real("cos", x)
        assert (table.real(name, x), table.result(table.words)) == expected
