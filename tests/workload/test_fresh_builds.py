"""Is the code that runs built from the files as they are now, whatever changed?"""

import os
import subprocess
import sys

import pytest
from helpers import c_workload, cli, refusal
from toolchains import BARE_GCC, require

import coldcache
from coldcache.program import build_cache
from coldcache.workload.catalog import load_workload
from coldcache.workload.loading import load_image

STORE = "void block(int key, int in, char* out) { *out = VALUE; }"
WITH_HEADER = f'#include "value.h"\n{STORE}'
ASSEMBLY = '.global block\nblock: .include "{}"\nstrb r0, [r2]\nmov pc, lr\n'
BUILT_NAME = """
#define TEXT(words) #words
__asm__(".data; value: ." "incbin " TEXT("value.bin") "; .text");
extern char value;
#define VALUE value
"""

# A source's name and text, its flags, the files that make it store 1, and a change that makes it 2.
CHANGES = {
    "a header": ("a.c", WITH_HEADER, "", {"value.h": "#define VALUE 1"}, "value.h"),
    "a header that now shadows another": (
        "a.c", WITH_HEADER, "-Ifirst -Isecond",
        {"second/value.h": "#define VALUE 1"}, "first/value.h",
    ),
    "a header that now exists": (
        "a.c", f'#if __has_include("v.h")\n#include "v.h"\n#else\n#define VALUE 1\n#endif\n{STORE}',
        "", {"unused.h": "#define VALUE 1"}, "v.h",
    ),
    "an assembler's include": (
        "a.s", ASSEMBLY.format("body.inc"), "-Iinc", {"inc/body.inc": "mov r0, #1"}, "inc/body.inc",
    ),
    "an include under -Wa": (
        "a.S", ASSEMBLY.format("b.inc"), "-Wa,-Iinc", {"inc/b.inc": "mov r0, #1"}, "inc/b.inc",
    ),
    "a file that a macro names": (
        "a.c", BUILT_NAME + STORE, "", {"value.bin": "\x01"}, "value.bin",
    ),
    "a response file": ("a.c", STORE, "@flags", {"flags": "-DVALUE=1"}, "flags"),
    "a nested response file": (
        "a.c", STORE, "@outer", {"inner": "-DVALUE=1", "outer": "@inner"}, "inner",
    ),
    "a forced include": ("a.c", STORE, "-include v.h", {"v.h": "#define VALUE 1"}, "v.h"),
}  # fmt: skip


def stored(workload, **options):
    return coldcache.run(workload, **options).output[0]


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{text}\n")


@pytest.mark.parametrize("cc", [None, BARE_GCC])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(tmp_path, change, cc):
    name, source, flags, files, changed = CHANGES[change]
    folder = tmp_path / "a b#$c"  # Make rules escape each of these.
    folder.mkdir()
    for file, text in files.items():
        write(folder / file, text)
    workload = c_workload(folder, source, name=name, extra=f'cflags = "{flags}"')
    subject = coldcache.experiment(workload, cc=cc and require(cc))
    assert stored(subject) == 1
    write(folder / changed, next(iter(files.values())).replace("1", "2").replace("\x01", "\x02"))
    assert stored(subject) == 2


def test_a_wrapper_that_reads_its_own_files(tmp_path):
    wrapper = tmp_path / "cc"
    wrapper.write_text(f'#!/bin/sh\nexec {require(BARE_GCC)} $(cat "{tmp_path}/flags") "$@"\n')
    wrapper.chmod(0o755)
    for value in (1, 2):
        write(tmp_path / "flags", f"-DVALUE={value}")
        assert stored(c_workload(tmp_path, STORE), cc=str(wrapper)) == value


def test_a_built_in_workload_is_built_again_when_flags_name_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    counts = []
    for level in ("-O0", "-O2"):
        write(tmp_path / "flags", level)
        counts.append(coldcache.run("rc6", cflags="@flags").total.instructions)
    assert counts[0] != counts[1]


def test_a_linked_source_finds_the_headers_beside_the_link(tmp_path):
    for name, value in (("real", 1), ("links", 2)):
        write(tmp_path / name / "value.h", f"#define VALUE {value}")
    workload = c_workload(tmp_path / "links", WITH_HEADER)
    (tmp_path / "links/probe.c").rename(tmp_path / "real/probe.c")
    (tmp_path / "links/probe.c").symlink_to("../real/probe.c")
    assert stored(workload) == 2


def test_flags_given_twice_are_joined_or_refused(tmp_path):
    workload = c_workload(tmp_path, STORE.replace("VALUE", "A + B"))
    result = cli("run", workload, "--cflags=-DA=1", "--cflags", "-DB=2", "--json", "--json").json
    assert result["output"].startswith("03")
    assert cli("run", "rc6", "--seed", 1, "--seed", 1).code == 0
    for flag, *values in (
        ("--cc", "a", "b"),
        ("--seed", 1, 2),
        ("--set", "line_bytes=8", "line-bytes=4"),
    ):
        assert "given twice" in refusal("run", "rc6", flag, values[0], flag, values[1])


def test_a_response_file_that_names_itself(tmp_path):
    write(tmp_path / "flags", "@flags")
    assert "nested" in refusal("run", c_workload(tmp_path, STORE, extra='cflags = "@flags"'))


def test_one_command_compiles_once(tmp_path):
    wrapper = tmp_path / "cc"
    log = tmp_path / "log"
    wrapper.write_text(f'#!/bin/sh\necho "$@" >> "{log}"\nexec {require(BARE_GCC)} "$@"\n')
    wrapper.chmod(0o755)
    workload = c_workload(tmp_path, STORE.replace("VALUE", "1"))
    coldcache.leak(workload, trials=10, cc=str(wrapper))
    assert log.read_text().count(" -c ") == 1


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("COLDCACHE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def built_in():
    return load_image(load_workload("rc6")).digest


def test_processes_that_start_on_an_empty_cache_agree(cache):
    program = (
        "from coldcache.workload import catalog, loading;"
        "print(loading.load_image(catalog.load_workload('rc6')).digest)"
    )
    command = [sys.executable, "-c", program]
    runs = [subprocess.Popen(command, env=os.environ, stdout=subprocess.PIPE) for _ in range(3)]
    assert [run.communicate()[0].decode().strip() for run in runs] == 3 * [built_in()]
    assert not list(cache.glob("scratch-*"))


def test_a_built_in_workload_starts_no_process_the_second_time(cache, monkeypatch):
    first = built_in()
    monkeypatch.delattr(subprocess, "run")
    assert built_in() == first


def test_a_damaged_entry_is_built_again(cache):
    first = built_in()
    (entry,) = cache.iterdir()
    entry.write_bytes(entry.read_bytes()[:400])
    assert built_in() == first


def test_an_edit_to_a_cached_source_is_seen_even_with_its_old_date(cache, tmp_path):
    path = tmp_path / "source"
    for content in (b"1", b"2"):
        changed = path.stat().st_ctime_ns if path.exists() else 0
        while not path.exists() or path.stat().st_ctime_ns == changed:  # the clock is coarse
            path.write_bytes(content)
            os.utime(path, (0, 0))
        assert build_cache.cached([], [tmp_path], path.read_bytes) == content


def test_an_unusable_folder_names_the_way_out(cache):
    cache.touch()
    with pytest.raises(coldcache.BuildError, match="Set COLDCACHE_CACHE"):
        built_in()
