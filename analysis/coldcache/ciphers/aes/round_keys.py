"""The round keys that AES adds to its input and to its output, by FIPS 197's KeyExpansion."""

from functools import cache
from itertools import pairwise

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


def key_from_last(round_keys: Bytes, op: str) -> Bytes:
    """The 128-bit keys, a row each, with which `op` uses these round keys last."""
    if op == "decrypt":
        return round_keys
    words = np.split(round_keys, 4, axis=1)
    for constant in tables.powers(2, 10)[::-1]:
        words[1:] = [later ^ earlier for earlier, later in pairwise(words)]
        mixed = _sbox()[np.roll(words[3], -1, axis=1)]
        mixed[:, 0] ^= constant
        words[0] = words[0] ^ mixed
    return np.hstack(words)


@cache
def _sbox() -> Bytes:
    return np.array(tables.sbox(), np.uint8)
