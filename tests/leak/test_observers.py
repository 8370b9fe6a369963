"""Does each observer see what theory, or a count on paper, says that it should?"""

import numpy as np
import pytest
from helpers import assembly_workload
from hypothesis import given
from hypothesis import strategies as st

import coldcache
from coldcache.observers import OBSERVERS, observe
from coldcache.observers.base import Views
from coldcache.observers.digests import Digests


@pytest.mark.parametrize(("symbol", "lines", "lookups"), [("enc_table", 32, 144), ("sbox", 8, 16)])
def test_the_share_of_untouched_lines(symbol, lines, lookups):
    subject = coldcache.experiment("aes-ttable", phase="block")
    trials = coldcache.draw_trials(subject, 3000)
    start = coldcache.simulate(subject, trials[:1]).guest.resolve(symbol).address
    seen = observe(subject, "address", trials).views.rows()
    untouched = np.mean([(seen != start + 32 * line).all(axis=1) for line in range(lines)])
    expected = (1 - 1 / lines) ** lookups  # 0.0103 and 0.118
    assert untouched == pytest.approx(expected, abs=4 * np.sqrt(expected / (3000 * lines)))


def test_a_run_worked_on_paper(tmp_path):
    # Four instructions in one line: two loads from the input's line, a multiply and the return.
    path = assembly_workload(tmp_path, "ldr r3, [r1]; ldr r2, [r1, #4]; mul r0, r1, r3")
    subject = coldcache.experiment(path)
    trial = coldcache.draw_trials(subject, 1)
    measured = coldcache.simulate(subject, trial)
    code, data = (measured.guest.resolve(name).address for name in ("block", "input"))
    seen = {name: observe(subject, name, trial).views[0].tolist() for name in OBSERVERS}
    assert seen["address"] == [code, data, code, data, code, code]
    assert seen["misses"] == [1, 1, 0, 0, 0, 0]
    assert seen["time"] == measured.total().tolist()
    assert np.flatnonzero(seen["state"]).tolist() == [code // 32 % 16, 16 + data // 32 % 8]
    assert sum(seen["state"]) == 2


_VIEW = st.lists(st.integers(0, 1), max_size=3)


@given(st.lists(st.tuples(_VIEW, _VIEW), min_size=1, max_size=6))
def test_pairs_look_different_just_when_their_views_are_unequal(pairs):
    views = Views.join([Views.of_rows(np.array([view], int)) for pair in pairs for view in pair])
    digests = Digests(len(views))
    digests.add(0, views)
    assert digests.pairs_differ().tolist() == [first != second for first, second in pairs]
    assert digests.totals().tolist() == [sum(view) for pair in pairs for view in pair]


@pytest.mark.parametrize("options", [{}, {"machine": "arm920t", "op": "decrypt"}])
def test_the_times_share_of_a_whole_log_is_the_runs_cycles(options):
    subject = coldcache.experiment("aes-ttable", **options)
    measured = coldcache.simulate(subject, coldcache.draw_trials(subject, 1), events=True)
    share = OBSERVERS["time"].share(measured.events[0], subject.machine)
    assert share.tolist() == measured.total().tolist()
