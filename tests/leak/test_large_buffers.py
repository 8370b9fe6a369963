"""Are large buffers tested as fully as small ones, a few trials at a time?"""

import shlex
import tracemalloc

import numpy as np
import pytest
from helpers import call_workload, cli

import coldcache
from coldcache.analyses.evidence import sampler
from coldcache.engines import simulate

SOURCE = """
static const volatile uint8_t table[256] __attribute__((aligned(32))) = {1};
int always(const uint8_t *key) { return table[key[0]]; }
int rarely(const uint32_t *key, const uint32_t *data) {
    return *key == *data + 77 ? table[0] : 0;
}
"""
CALLS = """
buffers = { key = "64 KiB", data = "64 KiB" }
[calls.always]
secret = ["key"]
random = ["data"]
call = "always(key)"
[calls.rarely]
secret = ["key"]
random = ["data"]
call = "rarely(key, data)"
"""
PAIR_BYTES = 4 << 16


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    return call_workload(tmp_path_factory.mktemp("large"), SOURCE, CALLS)


def small_batches(monkeypatch, size):
    for module in (sampler, simulate):
        monkeypatch.setattr(module, "BATCH_BYTES", size)


@pytest.mark.parametrize("call", ["always", "rarely"])
def test_no_result_depends_on_the_batches(tmp_path, monkeypatch, call):
    calls = call_workload(tmp_path, SOURCE, CALLS.replace('"64 KiB"', "4"))

    def report():
        leak = coldcache.leak(calls, call=call, trials=8, observers="time", jobs=1)
        return leak.to_dict(), coldcache.check([calls], call=call, trials=4, jobs=1).to_dict()

    whole = report()
    small_batches(monkeypatch, 120)
    assert report() == whole
    assert whole[1]["verdict"] == "leak"


def test_pairs_that_differ_are_not_kept(calls, monkeypatch):
    small_batches(monkeypatch, 8 * PAIR_BYTES)
    subject = coldcache.experiment(calls, call="always", buffer="data=00")
    monkeypatch.setattr("coldcache.analyses.evidence.pairs._EDGE_BYTES", PAIR_BYTES)
    tracemalloc.start()
    try:
        result = coldcache.leak(subject, trials=100, observers="address", verdicts_only=True)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    found = result.observers["address"]
    assert found.differing > 70 and found.edge_trials == 25
    assert peak < 70 * PAIR_BYTES


def test_a_long_witness_fits_on_a_command_line(calls):
    result = coldcache.leak(calls, call="always", trials=8, observers="address", jobs=1)
    for run in result.observers["address"].witness:
        assert len(run.command) < 1000
        assert run.digest in cli(*shlex.split(run.command)[1:]).out
        given = {"key": run.key, "input": run.input, "seed": run.seed}
        again = coldcache.run(calls, call="always", observers="address", **given)
        assert again.observations["address"].to_dict()["digest"] == run.digest


def test_a_message_too_long_to_hold_has_fresh_inputs_for_each_call(tmp_path, monkeypatch):
    """Each call waits for as many turns as its first byte, which is 127.5 on average."""
    source = "void wait(uint8_t *data) { for (volatile int i = *data; i; --i); }"
    text = 'buffers = { data = 4096 }\n[calls.wait]\nrandom = ["data"]\ncall = "wait(data)"'
    subject = coldcache.experiment(call_workload(tmp_path, source, text))
    ends = [coldcache.run(subject, buffer=f"data={n}").total.instructions for n in ("01", "fe")]
    monkeypatch.setattr(simulate, "BATCH_BYTES", 8192)
    (trials,) = simulate.drawn_batches(subject, 1, seed=1, blocks=2000)
    counts = coldcache.simulate(subject, trials, per_block=True).counts["instructions"][0, 1:]
    assert trials.inputs.nbytes == 4096 and len(set(counts)) > 250
    assert np.mean(counts) == pytest.approx(np.mean(ends), rel=0.05)
