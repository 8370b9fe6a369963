"""Do context switches behave as they must in the limits?"""

import numpy as np
import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from helpers import refusal

import coldcache

HEAVY = {"pollute_code": "64k", "pollute_data": "64k"}


@pytest.mark.parametrize("machine", ["sa1110", "xscale"])
@pytest.mark.parametrize("switch", [{"switch_every": 1}, {"quantum": 7}])
def test_no_pollution_equals_no_switch(machine, switch):
    plain = coldcache.run("aes-ttable", blocks=4, machine=machine)
    idle = coldcache.run("aes-ttable", blocks=4, machine=machine, pollute_data=0, **switch)
    assert idle.switches >= 3
    assert (idle.total, idle.cycles_by_cause) == (plain.total, plain.cycles_by_cause)


@pytest.mark.parametrize("workload", ["aes-compact", "aes-ttable"])
def test_more_pollution_runs_from_a_warm_start_to_a_cold_one(workload):
    def cycles(**options):
        return coldcache.run(workload, **options).total.cycles

    polluted = [
        cycles(start="polluted", pollute_code=2 * size, pollute_data=size)
        for size in (0, 4096, 7680, 8192, 65536)
    ]
    assert polluted == sorted(polluted)
    assert polluted[0] == cycles(start="warm") < polluted[2] < polluted[-1]
    assert polluted[-1] == pytest.approx(cycles(start="cold"), rel=0.01)


@pytest.mark.parametrize(
    ("machine", "os", "misses_a_switch"),
    [
        ("sa1110", "none", 0),
        ("sa1110", "fcse", 0),
        ("sa1110", "linux", 8),
        ("sa1110-locked", "linux", 0),
        ("xscale", "linux", 0),
    ],
)
def test_what_a_kernel_leaves_of_the_routed_sbox(machine, os, misses_a_switch):
    result = coldcache.run("aes-compact", blocks=6, machine=machine, switch_every=1, os=os, **HEAVY)
    assert result.switches == 5
    assert result.total.minicache_misses == 5 * misses_a_switch
    assert (result.kernel_cycles > 0) == (os == "linux")
    assert any("Linux empties" in note for note in result.notes) == bool(misses_a_switch)


def test_a_switch_falls_between_blocks_only():
    counts = [coldcache.run("aes-compact", blocks=n, switch_every=3).switches for n in range(1, 8)]
    assert counts == [0, 0, 0, 1, 1, 1, 2]


@pytest.mark.parametrize("quantum", [1, 37, 1000])
def test_the_ciphertext_is_right_wherever_the_timer_falls(quantum):
    subject = coldcache.experiment(
        "aes-ttable", quantum=quantum, os="linux", pollute_data=256, pollute_writes=0.5
    )
    trials = coldcache.draw_trials(subject, 40, blocks=2)
    measured = coldcache.simulate(subject, trials)
    assert measured.total("switches").min() > 0
    for key, blocks, output in zip(trials.keys, trials.inputs, measured.outputs, strict=True):
        encrypt = Cipher(algorithms.AES(key.tobytes()), modes.ECB()).encryptor()
        assert output.tobytes() == encrypt.update(blocks.tobytes())


def test_the_timer_ticks_once_a_quantum_from_a_uniform_start():
    subject = coldcache.experiment("aes-compact", start="warm", quantum=4000, pollute_data=0)
    measured = coldcache.simulate(subject, coldcache.draw_trials(subject, 2000))
    expected = measured.total().mean() / 4000
    assert measured.total("switches").mean() == pytest.approx(expected, abs=0.04)


def test_dirty_lines_cost_the_cipher_their_write_backs():
    def measure(share):
        subject = coldcache.experiment(
            "aes-ttable", start="polluted", pollute_writes=share, **HEAVY
        )
        return coldcache.simulate(subject, coldcache.draw_trials(subject, 8))

    clean, dirty = measure(0), measure(1)
    assert np.array_equal(dirty.total("dcache_misses"), clean.total("dcache_misses"))
    assert np.array_equal(dirty.total("writebacks"), dirty.total("dcache_misses"))
    assert (dirty.total() > clean.total()).all()


@pytest.mark.parametrize("pattern", ["streaming", "random"])
def test_the_polluter_has_the_footprint_that_was_asked_for(pattern):
    def fills(**footprint):
        free, slow = (
            coldcache.run(
                "aes-compact",
                start="polluted",
                pollute_pattern=pattern,
                set={"memory.line_fill_cycles": cost, "dcache.size": "64k"},
                **footprint,
            ).polluter_cycles
            for cost in (0, 1)
        )
        return slow - free

    base = fills(pollute_code=32, pollute_data=32)
    assert fills(pollute_code=32 * 101, pollute_data=32) - base == 100
    touched = (fills(pollute_code=32, pollute_data=32 * 1001) - base) / 1000
    assert touched == (1 if pattern == "streaming" else pytest.approx(1 - 1 / np.e, abs=0.04))


@pytest.mark.parametrize("option", ["--os=linux", "--pollute-data=8k", "--pollute-writes=0.5"])
def test_an_option_for_a_switch_needs_a_switch(option):
    assert "none happens" in refusal("run", "aes-compact", option)
