"""Does each part of a memory system do what a short trace, worked on paper, says?"""

import pytest
from bare_engine import CODE, DATA, run_bare, word_segments

import coldcache
from coldcache.engines.measurements import EventKind
from coldcache.experiments.steps import Call, Mark, Repeat, Reset, Rewind

LOAD, NOP = 0xE590_0000, 0xE1A0_7007  # ldr from [r0, #0]; mov r7, r7
DATA_BYTES = 1 << 16


def dcache(sets, ways, **fields):
    fields |= {"size": 32 * sets * ways, "ways": ways}
    return {f"dcache.{name}": value for name, value in fields.items()}


def loads(lines, fields, repeat=lambda calls: calls, **options):
    """One instruction loads from each of these lines in turn."""
    calls = tuple(Call(CODE, (DATA + 32 * line,), 0, "measured") for line in lines)
    segments = word_segments([LOAD | 1 << 12], DATA_BYTES)
    return run_bare(segments, repeat(calls), set=fields, **options)


def of_loads(measured, field):
    log = measured.events[0]
    return log[field][log["kind"] == EventKind.LOAD].tolist()


def misses(measured):
    return "".join(".m"[miss] for miss in of_loads(measured, "miss"))


def with_warm_code(words, fields):
    elsewhere = Call(CODE, (DATA + 4096,), 0, "unmeasured")
    steps = [Mark(), elsewhere, Rewind(), Call(CODE, (DATA,), 0, "measured")]
    return run_bare(word_segments(words, DATA_BYTES), steps, set=fields)


@pytest.mark.parametrize(
    ("policy", "ways", "lines", "expected"),
    [
        # After the hit on 0 the tree points to the upper half, and there away from 3. So 2 goes.
        ("plru", 4, [0, 1, 2, 3, 0, 4, 1, 2], "mmmm.m.m"),
        ("lru", 4, [0, 1, 2, 3, 0, 4, 1, 2], "mmmm.mmm"),
        # Of three ways, the first is a half by itself: every other eviction falls on it.
        ("plru", 3, [0, 1, 2, 3, 4, 2, 5, 2, 3], "mmmmm.m.m"),
        # Its hit gives 0 an interval of 0, and each eviction adds 1. It goes at 3.
        ("srrip", 2, [0, 0, 1, 2, 3, 0], "m.mmm."),
        ("srrip", 2, [0, 0, 1, 2, 3, 4, 0], "m.mmmmm"),
        ("lru", 2, [0, 0, 1, 2, 3, 0], "m.mmmm"),
    ],
)
def test_policies(policy, ways, lines, expected):
    assert misses(loads(lines, dcache(1, ways, policy=policy))) == expected


@pytest.mark.parametrize(
    ("prefetch", "lines", "expected", "prefetches"),
    [
        # It brings in 1, 2, 3, 6, 7 and 4. The second use of 1 brings in nothing.
        ("next-line", [0, 1, 1, 2, 5, 6, 3], "m...m..", 6),
        ("next-line", [127, 128], "mm", 1),  # 128 starts a page
        # The second step of 3 brings in 9, and so on to 15. After that no step repeats.
        ("stride", [0, 3, 6, 6, 9, 12, 13, 16], "mmm...mm", 3),
        ("stride", [40, 30, 20, 10], "mmm.", 2),
    ],
)
def test_prefetchers(prefetch, lines, expected, prefetches):
    measured = loads(lines, {"dcache.prefetch": prefetch})
    assert (misses(measured), measured.total("prefetches")[0]) == (expected, prefetches)
    assert measured.total("dcache_misses")[0] == expected.count("m")


def test_a_prefetch_takes_the_bus_and_its_own_time():
    # Line 0 fills until 40 and line 1 until 80. Then 2 is prefetched until 120, ahead of line 9.
    words = [LOAD | 1 << 12 | 32 * line for line in (0, 1, 9)]
    measured = with_warm_code(words, {"dcache.prefetch": "next-line"})
    assert of_loads(measured, "cycles") == [40, 80 - 41, 160 - 81]


@pytest.mark.parametrize(
    ("fill", "stalls"),
    [
        # The words of a line come at 20, 22, 25, 28, 31, 34, 37 and 40, and the next line's first
        # at 60. Each load issues one cycle after the last one's stall.
        ("blocking", [40, 0, 0, 40]),
        ("early-restart", [34, 37 - 35, 0, 60 - 39]),
        ("critical-word-first", [20, 22 - 21, 31 - 23, 60 - 32]),
    ],
)
@pytest.mark.usefixtures("both_methods")
def test_fills(fill, stalls):
    words = [LOAD | 1 << 12 | 4 * word for word in (5, 6, 1, 8)]
    assert of_loads(with_warm_code(words, {"memory.fill": fill}), "cycles") == stalls


