"""Does the gate ever pass a workload in which running every secret shows a difference?"""

import random
from collections import Counter

import numpy as np
import pytest
import random_workloads
from random_workloads import CALLS, LONGEST

import coldcache
from coldcache.observers import OBSERVERS
from coldcache.observers.watching import watch_digests
from coldcache.support.scope import Scope, within
from coldcache.workload.catalog import load_runnable

SECRETS, GROUPS = 256, 3  # each group has its own public inputs and seed
KEYED = {"dcache.index": "keyed", "dcache.ways": 2, "dcache.size": 2048, "memory.fill": "blocking"}
SETTINGS = [
    ("exact", {}),
    ("exact", {"machine": "stm32f407"}),
    ("address", {"machine": "xscale"}),
    ("time", {}),
    ("time", {"preload": ["table"], "set": KEYED}),
]


def every_run(subject, rng):
    """Each length, with every secret and enough calls to meet each state of the counter."""
    keys = np.tile(np.arange(SECRETS, dtype=np.uint8), GROUPS)[:, None]
    for length in range(1, LONGEST + 1):
        inputs = rng.integers(256, size=(GROUPS, CALLS, 1 + length), dtype=np.uint8)
        seeds = rng.integers(1 << 32, size=GROUPS, dtype=np.uint64)
        yield (
            coldcache.experiment(subject, length=length, buffer={"spare": rng.bytes(1)}),
            coldcache.Trials(keys, inputs.repeat(SECRETS, axis=0), seeds.repeat(SECRETS)),
        )


def varies(values):
    groups = np.reshape(values, (GROUPS, SECRETS, -1))
    return bool((groups != groups[:, :1]).any())


def brute_force(subject, observers, rng):
    """The observers that can tell two secrets apart, and "result" if the returned value can."""
    found = set()
    for each, trials in every_run(subject, rng):
        seen, runs = watch_digests(each, observers, trials, 1)
        for name, views in seen.items():
            found |= {name} if varies([views.digest(i) for i in range(len(trials))]) else set()
        found |= {"result"} if varies(runs[0].outputs) else set()
    return found


def passes(result):
    return result.is_conclusive and not result.new_findings


def survey(folder, seed, count):
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    workload = load_runnable(random_workloads.write(folder, draw, count))
    name, options = SETTINGS[seed % len(SETTINGS)]
    gate = {"observer": name, "trials": 1, "jobs": 1, "baseline": folder / "accepted.json"}
    tally, built = Counter(), {}  # so that the sources are built once
    for index in range(count):
        subject = coldcache.experiment(workload, call=f"f{index}", **options)
        gate["seed"] = index
        with within(Scope(built)):
            (call,) = coldcache.check(subject, update_baseline=True, **gate).calls
            is_strictest = (name, call.verdict) == ("exact", "proved")
            observers = list(OBSERVERS.values()) if is_strictest else [OBSERVERS[name]]
            found = brute_force(subject, observers, rng)
            assert call.verdict != "proved" or not found - {"result"}, (index, found)
            tally[call.verdict, name in found] += 1
        if name == "exact" and not call.uncovered:
            with within(Scope(built)):
                is_accepted = passes(coldcache.check(subject, cflags="-DNEW", **gate))
            assert not (is_accepted and "result" in found), index
            tally["accepted" if is_accepted else "new", "result" in found] += 1
    return tally


def assert_both_kinds_were_common(tally, count):
    assert tally["proved", False] >= count / 10, tally
    assert tally["leak", True] + tally["suspect", True] + tally["partial", True] >= count / 20, (
        tally
    )


def test_a_few_random_workloads(tmp_path):
    assert_both_kinds_were_common(survey(tmp_path, 0, 10), 10)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5, 10))
def test_hundreds_of_random_workloads(tmp_path, seed):
    assert_both_kinds_were_common(survey(tmp_path, seed, 40), 40)
