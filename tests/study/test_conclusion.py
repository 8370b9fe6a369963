"""Is each sentence of the conclusion true of results that the default study never gives?"""

from types import SimpleNamespace

import pytest

import coldcache
from coldcache.analyses.harden.result import Countermeasure
from coldcache.analyses.study import conclusion
from coldcache.analyses.study.pollution import Cell, PollutionMap

VERDICTS = {"L": "leak", "-": "none-seen", "?": "inconclusive"}


def verdicts(letters):
    return dict(
        zip(("time", "misses", "state", "address"), map(VERDICTS.get, letters), strict=True)
    )


def row(name, cycles, plain, switched=None):
    return Countermeasure(
        name, (), (), cycles, 0, verdicts(plain), verdicts(switched or plain), 100, ()
    )


def test_speed_reports_never_and_every_crossing():
    def race(**options):
        return coldcache.breakeven("aes-compact", "aes-ttable", trials=4, **options)

    races = {"cold": race(switch_every=5), "warm": race(switch_every=1)}
    cold, warm = conclusion.speed(races)
    assert f"from {races['cold'].break_even} blocks" in cold and "cross more than once" in cold
    assert warm == "Warm: aes-ttable is never faster than aes-compact."


@pytest.mark.parametrize(
    ("winners", "sentence"),  # no data at intervals 1 and 8, and then 1 KiB
    [
        ("bbbb", "B wins long messages in all 4 settings"),
        ("aaaa", "A wins long messages in all 4 settings"),
        ("----", "neither wins long messages in any of 4 settings"),
        ("bb-b", "B wins long messages in 3 of 4 settings; 1 is too close to call"),
        ("abba", "A wins long messages in 2 of 4 settings, and B in 2"),
        (
            "aaba",
            "A wins long messages in 3 of 4 settings, and B in 1, each with 1 KiB or more of "
            "foreign data and at most 1 block between switches",
        ),
    ],
)
def test_switches(winners, sentence):
    places = [(size, interval) for size in (0, 1024) for interval in (1, 8)]
    cells = [
        Cell(*place, winner.strip("-") or None, 1, 1, None)
        for place, winner in zip(places, winners, strict=True)
    ]
    pollution = PollutionMap(0, (0, 1024), (1, 8), tuple(cells), ())
    assert conclusion.switches(pollution, "AB") == f"With switches: {sentence}."


@pytest.mark.parametrize(
    ("cold", "warm", "sentence"),
    [
        ("----", "----", "shows no leak to the time, misses, state or address observer."),
        ("LLLL", "--LL", "leaks to the time, misses, state and address observers."),
        (
            "???L",
            "L??L",
            "leaks to the address observer, and has had too few trials to judge by the time, "
            "misses and state observers. From a warm start it leaks to the time observer.",
        ),
    ],
)
def test_leakage(cold, warm, sentence):
    by_start = {"cold": verdicts(cold), "warm": verdicts(warm)}
    assert (
        conclusion.leakage("W", by_start, row("", 1, cold), 0.0)
        == f"From a cold start, W {sentence}"
    )


def test_leakage_adds_what_a_switch_hides_or_causes():
    sentences = conclusion.leakage("W", {"cold": verdicts("L--L")}, row("", 1, "L-LL", "LL-L"), 48)
    assert sentences.endswith(
        "With no switch it leaks to the state observer. With a switch in mid-block it leaks to "
        "the misses observer. Its addresses give away at least 48 key bits."
    )


@pytest.mark.parametrize(
    ("rows", "sentence"),
    [
        (
            [row("", 100, "----")],
            "none is needed for what was tested, even at a switch in mid-block.",
        ),
        ([row("", 100, "----", "L---")], "none that coldcache knows applies."),
        ([row("", 100, "---L"), row("x", 90, "---L")], "none of those tried exposes less."),
        (
            [row("", 100, "LLLL"), row("x", 90, "???L")],
            "there were too few trials to rank countermeasures.",
        ),
        (
            [row("", 100, "LLLL"), row("useless", 50, "LLLL"), row("x", 80, "----")],
            "the cheapest that exposes less is x (-20% cycles for one block), which shows no leak.",
        ),
        (
            [row("", 100, "LL--"), row("y", 300, "----"), row("x", 110, "----", "-L--")],
            "the cheapest that exposes less is x (+10% cycles for one block), which still leaks to "
            "the misses observer at a switch in mid-block. "
            "The safest is y (+200% cycles for one block), which shows no leak.",
        ),
    ],
)
def test_countermeasures(rows, sentence):
    assert conclusion.countermeasures("W", SimpleNamespace(rows=rows)) == f"For W, {sentence}"
