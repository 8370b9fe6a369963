"""Does doubt about the chip decide a clean verdict, and only when it matters?"""

import pytest
from helpers import assembly_workload, cli, names
from toolchains import require_gem5

import coldcache

SECRET_BYTE = "ldrb r3, [r0]; ldr r0, [r1]; mul r1, r0, r3; str r1, [r2]"
SECRET_WORD = SECRET_BYTE.replace("ldrb", "ldr")
PUBLIC_WORD = "ldr r3, [r1]; ldr r0, [r0]; mul r1, r3, r3; add r1, r1, r0; str r1, [r2]"


def time_of(folder, body, **options):
    path = assembly_workload(folder, body)
    result = coldcache.leak(path, observers="time", trials=100, verdicts_only=True, **options)
    exposure = result.observers["time"]
    assert (f"time: {exposure.caveat}" in result.notes) == bool(exposure.caveat)
    return exposure.verdict, exposure.caveat


@pytest.mark.parametrize("machine", ["sa1110", "arm920t"])
def test_unconfirmed_multiply_timing(tmp_path, machine):
    verdict, caveat = time_of(tmp_path, SECRET_BYTE, machine=machine)
    assert verdict == "inconclusive" and "--set core.multiply_step_bits=" in caveat
    assert time_of(tmp_path, PUBLIC_WORD, machine=machine) == ("none-seen", None)


def test_documented_multiply_timing_needs_no_caveat(tmp_path):
    assert time_of(tmp_path, SECRET_BYTE, machine="xscale") == ("none-seen", None)
    assert time_of(tmp_path, SECRET_BYTE.replace("ldrb", "ldrh"), machine="xscale")[0] == "leak"


@pytest.mark.slow
def test_a_cpu_that_does_not_time_multiplies(tmp_path):
    require_gem5()
    options = {"machine": "arm7tdmi", "engine": "gem5", "cpu": "timing"}
    verdict, caveat = time_of(tmp_path, SECRET_WORD, **options)
    assert verdict == "inconclusive" and "built-in" in caveat
    assert time_of(tmp_path, PUBLIC_WORD, **options) == ("none-seen", None)


def test_each_command_that_gives_a_verdict_has_the_caveat(tmp_path):
    path = assembly_workload(tmp_path, SECRET_BYTE)
    outcome = cli("leak", path, "--trials", 100, "--observer", "time")
    assert outcome.code == 3 and names(outcome.out, "time...inconclusive...multiply_step_bits")
    for result in (coldcache.harden(path, trials=100), coldcache.compare(path, trials=100)):
        assert any("multiply_step_bits" in note for note in result.notes)


@pytest.mark.parametrize(("op", "other"), [("encrypt", "decrypt"), ("decrypt", "encrypt")])
def test_the_operation_that_was_not_run_is_named(tmp_path, op, other):
    def is_named(workload, **options):
        result = coldcache.leak(workload, trials=100, verdicts_only=True, **options)
        return any(f"--op {other}" in note for note in result.notes)

    assert is_named("aes-bitsliced", op=op)
    assert not is_named("aes-ttable", op=op)  # no verdict is clean
    assert not is_named(assembly_workload(tmp_path, "nop"))
