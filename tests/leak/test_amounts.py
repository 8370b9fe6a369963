"""Do the measures of a leak, in bits and in traces, agree with what was planted?"""

import numpy as np
import pytest
from helpers import assembly_workload
from scipy import stats

import coldcache
from coldcache.analyses.evidence.sampler import Sampler
from coldcache.analyses.leak.noisy import LEVEL, noisy_tests
from coldcache.observers import OBSERVERS
from coldcache.support.scope import Scope, within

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
    assert blurred.interval[1] is None  # bins can only lose information
    assert drowned.warning and drowned.interval[0] == 0


def test_noise_hides_a_leak_until_the_traces_needed_are_taken(tmp_path):
    path = assembly_workload(tmp_path, TWO_BITS)
    few = time_of(path, trials=400, noise=50)
    assert few.verdict == "leak" and not few.welch.detected
    assert few.welch.traces_needed > 10 * few.welch.traces
    assert time_of(path, trials=few.welch.traces_needed, noise=50).welch.detected


@pytest.mark.slow
def test_false_alarms_over_200_seeds_under_noise_and_pollution(tmp_path):
    # The key has no effect here, so the fixed and the random class are drawn alike.
    path = assembly_workload(tmp_path, "ldr r2, [r0]; ldr r3, [r1]; ldr r2, [r0]")
    subject = coldcache.experiment(path, quantum=150, pollute_data=64, os="linux")

    def p(seed):
        sampler = Sampler(subject, "key", seed, jobs=1, progress=None, noise=5)
        return noisy_tests(sampler, [OBSERVERS["time"]], trials=240)["time"].p

    with within(Scope()):  # so that it is compiled once
        found = np.array([p(seed) for seed in range(200)])
    assert found.min() > LEVEL
    assert 0 < np.count_nonzero(found < 0.05) <= stats.binom.ppf(0.95, 200, 0.05)


def test_views_too_many_to_count_give_no_upper_end():
    # One run all but names its key among 64, yet its total tells under two bits.
    options = {"machine": "xscale", "set": {"dcache.policy": "random"}, "trials": 300}
    result = coldcache.leak("aes-ttable4", observers="state", **options)
    found = result.observers["state"].information
    assert found.interval[1] is None and "lower bound" in found.warning


def test_a_few_secrets_that_tell_much_give_no_upper_end(tmp_path):
    # One key in four shows ten more bits: 0.81 + 10 / 4 in all, of which 64 secrets show half.
    body = "ldr r3, [r0]; tst r3, #3; movne pc, lr; mov r3, r3, lsr #22; 1: subs r3, #1; bpl 1b"
    found = time_of(assembly_workload(tmp_path, body), trials=100).information
    assert found.interval[0] < 3.31 and found.interval[1] is None
