"""From a few runs to the cost of any message. docs/breakeven.md describes the method."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from coldcache.analyses.curve.confidence import is_clear_of_zero
from coldcache.analyses.curve.runs import FEWEST_PERIODS, FIELDS, NEVER, Runner, Totals, starts_warm
from coldcache.analyses.curve.series import Floats, Series
from coldcache.experiments.experiment import Experiment, experiment

_CYCLES, _SWITCHES = FIELDS.index("cycles"), FIELDS.index("switches")
_SPACING = 8  # past --max-blocks, lengths with a warm-up of their own are an eighth apart
_WARM_UP = 8  # blocks
_CERTAIN = 0.9999  # a confidence; a false alarm here costs much time
_RATE_TOLERANCE = 0.001
_CHEAP_BLOCKS, _CHEAP_INSTRUCTIONS = 8192, 1e8
_UNKNOWN_TICKS = 0.5  # fitted: see docs/breakeven.md


class Extension(NamedTuple):
    series: Series  # with the rows of a `Totals`
    run: Totals  # the longest of the experiment just as it is
    rate_error: float = 0.0  # the most cycles that each block past that run may be off by


def any_length(runner: Runner, subject: Experiment) -> Extension:
    found = _with_timer(runner, subject)
    if starts_warm(subject):
        head = _with_own_warm_ups(runner, subject, found.run)
        return found._replace(series=found.series.with_head(head))
    return found


def _with_timer(runner: Runner, subject: Experiment) -> Extension:
    """What a tick costs depends on where in a block it falls, and that decides where the next does.

    So ticks settle on some places and shun others, slowly if the quantum is near a whole number of
    blocks. Only a long run shows the rate, and it is known to within a tick or so in that run.
    """
    quantum = subject.scenario.quantum
    if quantum is None:
        return _with_switches(runner, subject)
    quiet = _with_switches(runner, experiment(subject, quantum=NEVER))
    short_quantum = int(quiet.run.mean("cycles")[quiet.run.blocks // 2])
    if quantum <= short_quantum:
        found = _with_switches(runner, subject)
    else:
        found = _with_rare_ticks(runner, subject, quiet, short_quantum)
    rate = found.series.slope[_CYCLES]
    share = _timer_cost(found, quiet, subject) / rate
    # Few trials leave a noisy rate, but are cheap to run further.
    wanted = min(_CHEAP_BLOCKS, runner.blocks_for(subject, found.run, _CHEAP_INSTRUCTIONS))
    if share > _RATE_TOLERANCE:
        wanted = max(wanted, int(2 * _UNKNOWN_TICKS * share / _RATE_TOLERANCE * quantum / rate))
    blocks = runner.longest_affordable(subject, found.run, wanted)
    if blocks * rate >= FEWEST_PERIODS * quantum:
        found = _with_switches(runner, subject, blocks)
    return found._replace(rate_error=_rate_error(found, quiet, subject))


def _timer_cost(found: Extension, quiet: Extension, subject: Experiment) -> float:
    """Cycles a block, and at least a fill a tick: one at a place not yet met may cost that."""
    rate = found.series.slope[_CYCLES]
    least = subject.machine.memory.line_fill_cycles * rate / (subject.scenario.quantum or NEVER)
    return float(max(abs(rate - quiet.series.slope[_CYCLES]), least))


def _rate_error(found: Extension, quiet: Extension, subject: Experiment) -> float:
    """A share of what the timer costs, by the ticks that were seen, and the drift that was left."""
    rate, blocks = found.series.slope[_CYCLES], found.run.blocks
    cost = _timer_cost(found, quiet, subject)
    ticks = blocks / 2 * rate / (subject.scenario.quantum or NEVER)
    if 2 * ticks < FEWEST_PERIODS:
        return cost
    window = [blocks // 4, blocks // 2, blocks]
    extra = found.run.mean("cycles")[window] - quiet.series.at(window)[_CYCLES]
    earlier, later = np.diff(extra) / np.diff(window)
    return float(cost * min(1, _UNKNOWN_TICKS / ticks) + abs(later - earlier))


def _with_rare_ticks(
    runner: Runner, subject: Experiment, untimed: Extension, short_quantum: int
) -> Extension:
    """A quantum that outlasts the warm-up is priced from a shorter one that does so too."""
    quiet, quiet_run, _ = untimed
    quantum = subject.scenario.quantum or NEVER
    busy = runner.steady_run(experiment(subject, quantum=short_quantum), 2 * quiet_run.blocks)
    window = [busy.blocks // 2, busy.blocks]
    extra = np.diff(busy.totals[:, window] - quiet.at(window))
    per_switch = extra / extra[_SWITCHES]

    run = runner.run(subject, quiet_run.blocks)
    quiet = quiet.repeating_from(run.blocks)
    gained = quiet.totals - quiet.at(run.blocks)
    switches = gained[_CYCLES] / (quantum - per_switch[_CYCLES])  # refills use up the quantum too
    totals = run.totals[:, -1:] + gained + per_switch * switches
    return Extension(replace(quiet, totals=totals).with_head(run.totals), run)


def _with_switches(runner: Runner, subject: Experiment, at_least: int = 0) -> Extension:
    """A period that outlasts the warm-up is a shorter one, with steady blocks put in."""
    run = runner.steady_run(subject, at_least)
    period, short_period = subject.scenario.switch_every, run.blocks
    if period is None or period < short_period:
        return Extension(run.repeating(), run)

    busy = runner.steady_run(experiment(subject, switch_every=short_period), 2 * short_period)
    periods, left_out = busy.blocks // short_period, period - short_period
    earlier, place = np.divmod(np.arange(periods * (short_period + 1)), short_period + 1)
    # Each period runs from its switch to the last simulated block. One more length closes the last.
    earlier, place = np.append(earlier, periods), np.append(place, 0)
    totals = busy.totals[:, earlier * short_period + place]
    totals = totals + run.repeating().slope[:, None] * (earlier * left_out)
    lengths, distinct = np.unique(earlier * period + place, return_index=True)
    return Extension(Series(lengths, totals[:, distinct], periods // 2 * period), run)


def _with_own_warm_ups(runner: Runner, subject: Experiment, longest: Totals) -> Floats:
    """A message is its own warm-up, so a short one need not cost what a long one's start does.

    Wherever the two differ, a length between them is simulated too. If they still differ after
    the first few blocks, an agreement may be chance, so every length is.
    """
    totals = longest.totals.copy()
    shortest = runner.run(subject, 1)
    totals[:, :2] = shortest.totals
    spans, spent, is_erratic = [(shortest, longest)], 0, False
    while spans:
        short, long = spans.pop()
        totals[:, short.blocks + 1 : long.blocks + 1] = long.totals[:, short.blocks + 1 :]
        closest = 1 if short.blocks < runner.max_blocks else max(1, short.blocks // _SPACING)
        difference = short.trial_cycles[:, -1] - long.trial_cycles[:, short.blocks]
        is_erratic |= short.blocks >= _WARM_UP and is_clear_of_zero(difference, _CERTAIN)
        if long.blocks - short.blocks <= closest or not (
            is_erratic or is_clear_of_zero(difference)
        ):
            continue
        blocks = (short.blocks + long.blocks) // 2
        spent += blocks
        if runner.can_afford(subject, longest, spent):
            middle = runner.run(subject, blocks)
            spans += [(middle, long), (short, middle)]
        else:
            runner.is_steady = False
    return totals
