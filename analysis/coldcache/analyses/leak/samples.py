"""Raw observations, for plots and for other tools. They are run again, since none are kept."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.document import FORMAT
from coldcache.analyses.leak.bench import Bench, Stream
from coldcache.analyses.leak.noisy import watch_classes
from coldcache.analyses.leak.pairs import join, random_pairs
from coldcache.analyses.observers import OBSERVERS, watch
from coldcache.analyses.observers.base import Log, SequenceObserver, Views
from coldcache.engines.measurements import EventKind
from coldcache.engines.simulate import simulate
from coldcache.errors import InputError
from coldcache.support.units import format_size

MAX_SAVED_BYTES = 1 << 30


def observations(bench: Bench, names: Sequence[str], trials: int) -> dict[str, NDArray[Any]]:
    observers = [OBSERVERS[name] for name in names]
    events = any(observer.needs_events for observer in observers)
    pairs, outputs, seen = [], [], []
    for span in bench.batches("observations", trials, runs=2, events=events):
        pairs.append(random_pairs(bench, span))
        views, measured = watch(bench.experiment, observers, pairs[-1], bench.jobs)
        outputs.append(measured.outputs)
        seen.append(views)
        parts = [
            pairs[-1].keys,
            pairs[-1].inputs,
            measured.outputs,
            *(v.values for v in views.values()),
        ]
        if (fitting := MAX_SAVED_BYTES * len(span) // sum(part.nbytes for part in parts)) < trials:
            raise InputError(
                f"The observations of {trials:,} trials are over the limit of "
                f"{format_size(MAX_SAVED_BYTES)}. About {fitting:,} --trials would fit."
            )
    runs = join(pairs)
    arrays = {"format": np.array(FORMAT), "keys": runs.keys, "inputs": runs.inputs}
    arrays |= {"outputs": np.concatenate(outputs), "seeds": runs.seeds}
    for observer in observers:
        name, whole = observer.name, Views.join([views[observer.name] for views in seen])
        if isinstance(observer, SequenceObserver):
            arrays |= {name: whole.values, f"{name}_offsets": whole.offsets}
        else:
            arrays[name] = whole.rows()
        if bench.noise_of(observer):
            arrays[f"noisy_{name}"] = bench.blurred(observer, whole, bench.rng(Stream.PAIRS))
    return arrays


def timings(bench: Bench, count: int) -> NDArray[np.float64]:
    """Two rows of cycles, for one public input: under a fixed secret, and under random ones."""
    time, rng = OBSERVERS["time"], bench.rng(Stream.FIXED_CLASS)
    batches = watch_classes(bench, [time], 1, count)
    return np.hstack([bench.blurred(time, seen[time.name], rng).reshape(2, -1) for seen in batches])


def data_accesses(bench: Bench) -> tuple[Log, NDArray[np.int64]]:
    """One run's loads and stores, and the cycle at which the instruction of each began."""
    trial = bench.draw_pinned(Stream.PAIRS, range(1))
    events = simulate(bench.experiment, trial, events=True, jobs=1).events
    assert events is not None
    log = events[0]
    starts_instruction = log["kind"] <= EventKind.SKIP.value
    spent = np.cumsum(log["cycles"][starts_instruction], dtype=np.int64)
    began = np.concatenate([[0], spent])[np.cumsum(starts_instruction) - 1]
    is_data = np.isin(log["kind"], (EventKind.LOAD, EventKind.STORE))
    return log[is_data], began[is_data]
