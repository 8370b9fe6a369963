"""Does each release's interface still stand?"""

import json
import shutil

import pytest
from helpers import assembly_workload, cli
from release.interface import RELEASES, interface, named_fields, required

import coldcache

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)

# Released defaults that now follow the engine, and so are in no signature. A test below runs them.
BY_ENGINE = {"coldcache:study --trials VALUE = 300", "study parameter trials = 300"}


@each_release
def test_no_name_keyword_default_or_flag_is_gone(release):
    assert set(json.loads((release / "interface.json").read_text())) - set(interface()) == BY_ENGINE


def test_a_study_still_takes_300_trials(tmp_path):
    path = assembly_workload(tmp_path, "ldr r0, [r0]; str r0, [r2]")
    other = shutil.copy(path, path.with_stem("other"))
    options = ("--machine", "arm7tdmi", "--out", tmp_path / "r.html", "--json")
    leaks = cli("study", path, other, *options).json["leak"].values()
    assert {leak["observers"]["time"]["trials"] for leak in leaks} == {300}


@each_release
def test_nothing_that_was_released_needs_a_new_argument(release):
    released = set(json.loads((release / "interface.json").read_text()))
    added = required(interface()) - released
    assert not {fact for fact in added if fact.split()[0] in released}


@each_release
def test_the_parts_of_results_have_their_json_fields_as_attributes(release):
    leakage = coldcache.leak("aes-ttable", trials=100, noise=10)
    time = leakage.observers["time"]
    for name, path, part in [
        ("leak", "/observers/time", time),
        ("leak", "/observers/time/witness/*", time.witness[0]),
        ("leak", "/observers/time/information", time.information),
        ("leak", "/observers/time/welch", time.welch),
        ("leak", "/observers/time/key_curves/*", time.key_curves[0]),
        ("leak", "/findings/*", leakage.findings[0]),
        ("leak", "/tables/*", leakage.tables[0]),
        ("harden", "/rows/*", coldcache.harden("aes-compact", trials=10).rows[0]),
    ]:
        split = (field.rpartition("/") for field in named_fields(release, name))
        keys = {key for parent, _, key in split if parent == path and key.isidentifier()}
        assert keys
        keys.discard("confidence")  # a constant, which only the JSON repeats
        assert not [key for key in keys if not hasattr(part, key)]
