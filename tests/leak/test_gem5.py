"""Does the time observer give the same verdicts on gem5?"""

import pytest

import coldcache
from coldcache.engines.gem5.process import has_gem5

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not has_gem5(), reason="needs gem5: set $GEM5, or put it on PATH"),
]


@pytest.mark.parametrize(
    ("workload", "trials", "verdict"),
    [("aes-ttable", 12, "leak"), ("aes-compact", 100, "none-seen")],
)
def test_the_time_verdict(workload, trials, verdict):
    result = coldcache.leak(workload, engine="gem5", trials=trials, verdicts_only=True)
    assert result.verdicts == {"time": verdict}
    assert any("misses, state, address are left out" in note for note in result.notes)
