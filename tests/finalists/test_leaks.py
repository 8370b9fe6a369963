"""Does `leak` find what each cipher's design implies, and nothing else?"""

import pytest

from coldcache import leak

OBSERVERS = ("time", "misses", "state", "address")
NOTHING = dict.fromkeys(OBSERVERS, "none-seen")


@pytest.mark.parametrize("op", ["encrypt", "decrypt"])
def test_serpent_shows_nothing_even_in_its_key_schedule(op):
    assert leak("serpent", op=op, phase="all", trials=100).verdicts == NOTHING


@pytest.mark.parametrize("name", ["aes-esi2sm", "aes-esi3sm"])
def test_the_custom_instructions_show_nothing(name):
    result = leak(name, set={"core.aes_instructions": True}, phase="all", trials=100)
    assert result.verdicts == NOTHING


@pytest.mark.parametrize(("name", "table"), [("mars", "mars_sbox"), ("twofish", "keyed_tables")])
def test_the_tables_are_blamed(name, table):
    result = leak(name, trials=100)
    assert set(result.verdicts.values()) == {"leak"}
    assert {finding.symbol for finding in result.findings if finding.kind == "address"} == {table}


@pytest.mark.parametrize("start", ["cold", "warm"])
def test_rc6_leaks_through_the_multiplier_and_no_cache(start):
    result = leak("rc6", start=start, trials=300)
    assert result.verdicts == {**NOTHING, "time": "leak"}
    assert {finding.kind for finding in result.findings} == {"multiply"}


def test_rc6_shows_nothing_on_a_multiplier_that_never_ends_early():
    assert leak("rc6", set={"core.multiply_step_bits": []}, trials=300).verdicts == NOTHING
