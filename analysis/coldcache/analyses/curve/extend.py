"""From a few runs to the cost of any message. docs/breakeven.md describes the method."""

from dataclasses import replace

import numpy as np

from coldcache.analyses.curve.confidence import is_clear_of_zero
from coldcache.analyses.curve.runs import FIELDS, NEVER, Run, Runner, starts_warm
from coldcache.analyses.curve.series import Floats, Series
from coldcache.experiments.experiment import Experiment, experiment

_CYCLES, _SWITCHES = FIELDS.index("cycles"), FIELDS.index("switches")
_SPACING = 8  # past --max-blocks, lengths with a warm-up of their own are an eighth apart
_WARM_UP = 8  # blocks
_CERTAIN = 0.9999  # a confidence; a false alarm here costs much time


def any_length(runner: Runner, subject: Experiment) -> tuple[Series, Run]:
    """Totals with the rows of a `Run`, and the longest run of the experiment just as it is."""
    series, run = _with_timer(runner, subject)
    if starts_warm(subject):
        series = series.with_head(_with_own_warm_ups(runner, subject, run))
    return series, run


def _with_timer(runner: Runner, subject: Experiment) -> tuple[Series, Run]:
    """A quantum that outlasts the warm-up is priced from a shorter one that does so too."""
    quantum = subject.scenario.quantum
    if quantum is None or 2 * quantum <= runner.first_run(subject).mean("cycles")[-1]:
        return _with_switches(runner, subject)
    quiet, quiet_run = _with_switches(runner, experiment(subject, quantum=NEVER))
    short_quantum = int(quiet_run.mean("cycles")[quiet_run.blocks // 2])
    if quantum <= short_quantum:
        return _with_switches(runner, subject)

    busy = runner.steady_run(experiment(subject, quantum=short_quantum), 2 * quiet_run.blocks)
    window = [busy.blocks // 2, busy.blocks]
    extra = np.diff(busy.totals[:, window] - quiet.at(window))
    per_switch = extra / extra[_SWITCHES]

    run = runner.run(subject, quiet_run.blocks)
    quiet = quiet.repeating_from(run.blocks)
    gained = quiet.totals - quiet.at(run.blocks)
    switches = gained[_CYCLES] / (quantum - per_switch[_CYCLES])  # refills use up the quantum too
    totals = run.totals[:, -1:] + gained + per_switch * switches
    return replace(quiet, totals=totals).with_head(run.totals), run


def _with_switches(runner: Runner, subject: Experiment) -> tuple[Series, Run]:
    """A period that outlasts the warm-up is a shorter one, with steady blocks put in."""
    run = runner.steady_run(subject)
    period, short_period = subject.scenario.switch_every, run.blocks
    if period is None or period < short_period:
        return run.repeating(), run

    busy = runner.steady_run(experiment(subject, switch_every=short_period), 2 * short_period)
    periods, left_out = busy.blocks // short_period, period - short_period
    earlier, place = np.divmod(np.arange(periods * (short_period + 1)), short_period + 1)
    # Each period runs from its switch to the last simulated block. One more length closes the last.
    earlier, place = np.append(earlier, periods), np.append(place, 0)
    totals = busy.totals[:, earlier * short_period + place]
    totals = totals + run.repeating().slope[:, None] * (earlier * left_out)
    lengths, distinct = np.unique(earlier * period + place, return_index=True)
    return Series(lengths, totals[:, distinct], periods // 2 * period), run


def _with_own_warm_ups(runner: Runner, subject: Experiment, longest: Run) -> Floats:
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
