"""Does the closed form, counted in a warm run, give what a cold simulation gives?"""

import pytest
from helpers import c_workload

import coldcache

CACHES = ("icache", "dcache", "minicache")
BLOCKING = {"set": {"memory.fill": "blocking"}}


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("aes-compact", {}),
        ("aes-compact", {"op": "decrypt", "start": "flushed"}),
        ("aes-ttable", {"no_route": True, "set": {"line_bytes": 16}}),
        ("aes-ttable", {"machine": "xscale", "lock": "enc_table", "phase": "block", **BLOCKING}),
        ("aes-ttable", {"preload": "enc_table", "set": {"dcache.write_allocate": True}}),
        ("aes-ttable4", {"op": "decrypt", "machine": "arm920t"}),
        ("aes-ttable4", {"machine": "arm7tdmi"}),
    ],
)
def test_misses_and_cycles(workload, options):
    subject = coldcache.experiment(workload, **options)
    predicted = coldcache.predict(subject)
    for blocks in (1, 3):
        cold = coldcache.simulate(subject, coldcache.draw_trials(subject, 200, blocks=blocks))
        misses = sum(cold.total(f"{cache}_misses").mean() for cache in CACHES)
        assert predicted.misses(blocks)[0] == pytest.approx(misses, rel=0.01)
        # Stores that miss wait for the write buffer, which the closed form leaves out.
        stalls = cold.total("write_stall_cycles").mean() if subject.machine.caches else 0
        assert predicted.cycles(blocks)[0] == pytest.approx(cold.total().mean() - stalls, rel=0.015)


def test_it_says_where_it_does_not_hold():
    overlapped = coldcache.predict("aes-ttable", machine="xscale")
    assert any("overlap" in note for note in overlapped.notes)
    assert overlapped.cycles(1)[0] > coldcache.run(overlapped.experiment).total.cycles
    with pytest.raises(coldcache.InputError, match=r"l2\.size, dcache\.prefetch"):
        coldcache.predict("aes-ttable", set=["l2.size=4k", "l2.ways=2", "dcache.prefetch=stride"])


def test_a_misaligned_table_has_nine_lines_and_two_are_half_as_likely(tmp_path):
    source = """
    __asm__(".data; .balign 32; .skip 16; table: .fill 256; .size table, 256; .text");
    extern unsigned char table[256];
    void block(const char *key, const unsigned char *in, char *out) { out[0] = table[in[0]]; }
    """
    (table,) = coldcache.predict(c_workload(tmp_path, source)).tables
    assert (table.name, table.block_lookups) == ("table", 1)
    assert table.shares == (1 / 16, *[1 / 8] * 7, 1 / 16)


def test_the_predicted_crossing_stands_beside_the_simulated_one():
    document = coldcache.breakeven("aes-compact", "aes-ttable", max_blocks=8).to_dict()
    assert document["predicted"]["break_even"] == document["break_even"]
    assert document["predicted"]["crossing"] == pytest.approx(document["crossing"], rel=0.01)


def test_it_is_withheld_where_it_does_not_hold():
    with pytest.raises(coldcache.InputError, match="no context switch"):
        coldcache.predict("aes-ttable", switch_every=2)
    result = coldcache.breakeven("aes-compact", "aes-ttable", trials=4, set={"dcache.size": "1k"})
    assert result.to_dict()["predicted"] is None
    assert "fit the dcache" in result.notes[-1]
