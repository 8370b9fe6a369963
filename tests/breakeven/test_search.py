"""Does the search find the length that trying every length finds, with an honest interval?"""

from itertools import accumulate, chain, cycle, islice

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from coldcache.analyses.breakeven.cost_gap import CostGap, Side
from coldcache.analyses.curve.series import Series

FAR = 9000  # blocks; well past any crossing that `costs` can give


def entrant(start, repeat, block_bytes=16):
    """`start` is the cost of the set-up and the first blocks. Straight stretches are left out."""
    costs = np.array([*start, *repeat])
    is_corner = np.append(costs[1:] != costs[:-1], True)
    is_corner[[0, len(start) - 1]] = True
    lengths = np.flatnonzero(is_corner)
    series = Series(lengths, costs.cumsum()[None, lengths].astype(float), len(repeat))
    return Side(series, block_bytes)


def every_total(start, repeat, block_bytes, unit):
    totals = np.array(list(islice(accumulate(chain(start, cycle(repeat))), FAR + 1)))
    return totals[-(-np.arange(FAR + 1) * unit // block_bytes)]


@st.composite
def costs(draw):
    size = draw(st.sampled_from([16, 16, 32, 48]))
    start = draw(st.lists(st.integers(1, 30), min_size=1, max_size=4))
    usual = draw(st.integers(4, 5)) * size // 16
    period = draw(st.sampled_from([1, 2, 4, 12]))
    return start, [usual + draw(st.integers(0, 9)), *[usual] * (period - 1)], size


@given(costs(), costs())
def test_against_every_length(a, b):
    unit = min(a[2], b[2])
    b_leads = (every_total(*b, unit) < every_total(*a, unit))[1:]
    cost_gap = CostGap(entrant(*a), entrant(*b))
    found = cost_gap.overtaking()
    if b_leads[-200:].all():
        assert found.blocks == np.flatnonzero(~b_leads).max(initial=-1) + 2
        assert found.blocks - 1 <= found.at <= found.blocks
    else:
        assert found is None
    changes = list(np.flatnonzero(np.diff(b_leads)) + 2)
    listed = [crossing.blocks for crossing in cost_gap.crossings()]
    if changes and changes[-1] > FAR - 200:  # the lead changes for ever
        assert listed and set(listed) <= set(changes)
    else:
        assert listed == changes[:-1][:19] + changes[-1:]


def test_a_crossing_a_billion_blocks_out_is_exact():
    found = CostGap(entrant([0], [1000]), entrant([10**9], [999])).overtaking()
    assert (found.blocks, found.at) == (10**9 + 1, 10**9)


def test_equal_steady_costs_leave_it_to_the_fixed_cost():
    dear, cheap = entrant([50], [7]), entrant([49], [7])
    assert CostGap(dear, cheap).overtaking().blocks == 1
    assert CostGap(cheap, dear).overtaking() is None
    assert CostGap(dear, dear).overtaking() is None


def test_the_interval_holds_the_true_crossing_95_times_in_100():
    trials = 4  # few, where an interval is hardest to get right
    random = np.random.default_rng(1)

    def noisy(setup, block):
        blocks = random.normal(block, 4, (trials, 8))
        totals = np.hstack([random.normal(setup, 30, (trials, 1)), blocks]).cumsum(axis=1)
        return Side(Series(np.arange(9), totals, 4), 16)

    break_evens = [CostGap(noisy(1000, 100), noisy(1410, 80)) for _ in range(300)]
    held = [
        cost_gap.overtaking(-1).at <= 20.5 <= cost_gap.overtaking(1).at for cost_gap in break_evens
    ]
    assert 0.91 <= np.mean(held) <= 0.985
