"""Do the measures of a leak, in bits and in traces, agree with what was planted?"""

import pytest
from helpers import assembly_workload

import coldcache

# Four times, 3 cycles apart and equally likely: two bits of the key.
TWO_BITS = "ldrb r3, [r0]; and r3, r3, #3; 1: subs r3, r3, #1; bpl 1b"


def time_of(workload, **options):
    return coldcache.leak(workload, observers="time", **options).observers["time"]


def test_information_falls_from_two_bits_as_noise_grows(tmp_path):
    path = assembly_workload(tmp_path, TWO_BITS)
    clear, blurred, drowned = (
        time_of(path, trials=4096, noise=n).information for n in (0, 3, 3000)
    )
    assert clear.interval[0] <= 2 <= clear.interval[1] < 2.2
    # At most a Gaussian signal's 1/2 log2(1 + 11.25 / 9) = 0.585, and four levels come close.
    assert 0.4 < blurred.bits < 0.65
    assert drowned.warning and drowned.interval[0] == 0


def test_noise_hides_a_leak_until_the_traces_needed_are_taken(tmp_path):
    path = assembly_workload(tmp_path, TWO_BITS)
    few = time_of(path, trials=400, noise=50)
    assert few.verdict == "leak" and not few.welch.detected
    assert few.welch.traces_needed > 10 * few.welch.traces
    assert time_of(path, trials=few.welch.traces_needed, noise=50).welch.detected


def test_false_alarms_under_noise_and_pollution(tmp_path):
    path = assembly_workload(tmp_path, "ldr r3, [r1]; ldr r2, [r0]; mul r0, r2, r3")
    chance = {"quantum": 60, "pollute_data": "8k", "noise": 5}
    results = [time_of(path, trials=100, seed=seed, **chance) for seed in range(5)]
    assert {each.verdict for each in results} == {"none-seen"}
    assert all(each.welch.traces_needed is None for each in results)
    p = [test.p for each in results for test in each.welch.tests]
    assert sum(p) / len(p) == pytest.approx(0.5, abs=0.15)
