"""Does a real polluter run in a space of its own, and go on where it stopped?"""

import pytest
from bare_engine import assert_all_methods_agree
from helpers import call_workload, names, refusal
from toolchains import program

import coldcache

# Both it and the victim are linked at the same addresses, and `sweep` has the same lines in each.
SOURCE = """
volatile uint8_t lines[8192] __attribute__((aligned(32)));
int sweep(int bytes) {
    int sum = 0;
    for (int at = 0; at < bytes; at += 32) sum += lines[at];
    return sum;
}
void scribble(void) { for (int at = 0; at < 8192; at += 32) lines[at] = lines[at] + 1; }
void late(void) {
    for (volatile int turn = 0; turn < 5000; turn++) {}
    for (;;) sweep(8192);
}
void crash(void) { *(volatile int*)16 = 1; }
"""
CALLS = {"victim": "sweep(4096)", "small": "sweep(1024)", "large": "sweep(8192)"}
CALLS |= {name: f"{name}()" for name in ("scribble", "late", "crash")}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    tables = "".join(f'[calls.{name}]\ncall = "{call}"\n' for name, call in CALLS.items())
    return call_workload(tmp_path_factory.mktemp("polluter"), SOURCE, tables)


def misses(calls, polluter, **options):
    """Of each call after the first, on an LRU cache."""
    subject = coldcache.experiment(
        f"{calls}:victim", polluter=f"{calls}:{polluter}", set={"dcache.policy": "lru"}, **options
    )
    measured = coldcache.simulate(
        subject, coldcache.draw_trials(subject, 3, blocks=8), per_block=True
    )
    assert not measured.outputs.any()  # the victim sees none of the polluter's stores
    assert (measured.counts == measured.counts[0]).all()
    return measured.counts["dcache_misses"][0, 2:].tolist()


def test_it_evicts_what_its_footprint_must(calls):
    assert max(misses(calls, "small", switch_every=1)) == 0
    assert min(misses(calls, "large", switch_every=1)) >= 4096 // 32
    assert min(misses(calls, "scribble", switch_every=1)) >= 4096 // 32


def test_it_goes_on_where_it_stopped(calls):
    found = misses(calls, "late", switch_every=1, polluter_slice=15_000)
    assert found[0] == 0 and found[-1] >= 4096 // 32


def test_it_runs_for_its_slice(calls):
    found = coldcache.run("aes-ttable", blocks=4, switch_every=1, polluter=f"{calls}:small")
    assert found.switches == 3
    assert 0 <= found.polluter_cycles - 3 * 50_000 < 3 * 100


@pytest.mark.parametrize("polluter", ["scribble", "late", "aes-ttable4"])
def test_every_method_gives_the_same(calls, polluter):
    reference = f"{calls}:{polluter}" if polluter in CALLS else polluter
    subject = coldcache.experiment(
        "aes-compact", quantum=900, polluter=reference, polluter_slice=7000
    )
    trials = coldcache.draw_trials(subject, 6, blocks=10)
    assert_all_methods_agree(lambda events: coldcache.simulate(subject, trials, events=events))


def test_a_whole_program_pollutes_alike_at_any_jobs(tmp_path):
    source = """#include <stdio.h>
    #include <stdlib.h>
    int main() { char* p = calloc(50000, 1); for (int i = 0; i < 50000; i += 32) putchar(p[i]); }"""
    options = {"machine": "xscale", "switch_every": 1, "polluter": program(tmp_path, source)}
    subject = coldcache.experiment("aes-ttable", **options)
    trials = coldcache.draw_trials(subject, 20, blocks=12)
    one, two = (coldcache.simulate(subject, trials, jobs=jobs) for jobs in (1, 2))
    assert (one.counts == two.counts).all()
    calm = coldcache.experiment("aes-ttable", machine="xscale")
    assert one.total().mean() > 1.1 * coldcache.simulate(calm, trials).total().mean()


@pytest.mark.parametrize(
    ("polluter", "arguments", "facts"),
    [
        ("crash", ["--start", "polluted"], "calls.toml:crash...0x10"),
        ("small", [], "--polluter...none happens"),
        ("small", ["--start", "polluted", "--pollute-data", "4k"], "--pollute-data...--polluter"),
        ("none", ["--start", "polluted"], "--polluter...'none'"),
    ],
)
def test_refusals(calls, polluter, arguments, facts):
    message = refusal("run", "aes-ttable", "--polluter", f"{calls}:{polluter}", *arguments)
    assert names(message, facts)
