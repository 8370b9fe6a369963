"""Is the Cortex-M model still the one that was compared with CMEmu's chips?

silicon.json has that comparison's summary, and our counts for one image of each program
and for programs of our own. If those change, compare again, with CMEmu's `tests` folder:

    PYTHONPATH=tests python tests/chips/test_silicon_recording.py FOLDER

The images are those of github.com/mimuw-distributed-systems-group/cmemu, commit 78d79ad.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import pytest
from helpers import call_workload
from manual import ROOT
from random_c import random_c

import coldcache
from coldcache.analyses.silicon import silicon
from coldcache.support.scope import Scope, within

RECORDING = Path(__file__).with_name("silicon.json")
FOLDERS = {"stm32f100": "stm32f100rbt6", "cc2650": "flash", "cc2652": "cc2652"}
CALL = 'buffers = { words = 16 }\n[calls.f]\nsecret = ["words"]\ncall = "entry(words)"\n'


def own_cycles(machine, folder):
    programs = {
        "aes-ttable": "aes-ttable",
        "mixed C": call_workload(folder, random_c("silicon"), 'cflags = ["-w"]\n' + CALL),
    }
    caches = {"": {}, ", cache off": {"flash.starts_cached": False}}
    with within(Scope()):
        return {
            name + mode: coldcache.run(
                each, machine=machine, set=fields, key=bytes(range(16))
            ).total.cycles
            for name, each in programs.items()
            for mode, fields in caches.items()
            if not fields or machine != "stm32f100"
        }


def first_of_each_program(result):
    found = {}
    for each in result["benchmarks"]:
        found.setdefault(each["name"].rpartition("/")[0], each)
    return {each["name"]: each["simulated"] for each in found.values()}


def record(machine, result):
    with tempfile.TemporaryDirectory() as scratch:
        own = own_cycles(machine, Path(scratch))
    errors = {
        f"{each['level']}{' cached' * each['cache']}": round(each["mean_error"], 5)
        for each in result["groups"]
    }
    return {"own": own, "mean_errors": errors, "images": first_of_each_program(result)}


@pytest.fixture(scope="module")
def recording():
    return json.loads(RECORDING.read_text())


@pytest.mark.parametrize("machine", FOLDERS)
def test_our_own_programs_take_the_cycles_that_they_took_then(recording, tmp_path, machine):
    assert own_cycles(machine, tmp_path) == recording[machine]["own"]


def test_the_manual_gives_the_recorded_errors(recording):
    manual = (ROOT / "docs/validation.md").read_text()
    for machine, each in recording.items():
        errors = each["mean_errors"]
        for mode in ("", " cached")[: len(errors) // 2]:
            pair = f"| {errors['-Os' + mode]:.1%}, {errors['-O3' + mode]:.1%} |"
            assert any(f"`{machine}`" in row and pair in row for row in manual.splitlines())
    errors = [error for each in recording.values() for error in each["mean_errors"].values()]
    assert f"{100 * min(errors):.1f} to {max(errors):.1%}" in (ROOT / "README.md").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("machine", FOLDERS)
def test_cmemus_images_take_the_cycles_that_they_took_then(recording, machine):
    if not (top := os.environ.get("CMEMU_TESTS")):
        pytest.skip("needs CMEmu's images: set $CMEMU_TESTS to its cmemu-tests/tests")
    result = silicon(Path(top, FOLDERS[machine], "benchmarks"), machine=machine).to_dict()
    assert record(machine, result) == recording[machine]


def write(results):
    text = json.dumps({name: record(name, each) for name, each in results.items()}, indent=1)
    RECORDING.write_text(text + "\n")


if __name__ == "__main__":
    write(
        {
            machine: silicon(Path(sys.argv[1], folder, "benchmarks"), machine=machine).to_dict()
            for machine, folder in FOLDERS.items()
        }
    )
