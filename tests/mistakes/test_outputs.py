"""Does a slip in naming an output lose nothing, and does a broken stream change no exit code?"""

import contextlib
import io
import os
import shlex
import subprocess
import sys

import pytest
from helpers import c_workload, cli, refusal
from toolchains import elf_workload

import coldcache
from coldcache.cli.app import main
from coldcache.engines import builtin
from coldcache.program.build import build_image

SOURCE = '#include "a.h"\nvoid block(void) { __asm__(".include \\"a.inc\\""); }'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.h": "", "a.inc": "nop\n", "flags": "-O1", "m.toml": 'extends = "base.toml"'}
    files["base.toml"] = 'extends = "sa1110"'
    files["study.csv"] = 'a = "a.toml"\nb = "rc6"\ntrials = 2\n[grid]\nseed = [1]'
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    c_workload(tmp_path, SOURCE, name="a.c", extra='cflags = "@flags"')
    (tmp_path / "fw.elf").write_bytes(build_image([tmp_path / "a.c"]).content)
    elf_workload(tmp_path / "fw.elf", "block()")
    (tmp_path / "link.png").symlink_to("a.c")
    (tmp_path / "link.html").hardlink_to("a.toml")
    return tmp_path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [
        *(f"run a.toml --trace-out {name}" for name in ("a.c", "a.h", "a.inc", "flags", "a.toml")),
        "run fw.toml --trace-out ./fw.elf",
        "leak a.toml --sarif a.toml",
        "leak a.toml --machine m.toml --npz base.toml",
        "leak a.toml --plot link.png",
        "breakeven rc6 a.toml --plot link.png",
        "compare rc6 a.toml --plot link.png",
        "harden a.toml --plot link.png",
        "study rc6 a.toml --out link.html",
        "sweep study.csv --no-store --out study.csv",
        "sweep study.csv --store a.h",
    ],
)
def test_an_output_never_overwrites_an_input(folder, command):
    before = contents(folder)
    assert "an input of this command" in refusal(*command.split())
    assert contents(folder) == before


def test_nor_does_it_from_python(folder):
    before = contents(folder)
    with pytest.raises(coldcache.InputError, match="an input"):
        coldcache.run("a.toml", trace_out="a.h")
    assert contents(folder) == before


@pytest.mark.parametrize(
    "command", ["leak a.toml --sarif out --npz ./out", "sweep study.csv --store t.csv --out t.csv"]
)
def test_two_outputs_need_two_files(folder, command):
    assert "both name" in refusal(*command.split())


def test_an_earlier_output_is_replaced(folder):
    assert [cli("run", "a.toml", "--trace-out", "a.din").code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("redirection", ["2>/dev/full", "2>&-", "2> >(exec true)"])
@pytest.mark.parametrize(
    ("arguments", "code"),
    [("leak nothing", 2), ("leak --no-such-flag", 2), ("run aes-v1 --start polluted --json", 0)],
)
@pytest.mark.slow
def test_a_failure_to_write_to_standard_error_changes_no_exit_code(redirection, arguments, code):
    command = f"{shlex.quote(sys.executable)} -m coldcache {arguments} {redirection}"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert done.returncode == code
    assert done.stdout[:1] == ("{" if code == 0 else "")


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_result_that_cannot_be_written_is_an_error(redirection):
    command = f"{shlex.quote(sys.executable)} -m coldcache list --json {redirection}"
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    assert done.returncode == 2 and "tandard output" in done.stderr


WRITERS = [
    "run rc6 --trace-out out.din",
    *(f"leak rc6 --{flag}" for flag in ("sarif out", "npz out", "plot out.png")),
    "compare rc6 mars --plot-data out.csv",
    "check rc6 --sarif out",
    "check rc6 --update-baseline --baseline out",
    "profile rc6 --callgrind out",
    "dataflow rc6 --listing out",
    "study --out out.html",
    "sweep fill-cost --no-store --out out.csv",
    "sweep fill-cost --store out",
]


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(
    tmp_path, monkeypatch, command
):
    monkeypatch.setattr(builtin, "run", lambda *_: pytest.fail("the work began"))
    *arguments, name = command.split()
    (kept := tmp_path / name).write_text("kept")
    access = os.access  # no mode stops root
    monkeypatch.setattr(os, "access", lambda *asked: asked != (kept, os.W_OK) and access(*asked))
    assert "read-only" in refusal(*arguments, kept)
    assert "Cannot write /proc/" in refusal(*arguments, f"/proc/{name}")
    assert contents(tmp_path) == {name: b"kept"}


@pytest.mark.parametrize("mode", [0o600, 0o755])
def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path, mode):
    (real := tmp_path / "real").touch()
    real.chmod(mode)
    (link := tmp_path / "link").symlink_to(real)
    coldcache.run("rc6", trace_out=link)
    assert link.is_symlink() and real.stat().st_size and real.stat().st_mode & 0o777 == mode


def test_text_that_the_output_cannot_encode_is_spelt_out(tmp_path):
    (machine := tmp_path / "Größe.toml").write_text('extends = "sa1110"')
    out = io.TextIOWrapper(io.BytesIO(), "ascii")
    with contextlib.redirect_stdout(out), pytest.raises(SystemExit) as stop:
        main(["run", "rc6", "--machine", str(machine)])
    assert not stop.value.code and rb"Gr\xf6\xdfe" in out.buffer.getvalue()
