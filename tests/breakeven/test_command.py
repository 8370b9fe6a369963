"""Does `breakeven` keep its contract, and treat two unlike workloads fairly?"""

import pytest
from helpers import assembly_workload, cli, names, refusal

import coldcache

AES = ("breakeven", "aes-compact", "aes-ttable", "--trials", 8, "--max-blocks", 8)


@pytest.fixture
def pair(tmp_path):
    """A takes 22 cycles on 3 lines, and B 10 cycles on 5. A line costs 40 to fill."""
    a = assembly_workload(tmp_path, ".rept 20; mov r0, r0; .endr", name="a.S")
    b = assembly_workload(tmp_path, ".rept 4; b 1f; .balign 32; 1:; .endr", name="b.S")
    return a, b


def test_an_answer_worked_by_hand(pair):
    a, b = pair
    document = cli("breakeven", a, b, "--max-blocks", 4, "--json").json
    costs = [
        (document[side]["fixed_cycles"], document[side]["per_block"]["cycles"]) for side in "ab"
    ]
    assert costs == [(3 * 40, 22), (5 * 40, 10)]
    assert (document["format"], document["break_even"], document["extrapolated"]) == (1, 7, True)
    assert [document["crossing"], *document["interval"]] == pytest.approx([80 / 12] * 3)
    assert document["curves"]["difference"] == [68, 56, 44, 32]

    backwards = cli("breakeven", b, a)
    assert names(backwards.out, "a never...last leads at 6")


def test_a_lead_that_each_switch_takes_back_is_not_a_break_even(pair):
    """Each period of 8 puts B 80 behind and then 96 ahead: at block 33 it last trails, by 4."""
    result = coldcache.breakeven(*pair, max_blocks=4, switch_every=8, os="linux")
    assert [crossing.blocks for crossing in result.crossings] == [7, 9, 14, 17, 21, 25, 27, 33, 34]
    assert result.break_even == 34
    assert "more than once" in result.recrossing()


def test_never_is_decided_over_a_whole_period(pair):
    """B gains 12 a block and loses 80 a switch, so it needs a period of 7."""
    answers = [coldcache.breakeven(*pair, max_blocks=2, switch_every=n, os="linux") for n in (6, 7)]
    assert [result.break_even for result in answers] == [None, 17 * 7 + 2]


@pytest.mark.slow
def test_one_seed_gives_one_result_at_any_jobs():
    options = (*AES, "--quantum", 9000, "--json")
    assert cli(*options, "--jobs", 1).out == cli(*options, "--jobs", 3).out
    assert cli(*options).json["curves"] != cli(*options, "--seed", 1).json["curves"]


def test_a_long_period_is_not_said_to_cause_no_switch():
    outcome = cli(*AES, "--switch-every", 1000, "--os", "linux")
    assert "causes no switch" not in outcome.err
    assert "Mini-cache misses a switch 8.0 8.0" in " ".join(outcome.out.split())


@pytest.mark.parametrize("option", ["--route", "--lock", "--preload"])
def test_a_symbol_that_one_workload_has_applies_to_that_one(option):
    document = cli(*AES, "--machine", "xscale", option, "enc_table", "--json").json
    chosen = [document["experiment"][side]["scenario"][option[2:]] for side in "ab"]
    assert chosen == [[], ["enc_table"]]
    assert f"{option} enc_table applies to aes-ttable only" in document["notes"][0]


def test_blocks_of_different_sizes_are_compared_on_equal_messages():
    result = coldcache.breakeven("aes-ttable4", "aes-ttable4-x2", max_blocks=8, trials=8)
    a, b = result.cycles([3, 4])
    for name, blocks, cycles in (("aes-ttable4", 3, a[0]), ("aes-ttable4-x2", 2, b[0])):
        subject = coldcache.experiment(name)
        trials = coldcache.draw_trials(subject, 8, blocks=blocks)
        assert coldcache.simulate(subject, trials).total().mean() == cycles
    assert b[0] == b[1]
    assert result.block_bytes == 16
    assert result.per_block()[1] == result.b.steady() / 2


def test_blocks_of_different_sizes_are_switched_after_equal_bytes():
    result = coldcache.breakeven("aes-ttable4", "aes-ttable4-x2", trials=2, switch_every=4)
    assert result.per_block("switches") == (1 / 4, 1 / 4)
    assert "inside a 32-byte block" in refusal(
        "breakeven", "aes-ttable4", "aes-ttable4-x2", "--switch-every", 3
    )


def test_one_workload_in_two_settings():
    unrouted = coldcache.experiment("aes-compact", no_route=True)
    result = coldcache.breakeven(unrouted, "aes-compact", trials=4)
    assert result.break_even == 1
    assert result.a.fixed_cycles - result.b.fixed_cycles == 8 * 40


@pytest.mark.parametrize("options", [AES, (*AES, "--switch-every", 1), (*AES[:-1], 1)])
def test_plot(tmp_path, options):
    outcome = cli(*options, "--plot", tmp_path / "curves.svg")
    assert outcome.out[:50].splitlines()[0] in (tmp_path / "curves.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--max-blocks", 0), "--max-blocks must"),
        (("--trials", 1), "at least 2"),
        (("--trials", 10**9), "over the limit"),
        (("--phase", "setup"), "measures no blocks"),
        (("--preload", "enc_tabel"), "Did you mean 'enc_table'?"),
        (("--plot", "curves.txt"), ".png, .svg or .pdf"),
    ],
)
def test_refusals(options, message):
    assert message in refusal(*AES[:3], *options)
