"""Does the build cache give the image of the sources as they are now, whoever else is using it?"""

import os
import subprocess
import sys

import pytest
from helpers import c_workload

from coldcache import BuildError
from coldcache.workload.catalog import load_workload
from coldcache.workload.compiler import Compiler
from coldcache.workload.image import build_image, load_image

SOURCE = '#include "value.h"\nconst char value = VALUE;\nvoid block(void) {}'


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLDCACHE_CACHE", str(folder))
        yield folder


@pytest.fixture
def source(tmp_path, cache):
    folder = tmp_path / "a b#$c"  # Make rules escape each of these.
    folder.mkdir()
    (folder / "value.h").write_text("#ifndef VALUE\n#define VALUE 1\n#endif")
    (folder / "value.c").write_text(SOURCE)
    return folder / "value.c"


def value_of(source, cflags=None):
    image = build_image([source], Compiler(cflags=cflags))
    return image.read(image.symbols.resolve("value").address, 1)[0]


def test_processes_that_start_on_an_empty_cache_agree(tmp_path):
    workload = c_workload(tmp_path, "int block(int a, int b) { return a / b; }")
    program = (
        "import sys; from coldcache.workload import catalog, image;"
        "print(image.load_image(catalog.load_workload(sys.argv[1])).digest)"
    )
    environment = {**os.environ, "COLDCACHE_CACHE": str(tmp_path / "shared")}
    command = [sys.executable, "-c", program, workload]
    runs = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in range(3)]
    digests = [run.communicate()[0].decode().strip() for run in runs]
    assert digests == 3 * [load_image(load_workload(workload)).digest]
    assert not list((tmp_path / "shared").glob("scratch-*"))


def test_a_hit_starts_no_process(source, monkeypatch):
    assert value_of(source) == 1
    monkeypatch.delattr(subprocess, "run")
    assert value_of(source) == 1


def test_an_edited_header_is_seen_even_with_its_old_date(source):
    header = source.with_suffix(".h")
    before = header.stat()
    assert value_of(source) == 1
    header.write_text(header.read_text().replace("1", "2"))
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert value_of(source) == 2


def test_a_file_that_assembly_includes_is_seen(source):
    assembly = source.with_suffix(".s")
    assembly.write_text('nop\n.data\nvalue: .incbin "value.bin"\n')
    for number in (3, 4):
        source.with_suffix(".bin").write_bytes(bytes([number]))
        assert value_of(assembly) == number


def test_flags_are_part_of_the_key(source):
    assert [value_of(source, flags) for flags in (None, "-DVALUE=7", None)] == [1, 7, 1]


@pytest.mark.parametrize("pattern", ["*.json", "*.elf"])
def test_a_damaged_entry_is_built_again(source, cache, pattern):
    assert value_of(source) == 1
    newest = max(cache.glob(pattern), key=lambda path: path.stat().st_mtime_ns)
    newest.write_bytes(newest.read_bytes()[:40])
    assert value_of(source) == 1


def test_an_unusable_folder_names_the_way_out(source, monkeypatch):
    monkeypatch.setenv("COLDCACHE_CACHE", str(source / "cache"))
    with pytest.raises(BuildError, match="Set COLDCACHE_CACHE"):
        value_of(source)
