"""Does scripts/run install just when it must, and say plainly what a machine lacks?

A stand-in takes the place of pip and of coldcache here. `.ci/run` makes the real installs.
"""

import json
import os
import runpy
import shutil
import subprocess
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

PIP = """
import os, pathlib, signal, sys
if "install" in sys.argv:
    print("pip", *sys.argv[1:])
    if os.environ.get("PIP_FATE") == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if os.environ.get("PIP_FATE") == "fails":
        sys.exit(1)
    if "--editable" in sys.argv:
        pathlib.Path(sys.argv[-1], "analysis/coldcache/engines/_native.test.so").touch()
"""
PROGRAM = """
import json, os, sys
print(json.dumps([os.getcwd(), *sys.argv[1:]]))
sys.exit(3)
"""


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "my clone"
    shutil.copytree(ROOT / "scripts", clone / "scripts")
    for name in ("setup.cfg", "setup.py", "pyproject.toml"):
        shutil.copy(ROOT / name, clone)
    for name in ("analysis/coldcache/engines", "engine", "notebooks"):
        (clone / name).mkdir(parents=True)
    (clone / "engine/core.cpp").touch()
    venv.create(clone / ".venv", symlinks=True)
    [packages] = clone.glob(".venv/lib/*/site-packages")
    (packages / "pip.py").write_text(PIP)
    for name in ("coldcache", "jupyterlab"):
        (packages / f"{name}.py").write_text(PROGRAM)
    return clone


def run(clone, *arguments, script="run", **variables):
    return subprocess.run(
        [shutil.which("bash"), clone / "scripts" / script, *arguments],
        cwd=clone.parent,
        env={"PATH": os.environ["PATH"], "CXX": "true", **variables},
        capture_output=True,
        text=True,
    )


def refusal(clone, **variables):
    done = run(clone, **variables)
    assert (done.returncode, done.stdout) == (2, "")
    assert "Traceback" not in done.stderr
    return done.stderr.splitlines()[-1]


def installs(clone):
    return "--editable" in run(clone).stderr


def test_the_folder_arguments_output_and_exit_code_are_the_commands_own(clone):
    done = run(clone, "run", "my file.toml", "")
    assert "Installing" in done.stderr
    assert json.loads(done.stdout) == [str(clone.parent), "run", "my file.toml", ""]
    assert done.returncode == 3


def test_the_second_run_is_silent_and_the_default_is_the_study(clone):
    run(clone)
    done = run(clone)
    assert (json.loads(done.stdout)[1:], done.stderr) == (["study"], "")


@pytest.mark.parametrize("changed", ["engine/core.cpp", "engine/new.hpp", "setup.cfg"])
def test_a_change_installs_again(clone, changed):
    assert installs(clone)
    with (clone / changed).open("a") as file:
        file.write("\n")
    assert installs(clone)


def test_a_lost_engine_or_a_moved_clone_installs_again(clone):
    run(clone)
    (clone / "analysis/coldcache/engines/_native.test.so").unlink()
    assert installs(clone)
    assert installs(clone.rename(clone.with_name("moved")))


def test_an_extra_is_installed_once_and_compiles_nothing(clone):
    run(clone)
    first, second = (run(clone, script="notebooks") for _ in range(2))
    assert "jupyterlab" in first.stderr and "--editable" not in first.stderr
    assert (json.loads(second.stdout), second.stderr) == ([str(clone / "notebooks")], "")


def test_a_failed_install_is_tried_again(clone):
    assert "The install failed" in refusal(clone, PIP_FATE="fails")
    assert installs(clone)


@pytest.mark.slow
def test_an_install_that_was_cut_short_starts_afresh(clone, monkeypatch):
    refusal(clone, PIP_FATE="killed")
    prepare = runpy.run_path(str(clone / "scripts/prepare.py"))["prepare"]
    installed = []
    monkeypatch.setenv("CXX", "true")
    monkeypatch.setitem(prepare.__globals__, "_install", lambda part, *_: installed.append(part))
    prepare([])
    [packages] = clone.glob(".venv/lib/*/site-packages")
    assert (packages / "pip").is_dir() and not (packages / "coldcache.py").exists()
    assert installed == ["coldcache"]


def tools_only(folder, *names):
    folder.mkdir()
    for name in ("dirname", "readlink", *names):
        (folder / name).symlink_to(shutil.which(name))
    return str(folder)


def test_no_python(clone, tmp_path):
    shutil.rmtree(clone / ".venv")
    assert "needs Python 3.11" in refusal(clone, PATH=tools_only(tmp_path / "bin"))


def test_no_compiler(clone, tmp_path):
    assert "install g++" in refusal(clone, PATH=tools_only(tmp_path / "bin"), CXX="")
    assert "CXX=false is not one" in refusal(clone, CXX="false")


@pytest.mark.parametrize(
    ("handicap", "advice"),
    [
        ("import sys; sys.version_info = (3, 10)", "needs Python 3.11"),
        ("import sysconfig; sysconfig.get_path = lambda name: '/nowhere'", "-dev)"),
        ("import sys; sys.modules['ensurepip'] = None", "-venv)"),
    ],
)
def test_a_python_that_lacks_something(clone, tmp_path, handicap, advice):
    shutil.rmtree(clone / ".venv")
    venv.create(tmp_path / "lesser", symlinks=True)
    [packages] = tmp_path.glob("lesser/lib/*/site-packages")
    (packages / "handicap.pth").write_text(handicap)
    assert advice in refusal(clone, PYTHON=str(tmp_path / "lesser/bin/python"))