@pytest.mark.usefixtures("both_methods")
def test_fill_buffers():
    fields = {"memory.fill": "early-restart", "memory.fill_buffers": 2}
    first, second, third = (LOAD | n << 12 | 32 * n for n in (1, 2, 3))
    # The third miss waits for the first line to end, at 40.
    assert of_loads(with_warm_code([first, second, third], fields), "cycles") == [0, 0, 38]

    def stall(words):
        return with_warm_code(words, fields).total("data_miss_cycles")[0]

    use = 0xE1A0_2001  # mov r2, r1
    assert [stall([first, *[NOP] * gap, use]) for gap in (0, 11, 21)] == [20, 10, 0]
    assert stall([first]) == 22 - 3  # the call waits for what it has loaded


@pytest.mark.parametrize(
    ("l2_line", "stalls", "l2_misses"), [(32, [48, 48, 8, 48], 3), (64, [48, 8, 8, 48], 2)]
)
def test_a_second_level(l2_line, stalls, l2_misses):
    l2 = {"l2.size": "4k", "l2.ways": 4, "l2.line_bytes": l2_line, "l2.hit_cycles": 8}
    measured = loads([0, 1, 0, 2], dcache(1, 1) | l2)
    assert of_loads(measured, "cycles") == stalls
    assert measured.total("l2_misses")[0] == l2_misses + 1  # and the code's line


def test_the_second_level_is_not_inclusive():
    measured = loads([0, 1, 2, 0], {"l2.size": 32, "l2.ways": 1})
    assert misses(measured) == "mmm."


def test_a_tlb():
    fields = {"dtlb.entries": 2, "dtlb.miss_cycles": 7, "memory.line_fill_cycles": 0}
    measured = loads([128 * page for page in (0, 1, 0, 2, 0, 1)], fields)
    assert of_loads(measured, "cycles") == [7, 7, 0, 7, 7, 7]
    assert measured.total("tlb_misses")[0] == 5


@pytest.mark.parametrize(
    ("index", "share"),
    [
        ("modulo", 1),
        ("keyed", 1 / 16),  # the second and the third line both meet the first one's set
        ("skewed", 1 / 64),  # and the third meets the second in the other way too
    ],
)
def test_three_lines_collide_in_two_ways_of_four_sets(index, share):
    def with_new_keys(calls):
        return [Repeat(20_000, (Reset(), *calls))]

    fields = dcache(4, 2, index=index, policy="lru")
    measured = loads([0, 4, 8, 0], fields, with_new_keys, events=False)
    assert measured.total("dcache_misses")[0] / 20_000 - 3 == pytest.approx(share, rel=0.15)


def test_rekeying_moves_lines_and_ends_their_conflicts():
    def share(fields):
        measured = loads([0, 4], fields, lambda calls: [Repeat(50_000, calls)], events=False)
        return measured.total("dcache_misses")[0] / 100_000

    assert share(dcache(4, 1, index="keyed")) in (1, 2 / 100_000)
    assert share(dcache(4, 1, index="keyed", rekey_accesses=100)) == pytest.approx(0.25, abs=0.04)
    assert share(dcache(4, 2, index="keyed", rekey_accesses=100)) == 2 / 100_000


@pytest.mark.parametrize("polluter", [{"pollute_data": "32k"}, {"polluter": "aes-ttable4"}])
@pytest.mark.parametrize("policy", ["round-robin", "srrip"])
def test_a_partition_is_a_smaller_cache_that_no_polluter_reaches(policy, polluter):
    def data_misses(fields, **options):
        fields = {"dcache.policy": policy, **fields}
        return coldcache.run("aes-ttable", blocks=6, set=fields, **options).total.dcache_misses

    switches = {"switch_every": 1, **polluter}
    alone = data_misses(dcache(8, 6))
    assert data_misses(dcache(8, 8, partition_ways=6), **switches) == alone
    assert data_misses(dcache(8, 8), **switches) > alone


def test_overlap_saves_cycles_on_cold_tables():
    def cycles(fill):
        subject = coldcache.experiment("aes-ttable", set={"memory.fill": fill})
        return coldcache.simulate(subject, coldcache.draw_trials(subject, 50)).total()

    assert (cycles("blocking") > cycles("early-restart")).all()
    assert cycles("early-restart").mean() > cycles("critical-word-first").mean()


def test_a_line_size_for_every_cache_is_the_machines():
    each = {f"{name}.line_bytes": 64 for name in ("icache", "dcache", "minicache")}
    own, shared = (coldcache.run("aes-compact", set=it).total for it in (each, {"line_bytes": 64}))
    assert own == shared
    mixed = coldcache.run("aes-compact", set={"icache.line_bytes": 64}).total
    assert mixed.icache_misses == shared.icache_misses
    assert mixed.dcache_misses == coldcache.run("aes-compact").total.dcache_misses
