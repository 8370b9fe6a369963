"""Do the AES workloads get the verdicts that their tables and caches imply, with a real witness?"""

import shlex

import pytest
from helpers import cli

import coldcache

L, N, DOUBT = "leak", "none-seen", "inconclusive"
QUICK = {"trials": 100, "verdicts_only": True}


@pytest.mark.parametrize(
    ("arguments", "verdicts", "key_bits"),
    [
        ("aes-ttable", [L, L, L, L], 80),
        ("aes-ttable4 --set line_bytes=64", [L, L, L, L], 64),
        ("aes-compact --no-route", [DOUBT, L, N, L], 48),
        ("aes-compact", [N, N, N, L], 48),
        ("aes-compact --start flushed", [DOUBT, L, N, L], 48),
        ("aes-ttable --machine xscale --lock enc_table", [N, N, N, L], 80),
        ("aes-bitsliced", [N, N, N, N], 0),
    ],
)
def test_the_verdicts_from_a_cold_start(arguments, verdicts, key_bits):
    outcome = cli("leak", *arguments.split(), "--trials", 100, "--json")
    observers = outcome.json["observers"]
    assert list(observers) == ["time", "misses", "state", "address"]
    assert [each["verdict"] for each in observers.values()] == verdicts
    assert observers["address"]["first_round_key_bits"] == key_bits
    assert outcome.code == (1 if L in verdicts else 0)
    blamed = {name for finding in outcome.json["findings"] for name in finding["observers"]}
    assert blamed == {name for name, each in observers.items() if each["verdict"] == L}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"op": "decrypt", "key_bits": 256, "secret": "input", "blocks": 2},
        {"phase": "all", "secret": "both", "set": {"dcache.policy": "random", "dcache.size": "2k"}},
        {"quantum": 2500, "pollute_data": "2k", "pollute_pattern": "random", "machine": "arm920t"},
    ],
)
def test_a_witness_is_two_commands_that_differ_in_the_secret_and_in_what_is_seen(options):
    result = coldcache.leak("aes-ttable4", trials=8, verdicts_only=True, **options)
    secrets = {"key": {"--key"}, "input": {"--input"}, "both": {"--key", "--input"}}
    for name, exposure in result.observers.items():
        first, second = (shlex.split(run.command) for run in exposure.witness)
        changed = {flag for flag, a, b in zip(first, first[1:], second[1:], strict=False) if a != b}
        assert changed == secrets[options.get("secret", "key")]
        shown = [cli(*command[1:]).out for command in (first, second)]
        seen = [text[text.index(f"{name} sees") :] for text in shown]
        assert seen[0] != seen[1]
        assert all(run.digest in text for run, text in zip(exposure.witness, seen, strict=True))


@pytest.mark.parametrize(
    "options",
    [
        {"quantum": 900, "pollute_data": "12k", "pollute_pattern": "random", "pollute_writes": 0.5},
        {"set": {"icache.policy": "random", "icache.size": "512", "icache.ways": 2}},
    ],
)
def test_variation_by_chance_is_no_leak(options):
    result = coldcache.leak("aes-compact", observers=["time", "misses"], **QUICK, **options)
    assert len(set(result.observations()["time"].ravel())) > 3
    assert result.verdicts == {"time": N, "misses": N}


def test_a_switch_in_mid_block_defeats_preloading():
    def verdict(**options):
        return coldcache.leak(
            "aes-ttable", observers="time", preload="enc_table", **QUICK, **options
        ).verdict

    assert (verdict(), verdict(quantum=3000)) == (N, L)


def test_without_a_cache_only_addresses_leak():
    result = coldcache.leak("aes-ttable", machine="arm7tdmi", **QUICK)
    assert result.verdicts == {"time": N, "misses": N, "state": N, "address": L}
    assert any("no cache to prime" in note for note in result.notes)


def test_few_trials_can_prove_a_leak_but_not_its_absence():
    result = coldcache.leak("aes-compact", trials=5, verdicts_only=True)
    assert (result.verdicts["time"], result.verdicts["address"]) == ("inconclusive", L)
    assert cli("leak", "aes-compact", "--observer", "time", "--trials", 5).code == 3


def test_none_seen_says_what_it_rules_out():
    time = coldcache.leak("aes-compact", observers="time", **QUICK).observers["time"]
    assert (1 - time.probability_ruled_out) ** time.trials == pytest.approx(0.05)


def test_one_seed_gives_one_result_on_any_number_of_cores():
    arguments = ("leak", "aes-ttable", "--observer", "time", "--noise", 9, "--trials", 64, "--json")
    assert cli(*arguments, "--jobs", 1).out == cli(*arguments, "--jobs", 3).out
