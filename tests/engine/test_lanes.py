"""Do trials in lock step give exactly what the stepper gives for each alone?"""

import random
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pytest
from bare_engine import CODE, DATA, RETURN, random_memory_system, run_bare, word_segments
from helpers import assembly_workload, call_workload
from random_words import BASE, POLLUTER, random_instructions, random_machine, random_program

import coldcache
from coldcache.engines import builtin
from coldcache.engines._native import Method
from coldcache.engines.builtin import validity
from coldcache.engines.measurements import EventView
from coldcache.engines.simulate import measure
from coldcache.experiments import steps as do
from coldcache.experiments.guest import build_guest
from coldcache.observers import OBSERVERS

SEQUENCES = [each for each in OBSERVERS.values() if each.needs_events and each.name != "exact"]
VIEWS = (
    EventView((0,) * 5, True, False, False, ()),
    EventView((0xFFFF_FFFF,) * 5, False, False, False, ()),
    EventView((0xFFFF_FFE0,) * 5, False, False, True, ((CODE, 256), (DATA + 128, 512))),
)
CYCLES = EventView((0xFFFF_FFFF,) * 5, False, True, False, ())


class InLanes(NamedTuple):
    """The shares of the trials that were prepared in lanes, and that ended there in each way."""

    prepared: float
    own_timing: float
    borrowed_timing: float


def compare(simulate):
    """Each width must give the stepper's results. Returns what the widest did in lanes."""
    in_lanes, gather = [], builtin._Work.measurements

    def spy(work, runners):
        counts = np.sum([runner.in_lanes() for runner in runners], axis=0)
        in_lanes.append(InLanes(*counts / len(work.job.seeds)))
        return gather(work, runners)

    def facts(method):
        with (
            patch.object(builtin, "METHOD", method),
            patch.object(builtin._Work, "measurements", spy),
        ):
            found = simulate()
        arrays = (found.counts, found.outputs, found.lost_lines, found.digests)
        return [None if each is None else each.tolist() for each in arrays], found.notes

    expected = facts(Method.STEPPER)
    assert facts(Method.BASELINE_LANES) == expected
    assert facts(Method.LANES) == expected
    return in_lanes[-1]


def compare_workload(workload, count=48, blocks=1, prime=False, watchers=SEQUENCES, **options):
    subject = coldcache.experiment(workload, **options)
    guest, trials = build_guest(subject), coldcache.draw_trials(subject, count, blocks=blocks)
    views = tuple(each.event_view(guest) for each in watchers)
    return compare(lambda: measure(guest, trials, 1, per_block=True, prime=prime, views=views))


def aligned_instructions(draw):
    """Lanes give up at an access that is not aligned. This has more branches, and a loop."""
    if draw.random() < 0.02:  # and r11, rn, #3; the body; subs r11, #1; bpl to the body
        body = [0xE080_0000 | draw.randrange(8) * 0x1_1000 | draw.randrange(8)] * 2
        return [0xE200_B003 | draw.randrange(8) << 16, *body, 0xE25B_B001, 0x5AFF_FFFB]
    while True:
        words = random_instructions(draw)
        is_word = [word & 0x0E40_0000 == 0x0400_0000 for word in words]
        is_doubleword = words[0] & 0x0E10_00D0 == 0xD0
        if not any(own and word % 4 for own, word in zip(is_word, words, strict=True)) and (
            not is_doubleword or words[0] & 7 == 0
        ):
            return words


def compare_random_code(seed, fields, draw, varying_registers, more_views=()):
    segments = random_program(draw, 2048, aligned_instructions)
    count = draw.choice((33, 50, 65))
    words = np.random.default_rng(seed).integers(1 << 32, size=(count, 8)).astype("<u4")
    words >>= np.array([draw.choice((0, 0, 14, 28)) for _ in range(8)], "<u4")
    words[:, varying_registers:] = words[0, varying_registers:]
    loaded = [do.Operand(DATA + 1024 + 4 * number, is_loaded=True) for number in range(BASE)]

    def call(role):
        return do.Call(CODE, (*loaded, DATA, 0, 2), 0, role)

    restore = do.Put(DATA, DATA)  # the base, which the code stores over
    steps = [do.Feed(DATA + 1024, 32), *draw.choice(([], [call("unmeasured"), restore]))]
    steps += [do.Reset(), *draw.choice(([], [], [do.Mark(), call("unmeasured"), do.Rewind()]))]
    measured = [call("measured"), *draw.choice(([], [restore, call("measured")]))]
    steps += draw.choice((measured, measured, [do.Prime(), *measured, do.Probe()]))
    line = fields.get("minicache.line_bytes", fields["line_bytes"])
    options = {
        "data": words.view(np.uint8),
        "seed": np.arange(count),
        "output_bytes": 1024,
        "routed_lines": range(DATA + 256, DATA + 512, line),
        "switch": [do.Call(POLLUTER, (0, DATA + 1024), 0, "polluter")],
        "quantum": draw.choice((None, None, None, 30_000)),
        "views": draw.choice(((), VIEWS)) + more_views,
        "set": fields,
    }
    steps.append(do.Collect(DATA, 1024))
    return compare(lambda: run_bare(segments, steps, events=False, **options))


