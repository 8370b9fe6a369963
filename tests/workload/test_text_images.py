"""Do Intel HEX and S-records give the bytes that objcopy put in, and is other text refused?"""

import pytest
from helpers import names, refusal
from toolchains import tool

import coldcache
from coldcache.program.raw import read_raw_image

OBJCOPY = "arm-none-eabi-objcopy"
# A vector table, then `ldr r0, [pc, #4]; ldr r0, [r0]; bx lr; nop`, and the address of DATA.
CODE = bytes.fromhex("00200020 09000008 0148 0068 7047 00bf 00000108")
DATA = bytes(range(1, 101))
RUNS = [(0x0800_0000, CODE), (0x0801_0000, DATA)]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """The text of both runs in each of objcopy's formats."""
    folder = tmp_path_factory.mktemp("records")
    (folder / "code").write_bytes(CODE)
    (folder / "data").write_bytes(DATA)
    flags = "-I binary -O elf32-littlearm --change-addresses 0x08000000 --add-section far=data"
    flags += " --set-section-flags far=alloc,load,contents --change-section-address far=0x08010000"
    tool(OBJCOPY, *flags.split(), "code", "both", folder=folder)
    for kind in ("ihex", "srec", "verilog"):
        tool(OBJCOPY, "-O", kind, "both", f"a_name_of_some_length.{kind}", folder=folder)
    return {path.suffix[1:]: path.read_text() for path in folder.glob("a_name*")}


def load(folder, content, address=None):
    path = folder / "image.bin"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    image = read_raw_image(path, address, is_writable=False)
    return [(each.address, each.data) for each in image.segments]


SAVINGS = {
    "plain": str,
    "CRLF and a byte-order mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": lambda text: text.replace("\n", "\r"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without its mark": lambda text: text.encode("utf-16-le"),
    "lower case": str.lower,
    "blanks": lambda text: "\n " + text.replace("\n", " \n\n\t"),
    "no last newline": str.rstrip,
    "DOS's end": lambda text: text + "\x1a",
    "padding": lambda text: text + "\0" * 64,
    "a comment in Latin-1": lambda text: f"; für Gerät 2\n{text}".encode("latin-1"),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", ["ihex", "srec"])
def test_savings(tmp_path, written, kind, saving):
    assert load(tmp_path, SAVINGS[saving](written[kind])) == RUNS


def test_a_call_reads_across_the_gap(tmp_path, written):
    (tmp_path / "fw").write_text(written["ihex"])
    path = tmp_path / "fw.toml"
    path.write_text('image = "fw"\nmachine = "stm32f100"\n[calls.f]\ncall = "0x08000009()"')
    assert coldcache.run(path).returned == 0x04030201


def test_a_second_file_does_not_inherit_the_upper_address_of_the_first(tmp_path, written):
    assert load(tmp_path, written["ihex"] + ":01001000AA45\n:00000001FF") == [(16, b"\xaa"), *RUNS]


@pytest.mark.parametrize("kind", ["ihex", "srec"])
def test_damage_and_a_wrong_address_are_named(tmp_path, written, kind):
    text, lines = written[kind], written[kind].splitlines(keepends=True)
    assert load(tmp_path, text, 0x0800_0000) == RUNS
    for content, address, cause in [
        (text, 0x0800_4000, "starts at 0x8000000, not 0x8004000"),
        (text.replace("0148", "0149"), None, "line 2.*checksum"),
        (text.replace("0148", "01G8"), None, "line 2.*not valid"),
        (text.replace(lines[1], "#" + lines[1][1:]), None, "line 2.*not valid"),
        ("".join(lines[:-2]), None, "cut off"),
        (text + text, None, "twice"),
    ]:
        with pytest.raises(coldcache.InputError, match=cause):
            load(tmp_path, content, address)


def test_a_record_that_runs_into_the_next_run_is_refused(tmp_path):
    text = ":01000200AA53\n:01000000BB44\n:02000100CCDD54\n:00000001FF\n"
    with pytest.raises(coldcache.InputError, match="twice"):
        load(tmp_path, text)


def test_other_text_is_refused_by_name(tmp_path, written):
    for text, name in [
        (written["verilog"], "Verilog hex"),
        (f"@8000000\n{CODE.hex(' ')}\nq\n", "is TI-TXT"),
        (CODE.hex(), "hex dump"),
        ("2a207047", "hex dump"),
        (f"00000000: {CODE.hex(' ', 2)}  . . ....\n", "hex dump"),
        ("<html><title>Not found</title></html>", "is text"),
        ("固件\n", "is text"),
    ]:
        with pytest.raises(coldcache.InputError, match=name):
            load(tmp_path, text, 0)


@pytest.mark.parametrize("code", [b"* pG", CODE, b"\xff" * 5000 + CODE, CODE + b"\n:00000001FF\n"])
def test_raw_bytes_that_resemble_text_stay_raw_and_need_an_address(tmp_path, code):
    assert load(tmp_path, code, 64) == [(64, code)]
    with pytest.raises(coldcache.InputError, match="`address`"):
        load(tmp_path, code)


def test_records_in_the_wrong_place_are_sent_to_image(tmp_path, written):
    (tmp_path / "fw.s19").write_text(written["srec"])
    (tmp_path / "fw.toml").write_text('elf = "fw.s19"\n[calls.f]\ncall = "f()"')
    for command, file in [("inspect", "s19"), ("run", "s19"), ("profile", "s19"), ("run", "toml")]:
        assert names(refusal(command, tmp_path / f"fw.{file}"), "fw.s19...S-records...`image`")
