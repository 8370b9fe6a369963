"""How much one run tells an observer of the secret, given the public input."""

import numpy as np

from coldcache.analyses.leak.bench import Bench, Stream
from coldcache.analyses.observers.base import Observer
from coldcache.analyses.statistics.information import Information, mutual_information
from coldcache.experiments.trials import Trials

_SECRETS = 64
_FEWEST_REPEATS, _MOST_REPEATS = 8, 64
_BINS = 16


def information(bench: Bench, observer: Observer, public: Trials, trials: int) -> Information:
    """Random secrets, each run several times with fresh chances, on the first trial of `public`."""
    repeats = min(max(trials // _SECRETS, _FEWEST_REPEATS), _MOST_REPEATS)
    secrets = bench.draw(Stream.SAMPLED_SECRETS, range(_SECRETS))
    fixed = bench.with_secrets(public[np.zeros(_SECRETS, np.intp)], secrets)
    is_noisy = bench.noise_of(observer) > 0 or (bench.has_chance and observer.unit is not None)
    runs = repeats if is_noisy else 1  # with nothing left to chance, every repeat is the first
    rng, digests, totals = bench.rng(Stream.REPEATS), [], []
    for span in bench.batches("information", _SECRETS * runs, events=observer.needs_events):
        base, chances = fixed[np.array(span) // runs], bench.draw(Stream.REPEATS, span)
        views = bench.watch([observer], Trials(base.keys, base.inputs, chances.seeds))[
            observer.name
        ]
        digests += [views.digest(trial) for trial in range(len(views))]
        totals.append(bench.blurred(observer, views, rng))

    labels = np.unique(digests, return_inverse=True)[1]
    if bench.noise_of(observer) or labels.max() >= _SECRETS:
        # Too many kinds of view to count. Binned totals can only tell less than the views do.
        read = np.concatenate(totals)
        labels = np.searchsorted(np.quantile(read, np.arange(1, _BINS) / _BINS), read)
    return mutual_information(
        np.broadcast_to(labels.reshape(_SECRETS, runs), (_SECRETS, repeats)), rng
    )
