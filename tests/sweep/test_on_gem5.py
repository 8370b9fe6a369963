"""Do break-even and sweeps give on gem5 what they give on the built-in engine?"""

import pytest

import coldcache
from coldcache.engines.gem5.process import has_gem5

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not has_gem5(), reason="needs gem5: set $GEM5, or put it on PATH"),
]


def test_a_sweep_with_a_switch_period_past_max_blocks():
    study = {
        "a": "aes-compact",
        "b": "aes-ttable",
        "trials": 2,
        "max_blocks": 2,
        "os": "linux",
        "pollute_data": 0,
        "grid": {"switch_every": [1, 1000], "engine": ["builtin", "gem5"]},
    }
    table = coldcache.sweep(study, store=False).table()
    assert list(table["status"]) == ["never", "never", "ok", "ok"]
    assert abs(table["break_even"][2] - table["break_even"][3]) <= 1
    assert list(table["a_block_minicache_misses"]) == [8, 8, 0.008, 0.008]


def test_the_few_default_trials_are_said():
    result = coldcache.breakeven("aes-compact", "aes-ttable", max_blocks=2, engine="gem5")
    assert result.to_dict()["trials"] == 8
    assert "8 trials" in result.notes[0]
    assert result.versions["engine"].startswith("gem5")
