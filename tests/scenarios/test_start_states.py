"""Do the start states and phases mean what the manual says?"""

import numpy as np
import pytest
from helpers import c_workload

import coldcache

COUNTER = """
static unsigned calls;
void block(const char *key, const char *input, unsigned *output) { *output = ++calls; }
"""


def misses(counts):
    return counts.icache_misses, counts.dcache_misses, counts.minicache_misses


@pytest.mark.parametrize("workload", ["aes-compact", "aes-ttable"])
def test_a_warm_start_has_no_miss_and_a_cold_one_pays_a_fill_for_each(workload):
    free_stores = {"memory.transfer_cycles": 0}
    warm = coldcache.run(workload, blocks=3, start="warm", set=free_stores).total
    cold = coldcache.run(workload, blocks=3, start="cold", set=free_stores).total
    assert misses(warm) == (0, 0, 0)
    assert cold.cycles - warm.cycles == 40 * sum(misses(cold))


def test_only_a_flushed_start_empties_the_mini_cache():
    assert coldcache.run("aes-compact", start="cold").total.minicache_misses == 0
    assert coldcache.run("aes-compact", start="flushed").total.minicache_misses == 8
    locked = coldcache.run("aes-compact", start="flushed", machine="sa1110-locked")
    assert locked.total.minicache_misses == 0


@pytest.mark.parametrize("start", ["warm", "cold", "flushed", "polluted"])
def test_each_trial_starts_from_the_same_memory(tmp_path, start):
    subject = coldcache.experiment(c_workload(tmp_path, COUNTER), start=start)
    measured = coldcache.simulate(subject, coldcache.draw_trials(subject, 40, blocks=3), jobs=1)
    assert (measured.outputs[:, :, 0] == [1, 2, 3]).all()


@pytest.mark.parametrize("start", ["warm", "cold"])
@pytest.mark.parametrize("pages", [4, 64])
def test_pages_that_only_some_trials_write_are_restored_too(tmp_path, start, pages):
    source = f"""
    static unsigned calls[{pages}][256];
    void block(const char *key, const unsigned char *input, unsigned *output) {{
        *output = ++calls[*input % {pages}][0];
    }}
    """
    subject = coldcache.experiment(c_workload(tmp_path, source), start=start)
    measured = coldcache.simulate(subject, coldcache.draw_trials(subject, 400), jobs=1)
    assert (measured.outputs[:, 0, 0] == 1).all()


def test_a_phase_measures_only_its_calls():
    whole, setup, block = (coldcache.run("aes-ttable", phase=p) for p in ("all", "setup", "block"))
    assert whole.output == setup.output == block.output
    assert setup.total == whole.setup
    assert block.setup.cycles == setup.blocks.cycles == 0
    assert block.total.instructions == whole.blocks.instructions
    assert "schedule" in block.misses_by_symbol["dcache"]  # set up before the caches were emptied


def test_a_trial_depends_on_its_seed_alone():
    subject = coldcache.experiment(
        "aes-ttable",
        machine="arm920t",
        set={"dcache.size": "2k"},
        quantum=900,
        pollute_data="1k",
        pollute_pattern="random",
        pollute_writes=0.5,
    )
    trials = coldcache.draw_trials(subject, 60, blocks=3)
    together = coldcache.simulate(subject, trials, jobs=1)
    assert len(set(together.total())) > 30
    assert np.array_equal(coldcache.simulate(subject, trials, jobs=3).counts, together.counts)
    alone = coldcache.run(subject, blocks=3, seed=int(trials.seeds[41]))
    assert alone.total.cycles == together.total()[41]


@pytest.mark.parametrize("machine", ["sa1110", "xscale", "arm7tdmi"])
def test_the_events_add_up_to_the_counts(machine):
    subject = coldcache.experiment("aes-ttable", machine=machine, quantum=500, pollute_data="2k")
    trials = coldcache.draw_trials(subject, 20, blocks=2)
    watched = coldcache.simulate(subject, trials, events=True)
    log = watched.events[7]
    instructions = log[log["kind"] <= 1]
    assert len(instructions) == watched.total("instructions")[7]
    assert instructions["cycles"].sum() == watched.total()[7]
