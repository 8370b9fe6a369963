"""Do locks, timers, real polluters and the analyses built on them work on gem5?"""

import numpy as np
import pytest
from helpers import assembly_workload, cli, names, refusal

import coldcache

pytestmark = [pytest.mark.usefixtures("gem5"), pytest.mark.slow]

ALLOCATING = ["dcache.write_allocate=true", "minicache.write_allocate=true"]
MISSES = ["icache_misses", "dcache_misses", "minicache_misses"]


def on_both(workload, cpu, *, trials=2, blocks=3, **options):
    ours = coldcache.experiment(workload, **options | {"set": ALLOCATING + options.get("set", [])})
    theirs = coldcache.experiment(ours, engine="gem5", cpu=cpu)
    drawn = coldcache.draw_trials(ours, trials, blocks=blocks)
    ours, theirs = (coldcache.simulate(each, drawn, per_block=True) for each in (ours, theirs))
    assert np.array_equal(ours.outputs, theirs.outputs)
    assert ours.counts["instructions"].tolist() == theirs.counts["instructions"].tolist()
    return ours, theirs


@pytest.mark.parametrize("step", ["line", "way"])
def test_a_lock_takes_the_same_ways(step):
    """The S-box lies in 8 of 32 sets, and the polluter fills one of two ways of each."""
    fields = ["dcache.size=2k", "dcache.ways=2", "dcache.lock_ways=1", f"dcache.lock_step={step}"]
    options = {"no_route": True, "lock": "sbox", "switch_every": 1, "pollute_data": "1k"}
    ours, theirs = on_both("aes-compact", "timing", set=fields, **options)
    assert ours.counts[MISSES].tolist() == theirs.counts[MISSES].tolist()
    assert theirs.counts["dcache_misses"][:, 2:].all()


def test_a_real_polluter_has_an_address_space_of_its_own():
    """It is the same code at the same addresses, and so must evict and not warm."""
    fields = ["dcache.size=1k", "dcache.ways=2", "icache.size=1k", "icache.ways=2"]
    options = {"switch_every": 1, "polluter": "aes-ttable", "polluter_slice": 20_000}
    ours, theirs = on_both("aes-ttable", "timing", set=fields, no_route=True, **options)
    for name in MISSES[:2]:
        assert theirs.total(name).sum() == pytest.approx(ours.total(name).sum(), rel=0.05)
    assert theirs.total("polluter_cycles") == pytest.approx(2 * 20_000, rel=0.01)


def test_a_polluter_that_faults_is_named(tmp_path):
    polluter = assembly_workload(tmp_path, "mov r7, #20; svc #0")
    options = ("--start", "polluted", "--polluter", polluter, "--engine", "gem5", "--cpu", "timing")
    assert names(refusal("run", "aes-compact", *options), "--polluter...system call")


def test_under_a_timer_minor_is_within_a_tenth():
    ours, theirs = on_both("aes-ttable", "minor", quantum=2000, os="linux", pollute_data="1k")
    assert theirs.total().sum() == pytest.approx(ours.total().sum(), rel=0.1)
    assert theirs.total("switches") == pytest.approx(theirs.total() / 2000, abs=1)


@pytest.mark.parametrize("cpu", ["timing", "minor", "o3"])
def test_a_call_survives_a_switch_at_almost_every_instruction(tmp_path, cpu):
    body = "push {r4-r7}; ldm r0, {r4-r7}; cmp r4, r5; addhi r4, r6; stm r2, {r4-r7}; pop {r4-r7}"
    options = {"quantum": 2, "pollute_code": 0, "pollute_data": 32, "blocks": 4}
    _, theirs = on_both(assembly_workload(tmp_path, body), cpu, **options)
    assert (theirs.total("switches") > 4).all()


def test_harden_leaves_out_what_gem5_cannot_model(tmp_path):
    lookup = "ldr r3, =table; ldrb r0, [r0]; ldrb r0, [r3, r0]; str r0, [r2]"
    data = ".type table, %object\ntable: .space 256\n.size table, 256"
    small = ["icache.size=512", "icache.ways=2", "dcache.size=1k", "dcache.ways=2"]
    result = coldcache.harden(
        assembly_workload(tmp_path, lookup, data=data),
        **{"engine": "gem5", "cpu": "timing", "trials": 4},
        set=[*small, "dcache.defences=partition"],
    )
    given, _, routed = result.rows
    assert (given.verdicts["state"], routed.verdicts["state"]) == ("leak", "inconclusive")
    assert routed.name == "route table" and not routed.proved
    assert names(" ".join(result.notes), "Not tried: partition...gem5 cannot model")


def test_a_study_says_whose_its_proofs_are(tmp_path):
    paths = []
    for name, body in (("a", "ldr r0, [r0]; str r0, [r2]"), ("b", "ldr r0, [r0]; strb r0, [r2]")):
        (tmp_path / name).mkdir()
        paths.append(assembly_workload(tmp_path / name, body))
    options = ("--engine", "gem5", "--cpu", "timing", "--machine", "arm9tdmi", "--max-blocks", 2)
    outcome = cli("study", *paths, *options, "--trials", 2, "--out", tmp_path / "r.html", "--json")

    assert outcome.json["versions"]["engine"].startswith("gem5")
    assert outcome.json["check"]["a"]["verdict"] == "proved"
    assert "proofs are of the built-in model" in (tmp_path / "r.html").read_text()
