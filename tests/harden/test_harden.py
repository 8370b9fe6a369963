"""Does `harden` try what the machine offers, and report each cost and exposure truly?"""

import pytest
from helpers import c_workload, cli, refusal

import coldcache

L, S, N = "leak", "leak on switch", "none-seen"
LOOKUPS = """_Alignas(256) volatile char table[256];
void block(const unsigned char* key, const unsigned char* in, char* out) {
    for (int i = 0; i < 16; i++) out[i] = table[key[i] ^ in[i]];
}"""
SMALL_XSCALE = {"machine": "xscale", "set": {"icache.size": "4k", "dcache.size": "4k"}}


@pytest.fixture(scope="module")
def aes():
    return coldcache.harden("aes-ttable", blocks=4, trials=100, **SMALL_XSCALE)


def outcomes(result):
    return {row.name: list(row.outcomes.values()) for row in result.rows}


def test_preloading_falls_to_a_switch_and_locking_does_not(aes):
    assert outcomes(aes) == {
        "as given": [L, L, L, L],
        "preload enc_table": [S, S, N, L],
        "route enc_table": [N, N, N, L],
        "lock enc_table": [N, N, N, L],
        "aes-compact, routed": [N, N, N, L],
        "aes-bitsliced": [N, N, N, N],
    }


def test_each_rows_arguments_give_its_cycles(aes):
    for row in aes.rows[1:]:  # the first varies with the key
        assert (
            cli("run", *row.arguments, "--blocks", 4, "--json").json["total"]["cycles"]
            == row.cycles
        )


def test_the_best_trade_offs_are_marked_and_drawn(aes):
    assert [row.name for row in aes.rows if not row.best] == ["as given", "preload enc_table"]
    bars = aes.plot().axes[0].patches
    assert sorted(bar.get_width() for bar in bars) == sorted(aes.table()["cycles"])


def test_a_kernel_that_flushes_the_mini_cache_defeats_routing(tmp_path):
    path = c_workload(tmp_path, LOOKUPS)
    bare, linux = (coldcache.harden(path, trials=100, os=os) for os in ("none", "linux"))
    assert list(outcomes(bare)) == ["as given", "preload table", "route table"]
    assert (outcomes(bare)["route table"][0], outcomes(linux)["route table"][0]) == (N, S)
    assert any("Not tried: lock table" in note for note in bare.notes)


@pytest.mark.slow
def test_the_users_own_switches_count_in_the_cycles_and_leave_the_calm_verdict(tmp_path):
    options = {"quantum": 200, "os": "linux", "pollute_data": 64}
    subject = coldcache.experiment(c_workload(tmp_path, LOOKUPS), **options)
    routed = coldcache.harden(subject, trials=100).rows[2]
    assert routed.outcomes["time"] == S
    assert routed.cycles > 1.2 * coldcache.run(tmp_path / "probe.toml", route="table").total.cycles


def test_a_leak_with_no_table_has_no_countermeasure_here(tmp_path):
    source = (
        "void block(char* key, char* in, volatile char* out) { for (int n = *key; n--;) *out; }"
    )
    outcome = cli("harden", c_workload(tmp_path, source), "--trials", 100, "--phase", "block")
    assert outcome.code == 0 and "* as given" in outcome.out
    assert "No table" in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--blocks 0", "--blocks must be"),
        ("--trials -1", "--trials"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    assert message in refusal("harden", "aes-ttable", *arguments.split())
