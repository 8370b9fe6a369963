"""AES: its sizes, a reference, and the key bits that standard attacks recover.

The victim takes one random block a trace, which the attack knows.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from coldcache.ciphers.aes.collisions import Collisions
from coldcache.ciphers.aes.first_round import (
    Elimination,
    Lookup,
    SetOccupancy,
    every_value,
    profile,
)
from coldcache.ciphers.aes.round_keys import BLOCK_BYTES, outer_round_keys
from coldcache.ciphers.cipher import Victim
from coldcache.ciphers.key_curve import Bytes, KeyCurve, bits_left, checkpoints


class Aes:
    title = "AES"
    alternatives: tuple[str, ...] = ("aes-compact", "aes-bitsliced")

    def check_sizes(self, key_bytes: Sequence[int], block_bytes: int) -> None:
        if not set(key_bytes) <= {16, 24, 32}:
            raise ValueError("key_bytes must be 16, 24 or 32 for AES")
        if block_bytes % BLOCK_BYTES:
            raise ValueError("block_bytes must be a multiple of 16 for AES")

    def reference(self, op: str, key: bytes, blocks: bytes) -> bytes:
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        cipher = Cipher(algorithms.AES(key), modes.ECB())
        return (cipher.decryptor() if op == "decrypt" else cipher.encryptor()).update(blocks)

    def key_curves(
        self, victim: Victim, observers: Sequence[str], traces: int
    ) -> dict[str, list[KeyCurve]]:
        (first_key,), (last_key,) = outer_round_keys(victim.key, victim.op)
        marks, curves = checkpoints(traces), {}
        if "time" in observers:
            curves["time"] = _collision_timing(victim, marks, first_key, last_key)
        lookups = profile(victim) if {"state", "address"} & set(observers) else []
        if "state" in observers:
            curves["state"] = [_set_occupancy(victim, lookups, marks, first_key)]
        if "address" in observers:
            curves["address"] = [_elimination(victim, lookups, first_key)]
        return curves


def _elimination(victim: Victim, lookups: Sequence[Lookup], key: Bytes) -> KeyCurve:
    """Its 256 traces give each input byte every value, so more would add nothing."""
    inputs = every_value(victim, victim.rng(profiling=False))
    wanted = np.array([lookup.access for lookup in lookups], np.int64)
    lines = victim.loads(inputs, wanted, profiling=False)[1]
    analysis, marks, remaining = Elimination(lookups), checkpoints(len(inputs)), []
    for start, stop in pairwise([0, *marks]):
        analysis.add(inputs[start:stop], lines[start:stop])
        remaining.append(bits_left(analysis.kept(), key))
    return KeyCurve("first", "elimination", tuple(marks), tuple(remaining))


def _set_occupancy(
    victim: Victim, lookups: Sequence[Lookup], marks: Sequence[int], key: Bytes
) -> KeyCurve:
    analysis, remaining = SetOccupancy(lookups, victim.data_sets), []
    for traces, is_at_mark in victim.traces("state", marks):
        analysis.add(traces.inputs, traces.views)
        if is_at_mark:
            remaining.append(bits_left(analysis.kept(), key))
    return KeyCurve("first", "set occupancy", tuple(marks), tuple(remaining))


def _collision_timing(
    victim: Victim, marks: Sequence[int], first_key: Bytes, last_key: Bytes
) -> list[KeyCurve]:
    first, last, remaining = Collisions(), Collisions(), []
    for traces, is_at_mark in victim.traces("time", marks):
        first.add(traces.inputs, traces.views[:, -1])
        last.add(traces.outputs, traces.views[:, -1])
        if is_at_mark:
            remaining.append((first.remaining_bits(first_key), last.remaining_bits(last_key)))
    return [
        KeyCurve(name, "collision timing", tuple(marks), bits)
        for name, bits in zip(("first", "last"), zip(*remaining, strict=True), strict=True)
    ]
