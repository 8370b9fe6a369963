"""Writing a run's accesses as a Dinero din trace."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from coldcache.engines.measurements import EventKind, Events, Measurements, committed
from coldcache.engines.simulate import stream_events
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.trials import Trials
from coldcache.support.files import PathLike, atomic_path

_LABELS = {EventKind.LOAD: 0, EventKind.STORE: 1, EventKind.EXECUTE: 2, EventKind.SKIP: 2}
_SPECULATION = (
    "The trace leaves out what gem5 fetched and loaded on paths that it abandoned, so a replay may "
    "count fewer misses. --cpu timing does not speculate."
)


def write_din(path: PathLike, experiment: Experiment, trial: Trials) -> list[str]:
    """Returns a warning if a replay of the file would not give this run's misses."""
    opener: Any = gzip.open if Path(path).suffix.lower() == ".gz" else open
    speculated = []
    with atomic_path(path) as scratch, opener(scratch, "wt") as file:

        def write(_: int, events: Events) -> None:
            log = committed(events.log)
            speculated.append(len(log) < len(events.log))
            log = log[np.isin(log["kind"], list(_LABELS))]
            pairs = zip(log["kind"].tolist(), log["address"].tolist(), strict=True)
            file.write("".join(f"{_LABELS[kind]} {at:x}\n" for kind, at in pairs))

        measured = stream_events(experiment, trial, write, jobs=1)
    return _warnings(experiment, measured) + [_SPECULATION] * any(speculated)


def _warnings(experiment: Experiment, measured: Measurements) -> list[str]:
    scenario, placement = experiment.scenario, measured.guest.placement
    features = {
        f"the {scenario.start} start": scenario.start != "flushed",
        "routing to the mini-cache": placement.routed,
        "locked lines": placement.locked,
        "context switches": scenario.has_switches,
    }
    if experiment.machine.flash.size:
        return ["A din trace does not say which addresses are flash, so `trace` cannot replay it."]
    if measured.guest.image.has_thumb:
        features["the second line of a Thumb instruction that spans two"] = True
    lost = [name for name, is_used in features.items() if is_used]
    if not lost:
        return []
    return [
        f"A din trace cannot carry {' or '.join(lost)}, so a replay may count other misses. "
        "With --no-route --start flushed, and no locks or switches, it counts the same."
    ]
