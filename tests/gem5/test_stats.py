"""Does read_stats read stats.txt in all its forms, and never make a number up?"""

import gzip
import math

import pytest

from coldcache import InputError, read_stats

STATS = """
---------- Begin Simulation Statistics ----------
simTicks                                     19055000                       # Ticks simulated (Tick)
system.cpu.cpi                                    nan                       # Cycles | instructions
system.cpu.ipc                                    inf                       # ((Count/Cycle))
system.dcache.overallMisses::cpu.data              14                       # misses (Count)
system.dcache.overallMisses::total                 14                       # misses (Count)
system.membus.snoopFanout::mean              0.250000                       # Request fanout (Count)
system.membus.snoopFanout::0-3                     30     75.00%     75.00% # Request fanout (Count)
system.cpu.issued                        |           3     75.00%     75.00% |   1  25.00% 100.00%

---------- End Simulation Statistics   ----------

---------- Begin Simulation Statistics : cold start ----------
simTicks 5000
system.cpu.cpi -nan
system.cpu.ipc -inf
system.minicache.overallMisses::total 8

---------- End Simulation Statistics   ----------
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "stats.txt").write_text(STATS)
    return tmp_path / "stats.txt"


def test_each_dump_is_a_labelled_row(path):
    stats = read_stats(path)
    assert stats.index.tolist() == [(0, ""), (1, "cold start")]
    assert stats["simTicks"].tolist() == [19055000, 5000]


def test_vectors_and_distributions_have_a_column_for_each_element(path):
    first = read_stats(path).iloc[0]
    assert first["system.dcache.overallMisses::cpu.data"] == 14
    assert first["system.membus.snoopFanout::mean"] == 0.25
    assert first["system.membus.snoopFanout::0-3"] == 30
    assert (first["system.cpu.issued::0"], first["system.cpu.issued::1"]) == (3, 1)


def test_a_zero_that_is_left_out_differs_from_nan(path):
    stats = read_stats(path)
    assert stats["system.dcache.overallMisses::total"].tolist() == [14, 0]
    assert stats["system.minicache.overallMisses::total"].tolist() == [0, 8]
    assert stats["system.cpu.cpi"].isna().all()
    assert stats["system.cpu.ipc"].tolist() == [math.inf, -math.inf]


def test_a_misspelt_statistic_is_an_error(path):
    assert read_stats(path, "simTicks").columns.tolist() == ["simTicks"]
    with pytest.raises(InputError, match="Did you mean 'simTicks'"):
        read_stats(path, ["simTick"])
    with pytest.raises(KeyError):
        read_stats(path)["simTick"]


def test_a_last_dump_that_is_cut_off_anywhere_is_left_out(path):
    start = STATS.index("Begin Simulation Statistics : cold")
    for end in range(start, STATS.rindex(" -----"), 7):
        path.write_text(STATS[:end])
        with pytest.warns(UserWarning, match="cut off"):
            assert read_stats(path)["simTicks"].tolist() == [19055000]


@pytest.mark.parametrize(
    "saved",
    [
        gzip.compress(STATS.encode()),
        gzip.compress(STATS.encode())[:-4],
        STATS.replace("\n", "\r\n").lstrip().encode("utf-8-sig"),
        STATS.replace("  ", "\t").encode("utf-16"),
    ],
    ids=["gzip", "gzip never closed", "Windows", "UTF-16 with tabs"],
)
def test_a_file_saved_another_way_reads_the_same(path, saved):
    clean = read_stats(path)
    path.write_bytes(saved)
    assert read_stats(path).equals(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no complete dump"),
        ("[system]\ntype=System\n", "no complete dump"),
        (STATS.replace("19055000", "many"), "line 3: expected a name"),
        (STATS.replace("End", "Begin", 1), "line 12: a dump begins"),
    ],
)
def test_what_is_not_statistics_is_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_stats(path)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        read_stats(tmp_path / "stats.txt")
