"""Do names lead to the right addresses and sizes in an untidy symbol table?"""

import pytest

from coldcache import InputError
from coldcache.program.build import build_image
from coldcache.program.source_lines import Frame, source_frames

# No symbol here has a type or a size, but for `sized`.
ASSEMBLY = """
    .text
    .global first
first:                  @ 0x00
    nop
    mov pc, lr
among_code:             @ 0x08, between a $d and an $a marker
    .fill 6, 4, 0x01020304
    nop
    .type sized, %function
sized:                  @ 0x24
    nop
loop:
    b loop
    .size sized, . - sized
    .data
head:
    .fill 100, 1, 1
last:
    .fill 28, 1, 2
"""
STATIC_TABLE = "static const char table[{}] = {{1}}; const char* get{}(void) {{ return table; }}"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("symbols")
    sources = {
        "code.S": ASSEMBLY,
        "a.c": STATIC_TABLE.format(32, "a"),
        "b.c": STATIC_TABLE.format(64, "b"),
    }
    for name, text in sources.items():
        (folder / name).write_text(text)
    return build_image([folder / name for name in sources], cflags=["-g0"], base=0x8000)


@pytest.mark.parametrize(
    ("text", "address", "size", "is_function"),
    [
        ("first", 0x8000, 8, True),
        ("FIRST", 0x8000, 8, True),
        ("among_code", 0x8008, 24, False),
        ("among_code+4", 0x800C, 20, False),
        ("sized", 0x8024, 8, True),
        ("0x8024", 0x8024, 8, True),
        ("0x8000-0x8100", 0x8000, 256, False),
        ("0X80A0..0X80B0", 0x80A0, 16, False),
        ("0x8000+256", 0x8000, 256, False),
    ],
)
def test_resolving(image, text, address, size, is_function):
    symbol = image.symbols.resolve(text)
    assert (symbol.address, symbol.size, symbol.is_function) == (address, size, is_function)


def test_a_symbol_with_no_size_ends_at_the_next_or_with_its_section(image):
    assert [image.symbols.resolve(name).size for name in ("head", "last")] == [100, 28]


def test_markers_and_labels_do_not_name_addresses(image):
    assert not [symbol for symbol in image.symbols if symbol.name.startswith("$")]
    assert image.symbols.describe(0x8028) == "sized+0x4"


def test_without_debug_information_a_place_is_a_function_and_offset(image):
    assert source_frames(image, 0x8028) == [Frame("sized+0x4", None, None)]


def test_two_local_symbols_of_one_name_ask_which(image):
    with pytest.raises(InputError, match=r"Say which: 'a\.c:table', 'b\.c:table'"):
        image.symbols.resolve("table")
    second = image.symbols.resolve("b.c:table")
    assert (image.symbols.resolve("a.c:table").size, second.size) == (32, 64)
    assert image.symbols.resolve(f"table@{second.address:#x}") == second


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("amongcode", "Did you mean 'among_code'"),
        ("head+100", "outside it"),
        ("0x9000-0x8000", "must end after its start"),
        ("0x10", "Give a range"),
    ],
)
def test_refusals(image, text, cause):
    with pytest.raises(InputError, match=cause):
        image.symbols.resolve(text)
