"""Views that are too long to keep: each is reduced, as it comes, to what tells it from others."""

import hashlib
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from coldcache.observers.base import DIGEST_DIGITS, Views


class Digests:
    """Stands in for the `Views` of these trials wherever they are only compared or summed."""

    def __init__(self, trials: int) -> None:
        self._hashes = [hashlib.sha256() for _ in range(trials)]
        self._totals = np.zeros(trials, np.int64)

    def add(self, first: int, piece: Views) -> None:
        self._totals[first : first + len(piece)] += piece.totals()
        offsets = piece.offsets.tolist()
        for trial, (start, stop) in enumerate(pairwise(offsets), first):
            self._hashes[trial].update(piece.values[start:stop].data)

    def __len__(self) -> int:
        return len(self._hashes)

    def totals(self) -> NDArray[np.int64]:
        return self._totals

    def digest(self, trial: int) -> str:
        return self._hashes[trial].hexdigest()[:DIGEST_DIGITS]

    def pairs_differ(self) -> NDArray[np.bool_]:
        whole = np.array([each.digest() for each in self._hashes])
        return np.asarray(whole[::2] != whole[1::2])


Seen = Views | Digests
