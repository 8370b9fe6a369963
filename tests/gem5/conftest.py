import pytest

from coldcache.engines.gem5.process import find_gem5, has_gem5


@pytest.fixture(scope="session")
def gem5():
    if not has_gem5():
        pytest.skip("needs gem5: set $GEM5, or put gem5.opt on PATH")
    return find_gem5()
