"""Does each release's interface still stand?"""

import json

import pytest
from release.interface import RELEASES, interface, required

import coldcache

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_no_name_keyword_default_or_flag_is_gone(release):
    assert not set(json.loads((release / "interface.json").read_text())) - set(interface())


@each_release
def test_nothing_that_was_released_needs_a_new_argument(release):
    released = set(json.loads((release / "interface.json").read_text()))
    added = required(interface()) - released
    assert not {fact for fact in added if fact.split()[0] in released}


@each_release
def test_the_parts_of_results_have_their_json_fields_as_attributes(release):
    leak, harden = (
        json.loads((release / f"results/{name}.json").read_text()) for name in ("leak", "harden")
    )
    leakage = coldcache.leak("aes-ttable", trials=100, noise=10)
    time, stored_time = leakage.observers["time"], leak["observers"]["time"]
    del stored_time["confidence"]  # a constant, which only the JSON repeats
    for part, stored in [
        (time, stored_time),
        (time.witness[0], stored_time["witness"][0]),
        (time.information, stored_time["information"]),
        (time.welch, stored_time["welch"]),
        (time.key_curves[0], stored_time["key_curves"][0]),
        (leakage.findings[0], leak["findings"][0]),
        (leakage.tables[0], leak["tables"][0]),
        (coldcache.harden("aes-compact", trials=10).rows[0], harden["rows"][0]),
    ]:
        assert not [name for name in stored if not hasattr(part, name)]
