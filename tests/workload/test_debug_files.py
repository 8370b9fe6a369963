"""Is debug information found wherever it is kept, and does what cannot be read say why?"""

import io
import shutil

import pytest
from elftools.elf.elffile import ELFFile
from toolchains import BARE_GCC, tool

import coldcache
from coldcache.program import dwarf
from coldcache.program.elf import read_image
from coldcache.program.source_lines import debug_notes, source_frames

OBJCOPY = "arm-none-eabi-objcopy"
SOURCE = """\
unsigned char squares[256] = {0, 1, 4, 9};
int other(void) { return squares[3]; }
int pick(const unsigned char* secret) { return squares[*secret]; }
"""
WORKLOAD = """elf = "app.elf"
buffers = { secret = 1 }
calls.pick = { call = "pick(secret)", secret = "secret" }
"""


def build(folder, *flags):
    (folder / "app.c").write_text(SOURCE)
    (folder / "app.toml").write_text(WORKLOAD)
    own = ["-O2", "-g", "-march=armv4", "-nostdlib", "-epick", "app.c", "-o", "app.elf"]
    tool(BARE_GCC, *own, *flags, folder=folder)
    return folder / "app.elf"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("debug"))


@pytest.fixture
def elf(original, tmp_path):
    shutil.copytree(original.parent, tmp_path, dirs_exist_ok=True)
    return tmp_path / original.name


def split(elf, strip="--strip-debug"):
    debug = elf.with_suffix(".dbg")
    tool(OBJCOPY, "--only-keep-debug", elf, debug)
    tool(OBJCOPY, strip, f"--add-gnu-debuglink={debug}", elf)
    return debug


def line_and_notes(elf):
    image = read_image(elf)
    [frame] = source_frames(image, image.symbols.resolve("pick").address)
    return frame.line, " ".join(debug_notes(image))


@pytest.mark.parametrize("strip", ["--strip-debug", "--strip-all"])
@pytest.mark.parametrize("place", [".", ".debug"])
def test_the_linked_file_gives_lines_and_symbols(elf, strip, place):
    debug = split(elf, strip)
    (elf.parent / place).mkdir(exist_ok=True)
    debug.rename(elf.parent / place / debug.name)
    assert line_and_notes(elf) == (3, "")


def test_a_stale_or_missing_file_says_so_and_is_another_input(elf):
    debug = split(elf)
    digest = read_image(elf).digest
    debug.write_bytes(debug.read_bytes() + b"\0")
    line, note = line_and_notes(elf)
    assert line is None and "app.dbg is from another build" in note
    assert read_image(elf).digest != digest
    debug.unlink()
    assert "app.dbg, which is not beside it" in line_and_notes(elf)[1]
    tool(OBJCOPY, "--strip-all", elf)
    with pytest.raises(coldcache.InputError, match=r"no symbols.*app\.dbg"):
        read_image(elf)


def test_the_linked_file_is_never_written_over(elf):
    with pytest.raises(coldcache.InputError, match="an input"):
        coldcache.profile(elf.with_suffix(".toml"), callgrind=split(elf))


def damage(elf, section, offset, data):
    content = bytearray(elf.read_bytes())
    start = ELFFile(io.BytesIO(content)).get_section_by_name(section)["sh_offset"] + offset
    content[start : start + len(data)] = data
    elf.write_bytes(content)


@pytest.mark.parametrize(
    ("section", "offset", "data", "line", "cause"),
    [
        (".debug_info", 4, b"\x09", None, "version"),
        (".debug_line", 4, b"\x09", None, ".debug_line"),
        (".debug_abbrev", 0, bytes(8), None, ".debug_abbrev"),
        (".debug_info", 60, b"\x7f" * 20, 3, ".debug_info"),  # The line table is still good.
    ],
)
def test_damage_is_named(elf, section, offset, data, line, cause):
    damage(elf, section, offset, data)
    found, note = line_and_notes(elf)
    assert found == line and cause in note


@pytest.mark.parametrize("analysis", ["check", "leak", "profile"])
def test_the_cause_reaches_the_user(elf, analysis):
    damage(elf, ".debug_line", 4, b"\x09")
    options = {} if analysis == "profile" else {"trials": 20}
    notes = getattr(coldcache, analysis)(elf.with_suffix(".toml"), jobs=1, **options).notes
    assert any(".debug_line is damaged" in note for note in notes)


def test_a_bug_of_ours_is_not_taken_for_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(dwarf, "entries", lambda unit: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        line_and_notes(build(tmp_path, "-Wl,-Ttext=0x4000"))


@pytest.mark.parametrize(
    ("flags", "note"),
    [
        ("-gdwarf-2 -gstrict-dwarf -ffunction-sections", ""),
        ("-Wl,--compress-debug-sections=zlib-gnu", ""),
        ("-gdwarf-4 -gsplit-dwarf", "-gsplit-dwarf."),
        ("-gdwarf-5 -gsplit-dwarf", "-gsplit-dwarf."),
    ],
)
def test_rarer_forms(tmp_path, flags, note):
    line, notes = line_and_notes(build(tmp_path, *flags.split()))
    assert (line, notes.rpartition(" ")[2]) == (3, note)
