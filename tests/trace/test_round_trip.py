"""Does the trace that `run` writes replay to the same misses, or else warn?"""

import pytest
from helpers import cli

EXACT = ("--no-route", "--start", "flushed")
SMALL = ("--set", "icache.size=256", "--set", "icache.ways=2")
SMALL += ("--set", "dcache.size=1k", "--set", "dcache.ways=4")


def misses(document):
    return document["total"]["icache_misses"], document["total"]["dcache_misses"]


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("--machine", "xscale", "--set", "line_bytes=8"),
        (*SMALL, "--set", "dcache.policy=lru", "--set", "dcache.write_allocate=true"),
        (*SMALL, "--set", "dcache.policy=random", "--set", "icache.policy=random", "--seed", 5),
    ],
)
def test_the_same_misses(tmp_path, options):
    din = tmp_path / "run.din"
    ran = cli("run", "aes-ttable4", "--blocks", 5, *EXACT, *options, "--trace-out", din, "--json")
    replayed = cli("trace", din, *options, "--json").json
    assert misses(replayed) == misses(ran.json)
    assert replayed["total"]["fetches"] == ran.json["total"]["instructions"]
    assert not ran.json["notes"]


@pytest.mark.parametrize(
    "options",
    [
        ("--start", "flushed"),
        ("--no-route", "--start", "warm"),
        (*EXACT, "--blocks", 2, "--switch-every", 1),
        (*EXACT, "--machine", "xscale", "--lock", "enc_table"),
    ],
)
def test_what_din_cannot_carry_is_noted(tmp_path, options):
    din = tmp_path / "run.din"
    ran = cli("run", "aes-ttable", *options, "--trace-out", din, "--json").json
    assert any("din" in note for note in ran["notes"])
