"""MARS's S-box, made as Burwick et al. describe in "MARS - a candidate cipher for AES"."""

import hashlib
import struct
from collections.abc import Callable, Sequence
from itertools import combinations

_E_FRACTION = 0xB7E15162
_PI_FRACTION = 0x243F6A88
_CHOSEN_SEED = 0x02917D59  # the result of the designers' search for good statistics


def sbox() -> list[int]:
    words: list[int] = []
    while len(words) < 512:
        message = struct.pack("<4I", len(words), _E_FRACTION, _PI_FRACTION, _CHOSEN_SEED)
        words += struct.unpack("<5I", hashlib.sha1(message, usedforsecurity=False).digest())
    # Within each half, no two entries may agree in two bytes or more.
    for half in (range(256), range(256, 512)):
        for i, j in combinations(half, 2):
            if (words[i] ^ words[j]).to_bytes(4, "little").count(0) >= 2:
                words[i] = words[i] * 3 % 2**32
    return words[:512]


TABLES: dict[str, Callable[[], Sequence[int]]] = {"mars_sbox": sbox}
