"""The round keys that AES adds to its input and to its output, by FIPS 197's KeyExpansion."""

from functools import cache

import numpy as np

from coldcache.ciphers.key_curve import Bytes
from coldcache.workloads.aes import tables

BLOCK_BYTES = 16


def outer_round_keys(keys: Bytes, op: str) -> tuple[Bytes, Bytes]:
    """For keys shaped (trials, key bytes): the round keys that `op` uses first and last."""
    sbox, constants = _sbox(), iter(tables.powers(2, 10))
    key_words = keys.shape[1] // 4
    words = np.split(keys, key_words, axis=1)
    for i in range(key_words, 4 * (key_words + 7)):
        word = words[-1]
        if i % key_words == 0:
            word = sbox[np.roll(word, -1, axis=1)]
            word[:, 0] ^= next(constants)
        elif key_words > 6 and i % key_words == 4:
            word = sbox[word]
        words.append(word ^ words[-key_words])
    first, last = np.hstack(words[:4]), np.hstack(words[-4:])
    return (first, last) if op == "encrypt" else (last, first)


@cache
def _sbox() -> Bytes:
    return np.array(tables.sbox(), np.uint8)
