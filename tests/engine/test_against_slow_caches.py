"""Do the caches and the write buffer agree, access by access, with a slow and obvious model?"""

import random
from collections import Counter, defaultdict, deque

import pytest
from bare_engine import CODE, DATA, run_bare, word_segments

from coldcache import load_machine
from coldcache.engines.measurements import EventKind
from coldcache.experiments.steps import Call, KernelFlush
from coldcache.machine.model import POLICIES, CacheId

DATA_BYTES = 4096
LOAD, STORE = 0xE590_1000, 0xE580_2000  # ldr r1 and str r2, at [r0, #0]
CALL = Call(CODE, (DATA,), 0, "measured")


def splitmix(seed, position):
    word = (seed + (position + 1) * 0x9E3779B97F4A7C15) % 2**64
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    word = (word ^ word >> 27) * 0x94D049BB133111EB % 2**64
    return word ^ word >> 31


class SlowCache:
    def __init__(self, config, machine, seed):
        self.config, self.set_count, self.seed = config, machine.sets(config), seed
        self.sets = defaultdict(list)
        self.fills = defaultdict(list)
        self.uses = []
        self.dirty = defaultdict(set)

    def has(self, line):
        self.uses.append(line)
        return line in self.sets[line % self.set_count]

    def fill(self, line):
        """Returns the evicted line's dirty halves."""
        index = line % self.set_count
        ways, fills, evicted = self.sets[index], self.fills[index], None
        if len(ways) < self.config.ways:
            ways.append(line)
        else:
            evicted = {
                "round-robin": lambda: fills[-len(ways)],
                "lru": lambda: max(ways, key=self.uses[::-1].index),
                "random": lambda: ways[
                    splitmix(splitmix(self.seed, index), len(fills)) % len(ways)
                ],
            }[self.config.policy]()
            ways[ways.index(evicted)] = line
        fills.append(line)
        return self.dirty.pop(evicted, ())

    def flush(self):
        """Returns how many lines were dirty."""
        dirty_lines, self.seed = len(self.dirty), splitmix(self.seed, self.set_count)
        for state in (self.sets, self.fills, self.dirty):
            state.clear()
        return dirty_lines


class SlowMachine:
    """Steps one cycle at a time. Each load and store issues in one cycle and has no interlock."""

    def __init__(self, machine, routed_lines, seed):
        self.machine, self.routed_lines = machine, routed_lines
        self.caches = {
            cache: SlowCache(getattr(machine, cache.name.lower()), machine, splitmix(seed, cache))
            for cache in (CacheId.ICACHE, CacheId.DCACHE, CacheId.MINICACHE)
        }
        self.buffer = deque()  # the cycles that each entry still needs
        self.now = 0

    def tick(self):
        self.now += 1
        if self.buffer:
            self.buffer[0] -= 1
            if not self.buffer[0]:
                self.buffer.popleft()

    def write(self, capacity):
        self.buffer.append(self.machine.memory.transfer_cost)
        while len(self.buffer) > capacity:
            self.tick()

    def access(self, kind, address):
        """Returns the cache, whether it missed, and the stall."""
        start, line_bytes = self.now, self.machine.line_bytes
        line, entries = address // line_bytes, self.machine.write_buffer.entries
        which = CacheId.MINICACHE if line * line_bytes in self.routed_lines else CacheId.DCACHE
        which = CacheId.ICACHE if kind == EventKind.EXECUTE else which
        cache = self.caches[which]
        is_miss = not cache.has(line)
        if is_miss and kind == EventKind.STORE and not cache.config.write_allocate:
            self.write(entries if getattr(cache.config, "buffers_stores", True) else 0)
            return which, is_miss, self.now - start
        if is_miss:
            for _ in cache.fill(line):
                self.write(entries)
            self.now += self.machine.memory.line_fill_cycles
        if kind == EventKind.STORE:
            cache.dirty[line] |= {
                2 * (address % line_bytes + byte) // line_bytes for byte in (0, 3)
            }
        return which, is_miss, self.now - start


def run_words(words, steps=(CALL,), **options):
    return run_bare(word_segments(words, DATA_BYTES), steps, **options)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.usefixtures("both_methods")
def test_random_traces(policy, seed):
    draw = random.Random(seed)
    line = draw.choice((4, 16, 32, 64))
    fields = {"line_bytes": line, "write_buffer.entries": draw.choice((0, 1, 2, 8))}
    fields["minicache.buffers_stores"] = draw.random() < 0.5
    for name in ("icache", "dcache", "minicache"):
        ways, sets = draw.choice((1, 2, 3, 4, 8)), draw.choice((1, 2, 3, 4))
        fields |= {f"{name}.ways": ways, f"{name}.size": ways * sets * line}
        fields |= {f"{name}.policy": policy, f"{name}.write_allocate": draw.random() < 0.5}
    routed = sorted(draw.sample(range(DATA, DATA + 48 * line, line), 16))
    trace = [(draw.random() < 0.4, draw.randrange(0, 48 * line, 4)) for _ in range(1500)]

    flush = KernelFlush(spared=(), cycles=0, dirty_line_cycles=1)
    measured = run_words(
        [(STORE if is_store else LOAD) | offset for is_store, offset in trace],
        [CALL, flush] * 2,
        set=fields,
        routed_lines=routed,
        seed=seed,
    )

    slow = SlowMachine(load_machine(set=fields), routed, seed)
    expected, fills, dirty_lines = [], Counter(), 0
    for _ in range(2):
        for index, (is_store, offset) in enumerate(trace):
            slow.access(EventKind.EXECUTE, CODE + 4 * index)
            kind = EventKind.STORE if is_store else EventKind.LOAD
            expected.append(slow.access(kind, DATA + offset))
            slow.tick()
        slow.access(EventKind.EXECUTE, CODE + 4 * len(trace))
        slow.now += 2  # the return
        slow.buffer.clear()
        for cache, model in slow.caches.items():
            fills[cache] += sum(map(len, model.fills.values()))
            dirty_lines += model.flush()
    log = measured.events[0]
    assert log[log["kind"] != EventKind.EXECUTE][["cache", "miss", "cycles"]].tolist() == expected
    assert measured.total()[0] == slow.now
    assert measured.total("kernel_cycles")[0] == dirty_lines
    for cache, count in fills.items():
        assert measured.total(f"{cache.name.lower()}_misses")[0] == count


@pytest.mark.parametrize(("policy", "share"), [("lru", 1), ("round-robin", 1), ("random", 2 / 5)])
def test_a_cycle_of_one_line_too_many_misses_as_theory_says(policy, share):
    # With w ways and w + 1 lines, a random victim is next wanted after 1 to w accesses.
    fields = {"dcache.size": 128, "dcache.ways": 4, "dcache.policy": policy}
    measured = run_words([LOAD | 32 * (index % 5) for index in range(20_000)], set=fields)
    assert measured.total("dcache_misses")[0] / 20_000 == pytest.approx(share, abs=0.01)
