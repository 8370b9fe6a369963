"""Is the right thing held secret in a call, and is an error path never taken for a clean bill?"""

import shlex

import pytest
from helpers import call_workload, cli, names, refusal
from toolchains import engine_options

import coldcache

SOURCE = """
const uint8_t table[256] __attribute__((aligned(32))) = {1, 2, 3};
// A key has 4 public bytes, 4 secret ones, and then the sum of all 8.
void make_key(uint8_t* key, const uint8_t* seed) {
    key[8] = 0;
    for (int i = 0; i < 8; i++) key[8] += key[i] = seed[i] * 5 + 1;
}
int by_public(const uint8_t* key) { return table[key[1]] & 0x80 | (key[5] & 1); }
int by_secret(const uint8_t* key) { return table[key[5]] & 0x80; }
__attribute__((noinline)) int work(const uint8_t* key) { return key[4] >> 7 << 8 & 0; }
__attribute__((noinline)) void note(volatile uint8_t* key) { key[9] = key[4]; }
int checked(uint8_t* key, int is_ready) {
    if (!is_ready) return -1;
    note(key);
    return 0;
}
int rarely_fails(const uint8_t* key, const uint8_t* seed) { return -(seed[0] == 7); }
int is_intact(const uint8_t* key) {
    uint8_t sum = -key[8];
    for (int i = 0; i < 8; i++) sum += key[i];
    return sum;
}
"""
PREPARED = 'random = ["seed"]\nprepare = ["make_key(key, seed)"]\nsecret = ["key[4:8]"]'
CALLS = {
    "public": 'call = "by_public(key)"',
    "secret": 'call = "by_secret(key)"',
    "ready": 'call = "checked(key, 1)"\nreturns = 0\nmust_reach = ["note"]',
    "returns": 'call = "checked(key, 0)"\nreturns = 0',
    "reach": 'call = "checked(key, 0)"\nmust_reach = ["note"]',
    "early": 'call = "checked(key, 0)"\nmust_reach = ["make_key"]',
    "rare": 'call = "rarely_fails(key, seed)"\nreturns = 0',
    "intact": 'call = "is_intact(key)"\nreturns = 0',
    "pinned": 'call = "by_secret(key)"\nvalues = { seed = "0011223344556677" }',
}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    tables = "".join(f"[calls.{name}]\n{PREPARED}\n{text}\n" for name, text in CALLS.items())
    text = f'buffers = {{ key = 10, seed = 8 }}\n{tables}[calls.open]\ncall = "by_secret(key)"'
    return call_workload(tmp_path_factory.mktemp("verdicts"), SOURCE, text)


@pytest.mark.parametrize(
    ("call", "verdict", "facts"),
    [
        ("public", "none-seen", ""),
        ("secret", "leak", ""),
        ("ready", "none-seen", ""),
        ("intact", "none-seen", ""),  # though every second run, with its other secret, fails
        ("returns", "inconclusive", "returned -1...says 0"),
        ("rare", "inconclusive", "returned -1"),
        ("reach", "inconclusive", "never entered note"),
        ("early", "inconclusive", "never entered make_key"),
        ("pinned", "inconclusive", "same secret"),
    ],
)
def test_verdict(calls, call, verdict, facts):
    found = cli("leak", calls, "--call", call, "--trials", 2000, "--json")
    assert found.json["observers"]["address"]["verdict"] == found.json["verdict"] == verdict
    assert found.code == {"none-seen": 0, "leak": 1, "inconclusive": 3}[verdict]
    assert names(found.err, facts) and "Too few" not in found.err


def test_the_finding_has_the_line_and_the_witness_replays(calls):
    found = coldcache.leak(calls, call="secret", trials=200)
    line = next(n for n, text in enumerate(SOURCE.splitlines(), 3) if "int by_secret" in text)
    assert [(each.line, each.symbol) for each in found.findings] == [(line, "table")]
    keys = []
    for run in found.observers["address"].witness:
        again = cli(*shlex.split(run.command)[1:], "--json").json
        assert again["observers"]["address"]["digest"] == run.digest
        keys.append(bytes.fromhex(again["buffers"]["key"]))
    assert keys[0][4:8] != keys[1][4:8]
    assert (keys[0][:4], keys[0][8:]) == (keys[1][:4], keys[1][8:])


@pytest.mark.slow
@pytest.mark.parametrize(("call", "verdict"), [("ready", "none-seen"), ("early", "inconclusive")])
def test_on_gem5(calls, call, verdict):
    result = coldcache.leak(
        calls, call=call, trials=100, observers="time", **engine_options("gem5")
    )
    assert result.verdict == verdict


def test_harden_hides_the_table_and_passes_no_error_path(calls):
    rows = {row.name: row for row in coldcache.harden(calls, call="secret", trials=200).rows}
    assert rows["as given"].verdicts["state"] == "leak"
    assert rows["route table"].verdicts["state"] == "none-seen"
    (row,) = coldcache.harden(calls, call="returns", trials=200).rows
    assert set(row.outcomes.values()) == {"inconclusive"}


def test_timing_an_error_path_gets_a_note(calls):
    assert "returned -1" in cli("run", calls, "--call", "returns").err
    assert "never entered" in cli("breakeven", f"{calls}:ready", f"{calls}:reach").err


def test_a_call_with_no_secret_has_no_verdict(calls):
    assert "secret = " in refusal("leak", calls, "--call", "open")
    found = coldcache.compare(f"{calls}:open", f"{calls}:secret", trials=100)
    assert (found["open"].verdicts, found["secret"].verdicts["address"]) == ({}, "leak")


@pytest.mark.slow
def test_study_and_sweep_take_calls(calls):
    a, b = f"{calls}:secret", f"{calls}:public"
    found = coldcache.study(a, b)
    assert [each.verdict for each in found.leakage] == ["leak", "none-seen"]
    assert "one call" in found.to_html()
    grid = {"a": a, "b": b, "grid": {"memory.line_fill_cycles": [10, 40]}}
    assert not coldcache.sweep(grid, store=False, jobs=1).errors