def roomy_machine(draw):
    fields = random_machine(draw, (2, 4, 32), (0, 3, 16, 64, 256))
    fields["memory.fill"] = draw.choice(("blocking", "early-restart", "critical-word-first"))
    if fields["memory.fill"] != "blocking":
        fields["memory.fill_buffers"] = draw.choice((0, 1, 4))
    fields["write_buffer.entries"] = draw.choice((0, 1, 2, 8))
    for name in ("write_buffer.coalesces", "core.multiply_overlaps", "dcache.write_allocate"):
        fields[name] = draw.random() < 0.5
    for name in draw.choice(((), (), ("itlb",), ("itlb", "dtlb"))):
        fields |= {f"{name}.entries": 8, f"{name}.miss_cycles": 9, f"{name}.page_bytes": 1024}
    return fields


@pytest.mark.parametrize("first_seed", range(0, 60, 30))
def test_random_code_with_random_data_on_random_machines(first_seed):
    shares = []
    for seed in range(first_seed, first_seed + 30):
        draw = random.Random(seed)
        shares.append(compare_random_code(seed, roomy_machine(draw), draw, 8).own_timing)
    assert np.mean(shares) > 0.3  # or else this would be a test of the other methods


def hazardous_words(draw):
    """Nearly every one waits for the last, or meets its line. r0-r3 are data, and r4-r7 offsets."""
    rd, rn, rm, offset = *(draw.randrange(4) for _ in range(3)), draw.randrange(4, 8)
    transfer = BASE << 16 | rd << 12
    alu = 0x0020_0000 | rn << 16 | rd << 12 | draw.choice((0, 0x1E0)) | rm  # eor, maybe with ror #3
    choices = {
        (0x0790_0000 | transfer | offset,): 4,  # ldr rd, [r8, offset]
        (0x0190_00F0 | transfer | offset,): 1,  # ldrsh
        (0x0780_0000 | transfer | offset,): 3,  # str
        (0x0590_0000 | transfer | 28 * draw.randrange(9),): 1,
        (0x0580_0000 | transfer | 28 * draw.randrange(9),): 1,
        (0x0088_9000 | offset, draw.choice((0x0899_000F, 0x0889_000F))): 1,  # add r9; ldm or stm
        (alu,): 5,
        (0x03A0_0001 | rd << 12,): 1,  # mov rd, #1
        (0x0000_0090 | rd << 16 | rn << 8 | rm,): 1,  # mul
        (0x0310_0010 | offset << 16,): 1,  # tst offset, #16
        (0x0A00_0000, alu): 0.5,  # a branch over one instruction
    }
    [words] = draw.choices(list(choices), list(choices.values()))
    condition = draw.choice((14, 14, 14, 0, 1))
    return [condition << 28 | word for word in words]


@pytest.mark.parametrize("first_seed", [0, 20])
def test_short_functions_that_are_dense_with_hazards(first_seed):
    shares = []
    for seed in range(first_seed, first_seed + 20):
        draw, words, steps = random.Random(seed), [], [do.Feed(DATA + 1024, 32)]
        loaded = [do.Operand(DATA + 1024 + 4 * number, is_loaded=True) for number in range(BASE)]
        for _ in range(40):  # each lies across two pages
            body = [word for _ in range(10) for word in hazardous_words(draw)]
            words += [0] * ((-len(words) - draw.randrange(len(body))) % 256)
            steps += draw.choice(([do.Reset()], [do.Reset()], []))
            steps.append(do.Call(CODE + 4 * len(words), (*loaded, DATA), 0, "measured"))
            words += [*body, RETURN]
        data = np.random.default_rng(seed).integers(1 << 32, size=(33, 8)).astype("<u4")
        data[:, 4:] &= np.array([draw.choice((0x1C, 0x7C, 0x1FC)) for _ in range(4)], "<u4")
        data[:, 3] >>= data[:, 4] & 28
        fields = roomy_machine(draw)
        for name in ("icache", "dcache"):
            fields |= {f"{name}.size": 64 * 16 * fields["line_bytes"], f"{name}.ways": 64}
        fields["memory.line_fill_cycles"] = draw.choice((3, 12, 40))
        run = partial(run_bare, word_segments(words, 2048), steps, data=data.view(np.uint8))
        shares.append(compare(partial(run, events=False, set=fields)).own_timing)
    assert np.mean(shares) > 0.8


def test_a_secret_is_swapped_in_only_the_lanes_that_have_one(tmp_path):
    source = "void twice(char* k) { *k *= 2; } int use(char* k) { return *k; }"
    text = (
        'buffers = { k = 4 }\n[calls.use]\nprepare = ["twice(k)"]\nsecret = ["k"]\ncall = "use(k)"'
    )
    subject = coldcache.experiment(call_workload(tmp_path, source, text))
    trials = coldcache.draw_trials(subject, 40)
    trials.swapped[::3] = 1
    expected = np.where(np.arange(40) % 3, 2 * trials.keys[:, 0], 1)
    assert (coldcache.simulate(subject, trials, jobs=1).outputs[:, 0, 0] == expected).all()
    assert compare(lambda: coldcache.simulate(subject, trials, jobs=1)).prepared > 0.9


