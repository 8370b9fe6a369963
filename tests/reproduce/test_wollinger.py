"""Do the dataflow bounds rank the five finalists as Wollinger et al. do?"""

import pytest

from coldcache import dataflow, reproduce


@pytest.fixture(scope="module")
def result():
    return reproduce("wollinger")


@pytest.mark.parametrize(
    "claim",
    [
        "Serpent has the longest critical path",
        "Serpent is slowest in both modes",
        "Rijndael gains least from a second block",
    ],
)
def test_the_ends_of_the_ranking_hold(result, claim):
    assert result.claims[claim]


def test_the_paths_keep_their_order_but_for_rc6(result):
    # ARM gives RC6 a 32-bit multiply and rotations, which the C6201 lacks.
    cells = [c for c in result.tables["Critical path"].cells if not c.row.startswith("RC6")]
    assert sorted(cells, key=lambda c: c.simulated) == sorted(cells, key=lambda c: c.paper)


def test_the_figures_are_those_of_dataflow(result):
    one, two = dataflow("mars"), dataflow("mars-x2")
    assert result.tables["Critical path"]["MARS encrypt", "Cycles"].simulated == one.critical_path
    assert result.tables["Table 1"]["MARS encrypt", "Multi-block"].simulated == two.scheduled / 2


def test_the_published_gains_are_the_ratios_of_table_1(result):
    table = result.tables["Table 1"]
    for cell in result.tables["Gain"].cells:
        row = f"{cell.row} {cell.column.lower()}"
        ratio = table[row, "Single-block"].paper / table[row, "Multi-block"].paper
        assert cell.paper == pytest.approx(ratio, abs=0.005)
