"""Does the ladder of EnSilica's white paper keep its order on ARM?"""

import pytest
from helpers import refusal

from coldcache import reproduce


@pytest.fixture(scope="module")
def result():
    return reproduce("ensilica")


@pytest.mark.parametrize(
    "step", ["aes0 to aes1", "aes1 to aes2", "aes2 to aes2SM", "aes3 to aes3SM"]
)
def test_the_large_steps_are_gains(result, step):
    assert result.tables["Steps"][step, "Speed-up"].simulated > 1.1


def test_the_published_steps_are_the_ratios_of_the_published_cycles(result):
    ladder = result.tables["Ladder"]
    for cell in result.tables["Steps"].cells:
        old, new = (ladder[rung, "Cycles"].paper for rung in cell.row.split(" to "))
        assert cell.paper == pytest.approx(old / new, abs=0.01)


def test_nothing_is_calibration(result):
    assert not result.table()["calibration"].any()


def test_the_machine_option_moves_the_ladder_and_not_table_5(result):
    moved = reproduce("ensilica", machine="arm7tdmi")
    assert moved.tables["Table 5"] == result.tables["Table 5"]
    on_arm7 = result.tables["Table 5"]["ARM7TDMI", "Gladman (aes2)"].simulated
    assert moved.tables["Ladder"]["aes2", "Cycles"].simulated == on_arm7


def test_the_custom_instructions_take_their_latency_from_the_machine(result):
    slower = reproduce("ensilica", set={"core.aes_cycles": 2}).tables["Ladder"]
    usual = result.tables["Ladder"]
    issued = 10 * 4 + 9 * 4  # four substitutions a round, and four multiplies in all but the last
    assert slower["aes3SM", "Cycles"].simulated - usual["aes3SM", "Cycles"].simulated == issued
    assert slower["aes3", "Cycles"] == usual["aes3", "Cycles"]


@pytest.mark.parametrize("name", ["aes-esi2sm", "aes-esi3sm"])
def test_the_custom_instructions_are_refused_without_their_field(name):
    assert "core.aes_instructions" in refusal("run", name)
