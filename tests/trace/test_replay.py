"""Are misses, and their causes, those of a trace worked on paper and of a slow model?"""

import io
import itertools
import random
import re
from collections import Counter, OrderedDict, defaultdict
from dataclasses import asdict

import pytest
from toolchains import tool

import coldcache

# Two sets of one 32-byte line.
TINY = {"dcache.size": 64, "dcache.ways": 1}


def replay(text, **options):
    return coldcache.trace(io.BytesIO(text.encode()), **options)


def causes(cache):
    return cache.compulsory, cache.capacity, cache.conflict


def test_label_5_invalidates_one_line():
    result = replay("0 0\n0 20\n5 4\n0 0\n0 20\n")
    assert (result.total["accesses"], result.total["dcache_misses"], result.notes) == (4, 3, ())


def test_each_cause_on_paper():
    # 0 and 40 are new, and share a set. 0 again would have fitted beside 40: a conflict. 20 is new,
    # and makes three lines, so 40 again is lost to capacity.
    result = replay("0 0\n0 40\n0 0\n0 20\n0 40\n", set=TINY)
    assert causes(result.caches["dcache"]) == (3, 1, 1)


@pytest.mark.parametrize(("allocates", "misses", "write_arounds"), [(False, 1, 3), (True, 2, 0)])
def test_a_store_fills_a_line_only_if_the_cache_allocates(allocates, misses, write_arounds):
    result = replay("1 0\n1 0\n0 0\n1 0\n1 20\n", set={"dcache.write_allocate": allocates})
    cache = result.caches["dcache"]
    assert (cache.compulsory, cache.misses, cache.write_arounds) == (misses, misses, write_arounds)


@pytest.mark.parametrize(
    ("text", "accesses", "misses"),
    [
        ("r 1e 4\n", 1, 2),
        ("r 18 10\n", 1, 2),  # Extended din's size is hex,
        (" L 16,10\n", 1, 1),  # and Lackey's is decimal.
        (" M 1e,4\n", 2, 2),
        ("0 1f\n3 1f\n", 2, 1),
        ("0 0\n0 100000000\n0 8000000000000000\n", 3, 3),
        ("r ffffffffffffffff 8\n", 1, 1),
        ("0 0\n4 99\n0 0\n", 2, 2),
        ("r 0 4\nr 20 4\nv 0 0\nr 0 4\nr 20 4\n", 4, 4),
        ("r 0 4\nr 20 4\nv 20 4\nr 20 4\nr 0 4\n", 4, 3),
        ("r 0 4\nc 0 0\nm 0 4\n", 2, 1),
    ],
)
def test_each_kind_of_record(text, accesses, misses):
    result = replay(text)
    assert (result.total["accesses"], result.total["dcache_misses"]) == (accesses, misses)
    assert result.caches["dcache"].compulsory == misses


def test_a_machine_without_caches_says_so():
    result = replay("2 0\n0 0\n", machine="arm7tdmi")
    assert (result.total["accesses"], result.caches, len(result.notes)) == (2, {}, 2)


class SlowCache:
    """Each set is a queue: LRU moves a line to its back on a hit, and round-robin does not."""

    def __init__(self, sets, ways, policy):
        self.sets, self.ways, self.policy = sets, ways, policy
        self.queues = defaultdict(OrderedDict)

    def hits(self, line, allocates):
        queue = self.queues[line % self.sets]
        if line in queue:
            if self.policy == "lru":
                queue.move_to_end(line)
            return True
        if allocates:
            queue[line] = None
            if len(queue) > self.ways:
                queue.popitem(last=False)
        return False


def slow_counts(text, machine, name):
    config, size = machine.caches[name], machine.line_bytes
    cache = SlowCache(machine.sets(config), config.ways, config.policy)
    associative = SlowCache(1, config.size // size, "lru")
    filled, counts = set(), Counter()
    kinds = "I" if name == "icache" else "LSM"
    for kind, address, length in re.findall(rf"([{kinds}]) +([0-9a-f]+),(\d+)\n", text):
        start = int(address, 16)
        lines = range(start // size, (start + int(length) - 1) // size + 1)
        for step, line in itertools.product(kind.replace("M", "LS"), lines):
            allocates = step != "S" or config.write_allocate
            would_hit = associative.hits(line, allocates)
            counts["line_accesses"] += 1
            if cache.hits(line, allocates):
                continue
            if not allocates:
                counts["write_arounds"] += 1
                continue
            cause = "compulsory" if line not in filled else "conflict" if would_hit else "capacity"
            counts.update(["misses", cause])
            filled.add(line)
    return counts


def assert_agrees(text, overrides):
    result = replay(text, set=overrides)
    for name, cache in result.caches.items():
        assert Counter(asdict(cache)) == slow_counts(text, result.machine, name)
    assert all(causes(result.caches["dcache"]))


@pytest.fixture(scope="module")
def real_trace(tmp_path_factory):
    log = tmp_path_factory.mktemp("lackey") / "true.log"
    tool("valgrind", "--tool=lackey", "--trace-mem=yes", f"--log-file={log}", "/bin/true")
    return log.read_text()


@pytest.mark.parametrize(
    "overrides",
    [[], ["line_bytes=16", "dcache.ways=2", "dcache.policy=lru", "dcache.write_allocate=true"]],
)
def test_a_real_lackey_trace(real_trace, overrides):
    assert_agrees(real_trace, overrides)


@pytest.mark.parametrize("policy", ["lru", "round-robin"])
@pytest.mark.parametrize("allocates", [False, True])
@pytest.mark.parametrize(("sets", "ways"), [(8, 1), (3, 4)])
def test_random_traces(policy, allocates, sets, ways):
    draw = random.Random(sets)
    text = "".join(
        f" {draw.choice('ILSM')} {draw.choice([0, 1 << 47]) + draw.randrange(400):x},"
        f"{draw.choice([1, 4, 8, 70])}\n"
        for _ in range(3000)
    )
    cache = {"size": 32 * sets * ways, "ways": ways, "policy": policy, "write_allocate": allocates}
    assert_agrees(text, {f"dcache.{field}": value for field, value in cache.items()})


def test_a_footprint_far_larger_than_the_cache_remembers():
    draw = random.Random(0)
    addresses = (draw.getrandbits(draw.choice([13, 14, 30])) for _ in range(30_000))
    assert_agrees("".join(f" L {address:x},4\n" for address in addresses), [])
