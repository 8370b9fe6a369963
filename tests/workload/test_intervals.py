"""Do symbols and source lines find the ranges that a plain search finds, in few steps?"""

import random

from coldcache.support.intervals import Intervals


def test_the_innermost_ranges_are_those_of_a_plain_search():
    rng = random.Random(1)
    for count in range(60):
        starts = [rng.randrange(40) for _ in range(count)]
        items = [(at, at + rng.choice([0, 1, 2, 5, 30]), n) for n, at in enumerate(starts)]
        index = Intervals(items)
        for point in range(-1, 72):
            holding = [(start, n) for start, end, n in items if start <= point < end]
            assert index.innermost(point) == [n for at, n in holding if at == max(holding)[0]]


def test_a_gap_among_many_ranges_is_found_in_few_comparisons():
    comparisons = []

    class Point(int):
        def __lt__(self, other):
            comparisons.append(other)
            return int(self) < other

        def __ge__(self, other):
            return not self < other

    small = [(8 * n, 8 * n + 4, "small") for n in range(1, 10_000)]
    assert Intervals([(0, 1 << 20, "all"), *small]).innermost(Point(79_006)) == ["all"]
    assert 0 < len(comparisons) < 20
