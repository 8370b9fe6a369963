"""How much one run tells an observer of the secret, given the public input."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.evidence.sampler import Sampler, Stream
from coldcache.analyses.statistics.information import Information, mutual_information
from coldcache.experiments.trials import Trials, as_array
from coldcache.observers.base import Observer

_FEWEST_SECRETS, _MOST_SECRETS = 8, 64
_WORK = 1 << 28  # instructions, in one run of each secret
_FEWEST_REPEATS, _MOST_REPEATS = 8, 64
_BINS = 16


def information(sampler: Sampler, observer: Observer, public: Trials, trials: int) -> Information:
    """Random secrets, each run several times with fresh seeds, on the first trial of `public`."""
    count = min(max(_WORK // sampler.instructions, _FEWEST_SECRETS), _MOST_SECRETS)
    repeats = min(max(trials // count, _FEWEST_REPEATS), _MOST_REPEATS)
    is_noisy = sampler.noise_of(observer) > 0 or (
        sampler.is_randomised and observer.unit is not None
    )
    runs = repeats if is_noisy else 1  # with no randomness, every repeat is the first
    rng, digests, totals = sampler.rng(Stream.REPEATS), [], []
    for span in sampler.batches(
        "information", count * runs, events=observer.needs_events, digests=True
    ):
        numbers, rows = np.unique(as_array(span) // runs, return_inverse=True)
        secrets = sampler.draw(Stream.SAMPLED_SECRETS, numbers)
        base = sampler.with_secrets(public[np.zeros(len(numbers), np.intp)], secrets)[rows]
        # A view with no total cannot be averaged, so its seed must stay as it is.
        repeated = replace(base, seeds=sampler.seeds(Stream.REPEATS, span)) if is_noisy else base
        views = sampler.watch([observer], repeated)[observer.name]
        digests += [views.digest(trial) for trial in range(len(views))]
        totals.append(sampler.blurred(observer, views.totals(), rng))

    def estimate(labels: NDArray[np.intp]) -> Information:
        by_secret = np.broadcast_to(labels.reshape(count, runs), (count, repeats))
        return mutual_information(by_secret, rng)

    kinds = np.unique(digests, return_inverse=True)[1]
    if not sampler.noise_of(observer) and kinds.max() < count:
        return estimate(kinds)
    # Too many kinds of view to count. Binned totals can only tell less than the views do.
    read = np.concatenate(totals)
    binned = estimate(np.searchsorted(np.quantile(read, np.arange(1, _BINS) / _BINS), read))
    warning = binned.warning or f"a lower bound, from each view's total in {_BINS} bins"
    return replace(binned, interval=(binned.interval[0], None), warning=warning)
