"""Do the ranges hold exactly the lengths at which each workload is the fastest?"""

import numpy as np
import pytest
from helpers import assembly_workload
from hypothesis import given
from hypothesis import strategies as st

from coldcache import breakeven, compare, draw_trials, experiment, simulate
from coldcache.analyses.compare.ranges import LONGEST, LengthRange, as_ranges

QUICK = {"leaks": False, "trials": 8}


def lengths_in(ranges, longest):
    return [n for r in ranges for n in range(r.first, min(r.last or longest, longest) + 1, r.step)]


@given(st.sets(st.integers(1, 30)))
def test_ranges_lose_and_invent_nothing(lengths):
    assert lengths_in(as_ranges(np.array(sorted(lengths), np.int64)), 30) == sorted(lengths)


@pytest.mark.parametrize(
    ("lengths", "text"),
    [
        ([1, 2, 3, 9], ["1-3", "9"]),
        ([1, 9], ["1", "9"]),
        ([2, 4, 6, 8, 9, 10], ["2-6 in steps of 2", "8-10"]),
    ],
)
def test_ranges_read_well(lengths, text):
    assert [str(found) for found in as_ranges(np.array(lengths))] == text


def test_two_workloads_change_places_at_their_break_even():
    blocks = breakeven("aes-compact", "aes-ttable", trials=8).break_even
    result = compare("aes-compact", "aes-ttable", **QUICK)
    assert result["aes-compact"].fastest == (LengthRange(1, blocks - 1),)
    assert result["aes-ttable"].fastest == (LengthRange(blocks, None),)


@pytest.mark.parametrize(
    "names", [("aes-compact", "aes-ttable", "mars"), ("aes-compact", "aes-ttable", "rc6-x2")]
)
def test_the_ranges_are_those_of_simulating_every_length(names):
    longest = 40

    def mean_cycles(name):
        subject = experiment(name)
        lanes = subject.workload.block_bytes // 16
        trials = draw_trials(subject, 8, blocks=longest // lanes)
        cycles = simulate(subject, trials, per_block=True).counts["cycles"]
        return cycles.cumsum(axis=1).mean(axis=0)[1:].repeat(lanes)

    winners = np.argmin([mean_cycles(name) for name in names], axis=0)
    result = compare(names, **QUICK)
    for index, name in enumerate(names):
        expected = (np.flatnonzero(winners == index) + 1).tolist()
        assert lengths_in(result[name].fastest, longest) == expected


def test_a_lead_past_the_simulated_lengths_is_found_and_flagged():
    short = compare("serpent", "twofish", max_blocks=8, **QUICK)
    assert short["twofish"].fastest == compare("serpent", "twofish", **QUICK)["twofish"].fastest
    assert any("extrapolated" in note for note in short.notes)


def test_workloads_that_tie_share_their_lengths():
    result = compare("aes-compact", "aes-proposed", machine="arm7tdmi", **QUICK)
    assert [entry.fastest for entry in result.entries] == [(LengthRange(1, None),)] * 2


def test_a_lead_that_will_be_lost_is_not_called_endless(tmp_path):
    def workload(name, setup_passes, block):
        delay = f"start: ldr r3, ={setup_passes}\n 1: subs r3, r3, #1\n bne 1b"
        body = f"{block}\n mov pc, lr\n .global start\n .type start, %function\n {delay}"
        return assembly_workload(tmp_path, body, name=f"{name}.S", setup="start()")

    # One cycle less a block repays 50,000 passes of three cycles only after 150,000 blocks.
    early, late = workload("early", 1, "nop"), workload("late", 50_000, "")
    result = compare(early, late, **QUICK)
    assert result["early"].fastest == (LengthRange(1, LONGEST),)
    assert result["late"].fastest == ()
    assert any("later still" in note for note in result.notes)
