"""Do the benchmarks' helpers measure and judge what they claim to?"""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture
def common():
    path = Path(__file__).parents[2] / "scripts/benchmarks/common.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.mark.parametrize(("value", "is_met"), [(0.9, False), (1, True), (2, True), (2.1, False)])
def test_a_row_is_met_only_within_its_bounds(common, value, is_met):
    assert common.Row("ratio", value, at_least=1, at_most=2).is_met is is_met


def test_start_up_is_left_out(common, monkeypatch):
    spent = []
    monkeypatch.setattr(common.time, "perf_counter", lambda: sum(spent))
    slow_to_start = (lambda units: spent.append(1000 + 2 * units), 50)
    quick_to_start = (lambda units: spent.append(1 + 7 * units), 10)
    assert common.seconds_each(slow_to_start, quick_to_start) == [2, 7]


def test_the_peak_is_the_childs_and_not_its_parents(common):
    ballast = b"x" * (200 << 20)
    peak = common.peak_mib([sys.executable, "-c", "b'x' * (64 << 20)"])
    assert 64 < peak < len(ballast) >> 20
