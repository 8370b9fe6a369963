"""Whether a clean `time` verdict rests on the order of line fills costing nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import get_args

from coldcache.analyses.leak.exact import LEAK, NONE_SEEN, exact_test
from coldcache.analyses.leak.sampler import Sampler
from coldcache.experiments.experiment import experiment
from coldcache.machine.model import Fill
from coldcache.observers import OBSERVERS


def time_under_overlap(
    sampler: Sampler, verdicts: Mapping[str, str], trials: int
) -> dict[str, str] | None:
    """The verdict under each other overlapping `memory.fill`, where misses differ and time not."""
    if (verdicts.get("time"), verdicts.get("misses")) != (NONE_SEEN, LEAK):
        return None
    subject, found = sampler.experiment, {}
    if not subject.machine.core.has_scoreboard:  # its flash gives a whole line at once
        return None
    for fill in get_args(Fill):
        if fill not in ("blocking", subject.machine.memory.fill):
            other = replace(sampler, experiment=experiment(subject, set={"memory.fill": fill}))
            found[fill] = exact_test(other, [OBSERVERS["time"]], trials)["time"].verdict
    return found


def overlap_caveat(verdicts: Mapping[str, str] | None) -> str | None:
    if not verdicts:
        return None
    if leaking := [fill for fill, verdict in verdicts.items() if verdict == LEAK]:
        return (
            "The time verdict does not survive fills that overlap with execution, as real ones do: "
            f"time leaks with --set memory.fill={' or '.join(leaking)}."
        )
    return f"The time verdict survives fills that overlap: {' and '.join(verdicts)}."