@pytest.mark.slow
def test_random_code_on_memory_systems_that_lanes_lack():
    shares = []
    for seed in range(40):
        draw = random.Random(seed)
        fields = random_machine(draw, sets_choices=(2, 16))
        fields |= random_memory_system(draw, fields["line_bytes"])
        shares.append(compare_random_code(seed, fields, draw, draw.choice((0, 1, 1)), (CYCLES,)))
    assert np.mean(shares, axis=0)[2] > 0.03


@pytest.mark.parametrize("machine", ["sa1110", "xscale"])
@pytest.mark.parametrize(
    "workload", ["aes-compact", "aes-ttable", "aes-esi3sm", "twofish", "rc6", "mars"]
)
def test_ciphers_end_in_lanes(workload, machine):
    options = {"set": {"core.aes_instructions": True}, "machine": machine, "phase": "block"}
    assert sum(compare_workload(workload, 33, **options)[1:]) > 0.85


@pytest.mark.parametrize(
    "options",
    [
        {"machine": "arm7tdmi"},
        {"machine": "arm920t", "blocks": 2, "message": "streamed"},
        {"machine": "cortex-a5"},
        {"machine": "rp2040"},
        {"machine": "xscale", "lock": "enc_table", "prime": True},
        {"machine": "sa1110-locked", "start": "warm", "op": "decrypt"},
        {"phase": "setup"},
    ],
    ids=str,
)
def test_other_machines_and_scenarios_end_in_lanes(options):
    assert compare_workload("aes-ttable", **options).own_timing > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"machine": "stm32f407"},
        {"start": "polluted", "pollute_data": "7k"},
        {"switch_every": 1, "blocks": 2, "os": "linux"},
        {"set": {"dcache.size": "512 B", "dcache.ways": 2}},
        {"set": {"dcache.index": "keyed", "dcache.ways": 2}},
    ],
    ids=str,
)
def test_trials_that_lanes_cannot_end_still_have_their_keys_expanded_there(options):
    shares = compare_workload("aes-ttable", phase="block", **options)
    assert shares.prepared > 0.9
    assert shares.own_timing == shares.borrowed_timing == 0


def test_only_the_lanes_that_meet_a_tick_or_evict_are_left_to_run_alone():
    assert 0.5 < compare_workload("aes-ttable", quantum=40_000, pollute_data="7k").own_timing < 0.95
    tight = {"dcache.ways": 18, "dcache.size": 18 * 8 * 32}
    shares = compare_workload("aes-ttable8", phase="block", set=tight)
    assert 0.1 < shares.own_timing < 0.95


def test_constant_time_code_borrows_one_trials_timing_unless_seeds_matter():
    assert compare_workload("serpent", 33, machine="stm32f407").borrowed_timing > 0.9
    small = {"icache.size": "1 KiB", "icache.ways": 4}
    assert compare_workload("serpent", 33, set=small).borrowed_timing > 0.9
    drawn = small | {"icache.policy": "random"}
    assert compare_workload("serpent", 33, set=drawn).borrowed_timing == 0


def test_each_instructions_cycles_are_borrowed_or_left_to_the_stepper():
    exact = [OBSERVERS["exact"]]
    assert compare_workload("serpent", 33, watchers=exact).borrowed_timing > 0.9
    assert compare_workload("aes-ttable", 33, watchers=exact).own_timing == 0


def test_lanes_leave_alone_a_field_that_they_do_not_list():
    with patch.dict(validity.LANES_WITH_OWN_TIMING):
        del validity.LANES_WITH_OWN_TIMING["write_buffer.entries"]
        assert compare_workload("aes-ttable").own_timing == 0
    with patch.dict(validity.LANES, {"core.pipeline": ()}):
        assert compare_workload("serpent", 33, machine="stm32f407").borrowed_timing == 0


def test_no_result_depends_on_the_cores_or_on_the_other_trials():
    subject = coldcache.experiment("mars", machine="xscale", quantum=200_000, pollute_data="2k")
    trials = coldcache.draw_trials(subject, 300)
    whole = coldcache.simulate(subject, trials, jobs=1).counts
    assert (coldcache.simulate(subject, trials, jobs=3).counts == whole).all()
    assert (coldcache.simulate(subject, trials[::-7], jobs=1).counts == whole[::-7]).all()


def test_a_fault_in_one_lane_is_that_trials_fault(tmp_path):
    code = "ldrb r3, [r1]; cmp r3, #7; moveq r1, #0xf0000000; ldr r0, [r1]"
    subject = coldcache.experiment(assembly_workload(tmp_path, code))
    trials = coldcache.draw_trials(subject, 40)
    trials.inputs[:, 0, 0] = np.arange(40)
    with pytest.raises(coldcache.GuestError, match="0xf0000000"):
        coldcache.simulate(subject, trials, jobs=1)
