"""Does a trace give one result however it is saved, and is a broken one refused by line?"""

import bz2
import gzip
import io
import json
import lzma
import random
import subprocess
import sys

import pytest
from helpers import cli, refusal
from hypothesis import given, settings
from hypothesis import strategies as st

import coldcache

_draw = random.Random(1)
ACCESSES = [(_draw.randrange(3), 0x1F_FEFF_0000 + 4 * _draw.randrange(9000)) for _ in range(2000)]
LAYOUTS = {
    "din": ("012", "{} {}\n"),
    "extended din": ("rwi", "{} {} 4\n"),
    "Lackey": ((" L", " S", "I "), "{} {},4\n"),
}
BANNER = "==7== Lackey, an example Valgrind tool\n==7== \n--7-- a warning\n"


def written(layout, spell="{:08x}", accesses=ACCESSES):
    labels, line = LAYOUTS[layout]
    return "".join(line.format(labels[kind], spell.format(address)) for kind, address in accesses)


def replay(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return coldcache.trace(io.BytesIO(data), **options)


@pytest.fixture(scope="module")
def clean():
    return replay(written("din")).caches


SAVINGS = {
    "plain": str,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\t\n"),
    "tabs": lambda text: text.replace(" ", "\t"),
    "other case": str.swapcase,
    "no last newline": str.rstrip,
    "comments": lambda text: "# a title\n" + text.replace("\n", " # why\n"),
    "banner": lambda text: BANNER + text + "==7== Exit code: 0\n",
    "gzip in two members": lambda text: b"".join(
        gzip.compress(part.encode()) for part in (text[:99], text[99:])
    ),
    "gzip of a byte-order mark": lambda text: gzip.compress(text.encode("utf-8-sig")),
    "xz": lambda text: lzma.compress(text.encode(), preset=0),
    "bzip2": lambda text: bz2.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_savings(clean, layout, saving):
    result = replay(SAVINGS[saving](written(layout)))
    assert (result.trace_format, result.caches, result.notes) == (layout, clean, ())


@pytest.mark.parametrize("spell", ["0x{:x}", "0X{:X}", "{:020x}"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_spellings_of_hex(clean, layout, spell):
    assert replay(written(layout, spell)).caches == clean


def test_the_programs_own_output_is_skipped_and_counted(clean):
    output = [b"I am done\n", b"1 2\n", b"L is for 1,2\n", b"\xff\xfe\0\n", b"S\n"]
    records = written("Lackey").encode().splitlines(keepends=True)
    # "Working..." has no newline, so a record follows on its line.
    lines = [b"".join(output) + b"Working..." + record for record in records]
    result = replay(BANNER.encode() + b"".join(lines) + b"==7== Exit code: 0\nbye")
    assert result.caches == clean
    (note,) = result.notes
    assert "skipped" in note and "10,001" in note


def test_a_log_without_its_closing_lines_is_noted():
    [note] = replay(BANNER + written("Lackey")).notes
    assert "only the start" in note


@pytest.mark.parametrize("jobs", [1, 2])
def test_no_record_or_line_number_is_lost_between_pieces(jobs):
    text = written("din").replace("\n", "\r\n") * 100
    assert replay(text, jobs=jobs).total["accesses"] == 200_000
    with pytest.raises(coldcache.InputError, match="line 200001:"):
        replay(f"{text}0 g\n{text}", jobs=jobs)


def test_a_file_and_a_pipe(tmp_path):
    path = tmp_path / "my [red]é trace"
    path.write_bytes(gzip.compress(written("Lackey").encode()))
    command = [sys.executable, "-m", "coldcache", "trace", "-", "--json"]
    piped = json.loads(subprocess.check_output(command, input=path.read_bytes()))
    assert piped["total"] == cli("trace", path, "--json").json["total"]
    assert f"{path} (Lackey) on sa1110\n2,000 accesses" in cli("trace", path).out


REFUSALS = {
    "empty": (b"", "is empty"),
    "blank": (b"\n \n", "is empty"),
    "banner alone": (BANNER.encode(), "--trace-mem=yes"),
    "prose": (b"\nDear reader,\n", "line 2: the trace's format is not recognised"),
    "binary": (b"\x7fELF\x01\0\0\xff\n", "not recognised"),
    "label": (b"0 10\n7 10\n", "line 2: '7 10' is not a valid din record"),
    "hex": (b"0 10\n0 1g\n", "line 2"),
    "65 bits": (b"0 10\n0 10000000000000000\n", "line 2"),
    "two formats": (b"0 10\n0 10\n L 10,4\n", "line 3"),
    "no size": (b"r 10 4\nr 10\n", "line 2"),
    "size 0": (b"r 10 0\n", "line 1: 'r 10 0' has an impossible size"),
    "size 4 GiB": (b"r 10 ffffffff\n", "impossible size"),
    "damaged Lackey": (b"I  0401aba0,3\n L 0401zba0,3\nI  0401aba0,3\n", "line 2"),
    "din cut at its label": (b"0 10\n0", "line 2: the trace is cut off"),
    "din cut in its address": (written("din")[:-4].encode(), "line 2000: the trace is cut off"),
    "Lackey cut in its address": (b"I  0401aba0,3\n L 04", "line 2: the trace is cut off"),
    "Lackey cut at its size": (b"I  0401aba0,3\n L 0401aba0,", "line 2: the trace is cut off"),
    "gzip cut": (gzip.compress(written("din").encode())[:-5], "is cut off"),
    "gzip damaged": (gzip.compress(written("din").encode())[:-8] + bytes(8), "CRC"),
    "long line": (b"0 10\n0 " + b"0" * (3 << 20), "line 2: it is over the limit of 1 MiB"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals(tmp_path, case):
    content, cause = REFUSALS[case]
    (tmp_path / "bad.trace").write_bytes(content)
    message = refusal("trace", tmp_path / "bad.trace", "--json")
    assert "bad.trace" in message and cause in message


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), (".", "Is a directory")])
def test_unreadable_paths(tmp_path, name, cause):
    assert cause in refusal("trace", tmp_path / name)


@settings(max_examples=200)
@given(
    layout=st.sampled_from(list(LAYOUTS)),
    edits=st.lists(
        st.tuples(
            st.integers(0, 200),
            st.integers(0, 20),
            st.binary(max_size=4) | st.text("04fx, \t\n#=ILMvc", max_size=20).map(str.encode),
        ),
        min_size=1,
        max_size=4,
    ),
    compress=st.booleans(),
)
def test_mutated_traces_end_in_a_result_or_our_error(layout, edits, compress):
    content = written(layout, accesses=ACCESSES[:12]).encode()
    content = bytearray(gzip.compress(content, mtime=0) if compress else content)
    for place, dropped, added in edits:
        content[place : place + dropped] = added
    try:
        result = replay(bytes(content))
    except coldcache.InputError:
        return
    assert all(cache.misses <= cache.line_accesses for cache in result.caches.values())
