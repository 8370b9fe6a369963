"""Does a run that is too long to hold give what it would give whole?"""

import shlex
import tracemalloc

import numpy as np
import pytest
from helpers import c_workload, cli

import coldcache
from coldcache.analyses.evidence import blame
from coldcache.engines import event_logs
from coldcache.observers import OBSERVERS
from coldcache.observers.watching import outline

pytestmark = pytest.mark.slow

SOURCE = """\
_Alignas(1024) volatile unsigned char table[1024];
volatile unsigned sink;
__attribute__((noinline)) void spin(int n) { while (n--) sink += n; }
void block(const unsigned char* key, const unsigned char* in, unsigned char* out) {
    spin(PASSES);
    if (key[0] & 1)
        spin(PASSES);
    out[0] = table[4 * in[0]];
    spin(PASSES);
    out[1] = table[4 * key[1]];
}
"""


def workload(folder, passes):
    return c_workload(folder, SOURCE, extra=f'cflags = "-DPASSES={passes}"')


def blamed(result):
    return {(each.line, each.kind): each.observers for each in result.findings}


def test_the_lines_are_those_of_the_same_code_with_short_loops(tmp_path):
    short, long = (coldcache.leak(workload(tmp_path, n), trials=6) for n in (100, 100_000))
    assert sorted(blamed(long)) == [(6, "branch"), (10, "address")]
    assert sorted(blamed(long)) == sorted(blamed(short))
    for name, exposure in long.observers.items():
        assert exposure.differing == short.observers[name].differing
    assert len(long.plot_lookups().axes[0].collections[1].get_offsets()) in (1, 2)


def test_streamed_and_held_runs_give_the_same_findings(tmp_path, monkeypatch):
    path = workload(tmp_path, 15_000)
    monkeypatch.setattr(blame, "_HELD", 1 << 30)
    held = coldcache.leak(path, trials=8)
    monkeypatch.setattr(blame, "_HELD", 0)
    assert coldcache.leak(path, trials=8).findings == held.findings != ()


@pytest.mark.parametrize("name", ["misses", "address"])
def test_an_outline_is_that_of_the_whole_view(tmp_path, name):
    subject = coldcache.experiment(workload(tmp_path, 50_000))
    trial = coldcache.draw_trials(subject, 1)
    measured = coldcache.simulate(subject, trial, events=True)
    assert np.count_nonzero(measured.events[0]["kind"] <= 1) == measured.total("instructions")[0]
    whole = OBSERVERS[name].views(measured, subject)
    seen = outline(subject, OBSERVERS[name], trial)
    assert (seen.digest, seen.summary) == (whole.digest(0), OBSERVERS[name].summary(whole[0]))


def test_a_witness_replays_when_its_view_is_too_long_to_keep(tmp_path, monkeypatch):
    monkeypatch.setattr(event_logs, "MAX_EVENTS", 1000)
    result = coldcache.leak(
        workload(tmp_path, 300), observers="address", trials=4, verdicts_only=True
    )
    for run in result.observers["address"].witness:
        seen = cli(*shlex.split(run.command)[1:], "--json").json["observers"]["address"]
        assert (seen["digest"], seen["view"]) == (run.digest, None)


def test_no_array_grows_with_the_runs_when_only_some_are_long(tmp_path):
    source = """void block(const unsigned char* key, const char* in, char* out) {
        if (key[0] < 64)
            for (volatile int n = 0; n < 1000000; n++) {}
    }"""
    tracemalloc.start()
    try:
        result = coldcache.leak(c_workload(tmp_path, source), observers="misses", trials=8)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    longest = max(
        int(run.sees.split()[3].replace(",", "")) for run in result.observers["misses"].witness
    )
    assert [finding.line for finding in result.findings] == [2]
    assert longest > 8_000_000 and peak < 16 * longest  # one run's log would not fit
