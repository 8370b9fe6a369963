"""Does the break-even reach the right limits as pollution goes from none to heavy?"""

import pytest

import coldcache

HEAVY = {"pollute_code": "32k", "pollute_data": "32k"}


def cost_gap(**options):
    return coldcache.breakeven("aes-compact", "aes-ttable", max_blocks=8, trials=16, **options)


def test_no_pollution_equals_no_switch():
    quiet, switched = cost_gap(), cost_gap(switch_every=1, pollute_data=0, os="fcse")
    assert switched.crossing == quiet.crossing
    assert switched.table()["difference"].equals(quiet.table()["difference"])


def test_heavy_pollution_approaches_a_cold_start():
    assert cost_gap(start="polluted", **HEAVY).crossing == pytest.approx(
        cost_gap().crossing, rel=0.02
    )
    assert cost_gap(start="warm").break_even == 1


@pytest.mark.parametrize("kernel", ["none", "fcse", "linux"])
def test_tables_never_win_at_encryption_with_heavy_pollution_after_every_block(kernel):
    result = cost_gap(switch_every=1, os=kernel, **HEAVY)
    assert (result.break_even, result.crossing, result.interval) == (None, None, (None, None))
    assert result.crossings == ()
    assert result.per_block()[1] > result.per_block()[0]


@pytest.mark.parametrize(
    ("machine", "kernel", "misses"),
    [("sa1110", "fcse", 0), ("sa1110", "linux", 8), ("sa1110-locked", "linux", 0)],
)
def test_linux_takes_the_sbox_from_the_mini_cache(machine, kernel, misses):
    result = cost_gap(switch_every=4, machine=machine, os=kernel)
    assert result.a.steady("minicache_misses") == misses * result.a.steady("switches")
    assert any("Linux empties the mini-cache" in note for note in result.notes) == bool(misses)
