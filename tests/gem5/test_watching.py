"""Do the observers, the trace and the profile see on gem5 what they see on the built-in engine?"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import assembly_workload, cli, names, refusal

import coldcache
from coldcache.observers import OBSERVERS
from coldcache.observers.watching import watch

pytestmark = pytest.mark.usefixtures("gem5")

ALLOCATING = ["dcache.write_allocate=true", "minicache.write_allocate=true"]
TIMING = {"engine": "gem5", "cpu": "timing"}
BIP = Path(__file__).parents[2] / "notebooks" / "example" / "bip.py"
TABLE = "table: .space 4096"


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("aes-ttable", {"start": "warm"}),
        pytest.param("aes-compact", {"switch_every": 1}, marks=pytest.mark.slow),
        pytest.param(
            "rc6",
            {"cflags": "-mthumb -mcpu=cortex-a7", "set": [*ALLOCATING, "core.isa=armv7-a"]},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "aes-compact",
            {
                "no_route": True,
                "lock": ["sbox", "aes_encrypt"],
                "set": [*ALLOCATING, "dcache.lock_ways=1", "icache.lock_ways=4", "dcache.ways=2"],
            },
            marks=pytest.mark.slow,
        ),
    ],
    ids=["warm", "switched", "Thumb", "locked"],
)
def test_the_views_are_the_built_in_engines(workload, options):
    ours = coldcache.experiment(workload, **{"set": ALLOCATING, **options})
    trials = coldcache.draw_trials(ours, 2, blocks=2)
    observers = [OBSERVERS[name] for name in ("misses", "address", "state", "reload")]
    wanted, found = (
        watch(each, observers, trials, 1)[0]
        for each in (ours, coldcache.experiment(ours, **TIMING))
    )
    for name, views in wanted.items():
        assert np.array_equal(views.values, found[name].values), name


@pytest.mark.slow
def test_the_trace_and_the_profile_are_the_built_in_engines(tmp_path):
    for name, engine in (("ours", {}), ("theirs", TIMING)):
        coldcache.run("aes-compact", trace_out=tmp_path / name, **engine)
    assert (tmp_path / "ours").read_text() == (tmp_path / "theirs").read_text()

    ours, theirs = (coldcache.profile("aes-ttable", set=ALLOCATING, **e) for e in ({}, TIMING))
    fields = ("file", "line", "instructions", "icache_misses", "dcache_misses")
    assert {tuple(map(line.get, fields)) for line in theirs.lines} == {
        tuple(map(line.get, fields)) for line in ours.lines
    }
    # TimingSimpleCPU takes a cycle for an instruction, one for an access, and a fill for a miss.
    for line in theirs.lines:
        unstalled = line["cycles"] - 40 * (line["icache_misses"] + line["dcache_misses"])
        assert line["instructions"] - 1 <= unstalled <= 20 * line["instructions"]
    assert theirs.total["data_miss_cycles"] is None


@pytest.mark.slow
def test_a_profile_is_printed_and_drawn_without_causes(tmp_path):
    files = ("--plot", tmp_path / "a.svg", "--callgrind", tmp_path / "a.out", "--miss-curve")
    outcome = cli("profile", "aes-compact", "--engine", "gem5", "--cpu", "timing", *files)
    assert names(outcome.out, "aes_encrypt...Total") and "stall" not in outcome.out
    assert "sa1110 (gem5 TimingSimpleCPU)" in (tmp_path / "a.svg").read_text()


@pytest.mark.slow
def test_a_policy_that_only_gem5_has_gets_verdicts_and_blame():
    small = {"dcache.size": 1024, "dcache.ways": 4}
    asked = {"observers": ["misses", "state"], "trials": 4, "set": small, **TIMING}
    plain, bip = (coldcache.leak("mars", **asked, **more) for more in ({}, {"gem5_script": BIP}))
    assert set(bip.verdicts.values()) == {"leak"}
    assert {table.symbol for table in bip.tables} == {table.symbol for table in plain.tables}
    seen = [each.observers["misses"].witness[0].digest for each in (plain, bip)]
    assert seen[0] != seen[1]


@pytest.mark.slow
def test_state_counts_the_sets_that_a_script_gives(tmp_path):
    script = tmp_path / "direct.py"
    script.write_text("def customise(system):\n    system.dcache.assoc = 1\n")
    wanted, found = (
        coldcache.run("aes-ttable", observers="state", **options).observations["state"].views[0]
        for options in ({"set": [*ALLOCATING, "dcache.ways=1"]}, {**TIMING, "gem5_script": script})
    )
    assert np.array_equal(wanted, found)


@pytest.mark.slow
def test_a_secret_lookup_on_a_wrong_path_shows_only_where_it_runs(tmp_path):
    """The branch is always taken, but waits for a miss, and a cold predictor falls through."""
    body = """
        ldr r3, =table; ldrb r0, [r0]; add r0, r3, r0, lsl #4
        eor r1, r0, r0; add r3, r3, r1; ldr r1, [r3, #4092]; cmp r1, #0
        beq 1f
        ldr r1, [r0]
    1:  str r1, [r2]
    """
    path = assembly_workload(tmp_path, body, data=TABLE)
    asked = {"observers": ["address", "state"], "trials": 4, "verdicts_only": True}
    for cpu, is_seen in (("timing", False), ("o3", True)):
        result = coldcache.leak(path, engine="gem5", cpu=cpu, **asked)
        assert [bool(each.differing) for each in result.observers.values()] == [is_seen] * 2


@pytest.mark.slow
def test_a_secret_multiply_is_blamed_and_a_public_one_after_a_lookup_is_not(tmp_path):
    body = """
        ldr r3, =table; ldrb r12, [r0]; ldr r12, [r3, r12, lsl #2]; ldrb r12, [r0, #1]
        ldr r12, [r3, r12, lsl #2]; mul r12, r3, r3
        ldr r1, [r0, #4]; ldrb r0, [r0, #8]; mov r3, #16
    1:  subs r3, r3, #1; bne 1b
        and r0, r0, #31; mov r1, r1, lsr r0; b 2f
        .balign 32
    2:  mov r3, #4
    3:  subs r3, r3, #1; bne 3b
        umull r12, r3, r2, r1
    """
    path = assembly_workload(tmp_path, body, data=TABLE)
    findings = coldcache.leak(path, engine="gem5", observers="time", trials=24).findings
    multiplies = [each.instruction.split()[0] for each in findings if "multiply" in each.kinds]
    assert multiplies == ["umull"]


@pytest.mark.slow
def test_preparation_leaves_nothing_but_memory(tmp_path):
    """It misses and branches by the secret. The call does neither, and evicts at random."""
    (tmp_path / "a.c").write_text("""
        const char table[4096] = {1};
        int sum;
        int walk(unsigned char index, int turns) {
            for (int i = 0; i < turns; i++)
                if (index >> i % 8 & 1) sum += i + ((volatile char*)table)[i * index % 64 * 32];
            return sum;
        }""")
    (tmp_path / "a.toml").write_text("""
        sources = ["a.c"]
        buffers = { key = 4 }
        [calls.walk]
        secret = ["key"]
        prepare = ["walk(*key, 40)"]
        call = "walk(0x5B, 200)"
    """)
    fields = ["dcache.size=256", "dcache.ways=4", "dcache.policy=random"]
    ours = coldcache.experiment(tmp_path / "a.toml", set=fields)
    trials = coldcache.draw_trials(ours, 4)
    trials = replace(trials, seeds=np.zeros_like(trials.seeds))
    theirs = coldcache.simulate(coldcache.experiment(ours, engine="gem5", cpu="o3"), trials)
    assert len(set(theirs.total())) == 1
    assert np.array_equal(theirs.outputs, coldcache.simulate(ours, trials).outputs)
    assert len(np.unique(theirs.outputs, axis=0)) > 1


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("cache_line_size = 16", "--set line_bytes=16"),
        pytest.param("l2.clusivity = 'mostly_excl'", "cannot prime l2", marks=pytest.mark.slow),
    ],
)
def test_a_script_that_would_blind_an_observer_is_refused(tmp_path, change, named):
    (script := tmp_path / "a.py").write_text(f"def customise(system):\n    system.{change}\n")
    arguments = ("--engine", "gem5", "--cpu", "timing", "--gem5-script", script)
    fields = ("--set", "l2.size=32k", "--set", "l2.ways=4")
    assert named in refusal("run", "rc6", "--observer", "state", *fields, *arguments)


@pytest.mark.parametrize("observer", ["misses", pytest.param("state", marks=pytest.mark.slow)])
def test_output_that_cannot_be_read_is_an_error_and_no_verdict(tmp_path, observer):
    script = tmp_path / "other.py"
    script.write_text("import m5\ndef customise(_):\n    m5.debug.flags['FmtFlag'].enable()\n")
    script.write_text(script.read_text() + "    m5.trace.disable()\n" * (observer == "state"))
    arguments = ("--engine", "gem5", "--cpu", "timing", "--gem5-script", script)
    assert "cannot rely on" in refusal("leak", "aes-ttable", "--observer", observer, *arguments)
