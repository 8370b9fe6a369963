"""Does `reproduce` report faithfully, and refuse what it cannot honour?"""

import pytest
from helpers import cli, refusal

from coldcache import InputError, reproduce
from coldcache.papers.result import Cell, Table


def test_errors_are_relative_to_the_paper_and_do_not_cancel():
    cells = [Cell("a", "x", 200, 180, False), Cell("b", "x", 100, 130, False)]
    table = Table("T", "", (*cells, Cell("c", "x", 3, None, False)))
    assert table["a", "x"].error == pytest.approx(-0.1)
    assert table.mean_error == pytest.approx(0.2)


def test_text_and_json_give_the_same_figures_at_any_jobs():
    document = cli("reproduce", "--json", "--jobs", 1).json
    assert (document["format"], document["paper"]) == (1, "atasu")
    text = cli("reproduce", "--jobs", 2).out
    for number in range(3, 9):
        section = text.split(f"Table {number}: ")[1].split("\n\n")[0]
        for cell in document["tables"][f"Table {number}"]["cells"]:
            (line,) = [row for row in section.splitlines() if row.startswith(cell["row"] + " ")]
            figures = f"{cell['paper']:,} {cell['simulated']:,.0f} {cell['error']:+.1%}"
            assert figures in " ".join(line.split())
            assert ("*" in line) == cell["calibration"]


def test_a_break_even_beyond_the_longest_message_is_not_invented():
    outcome = cli("reproduce", "--json", "--set", "memory.line_fill_cycles=2000")
    encrypt = outcome.json["tables"]["Break-even"]["cells"][0]
    assert (encrypt["simulated"], encrypt["error"]) == (None, None)
    assert "does not overtake" in outcome.err


def test_a_machine_without_a_minicache_says_so():
    outcome = cli("reproduce", "--machine", "arm920t")
    assert outcome.code == 0
    assert "arm920t has no mini-cache" in outcome.err


def test_an_unknown_paper_gets_a_suggestion():
    assert "Did you mean 'atasu'?" in refusal("reproduce", "--paper", "atsau")


def test_what_the_paper_fixes_is_refused():
    with pytest.raises(InputError, match="fixes --key-bits"):
        reproduce(key_bits=256)
    with pytest.raises(InputError, match="Did you mean 'machine'"):
        reproduce(machin="xscale")
