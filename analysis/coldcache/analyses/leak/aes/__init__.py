"""Exposure in AES key bits: what standard analyses recover from each observer's traces.

The victim has one key and takes one random block a trace, which the analysis knows. It is told the
key only to be scored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from coldcache.analyses.leak.aes.collisions import Collisions
from coldcache.analyses.leak.aes.curve import KeyCurve, bits_left, checkpoints
from coldcache.analyses.leak.aes.first_round import (
    Elimination,
    Lookup,
    SetOccupancy,
    every_value,
    lines_seen,
    profile,
)
from coldcache.analyses.leak.aes.round_keys import outer_round_keys
from coldcache.analyses.leak.bench import Bench, Stream
from coldcache.analyses.observers import OBSERVERS
from coldcache.analyses.observers.base import View
from coldcache.analyses.observers.watching import watch
from coldcache.experiments.trials import Bytes


def key_curves(bench: Bench, observers: Sequence[str], traces: int) -> dict[str, list[KeyCurve]]:
    victim = _Victim(replace(bench, blocks=1) if bench.blocks > 1 else bench)
    curves = {}
    if "time" in observers:
        curves["time"] = victim.collision_timing(traces)
    if victim.bench.can_log and {"state", "address"} & set(observers):
        lookups = profile(victim.bench)
        if "state" in observers:
            curves["state"] = [victim.set_occupancy(lookups, traces)]
        if "address" in observers:
            curves["address"] = [victim.elimination(lookups)]
    return curves


class _Victim:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        keys = bench.draw_pinned(Stream.PAIRS, range(1)).keys
        self._key = bytes(keys[0])
        (self._first_key,), (self._last_key,) = outer_round_keys(keys, bench.experiment.op)

    def elimination(self, lookups: Sequence[Lookup]) -> KeyCurve:
        """Its 256 traces give each input byte every value, so more would add nothing."""
        trials = self.bench.draw(Stream.TRACES, range(256), self._key)
        trials.inputs[:, 0] = every_value(self.bench, self.bench.rng(Stream.TRACES))
        wanted = np.array([lookup.access for lookup in lookups], np.int64)
        lines = lines_seen(self.bench, trials, wanted)[1]
        analysis, marks, remaining = Elimination(lookups), checkpoints(len(trials)), []
        for start, stop in pairwise([0, *marks]):
            analysis.add(trials.inputs[start:stop, 0], lines[start:stop])
            remaining.append(bits_left(analysis.kept(), self._first_key))
        return KeyCurve("first", "elimination", tuple(marks), tuple(remaining))

    def set_occupancy(self, lookups: Sequence[Lookup], traces: int) -> KeyCurve:
        analysis, remaining = SetOccupancy(lookups, self.bench.experiment.machine), []
        for inputs, _, views, at_checkpoint in self._traces("state", traces):
            analysis.add(inputs, views)
            if at_checkpoint:
                remaining.append(bits_left(analysis.kept(), self._first_key))
        return KeyCurve("first", "set occupancy", tuple(checkpoints(traces)), tuple(remaining))

    def collision_timing(self, traces: int) -> list[KeyCurve]:
        first, last, rng = Collisions(), Collisions(), self.bench.rng(Stream.TRACES)
        remaining = []
        for inputs, outputs, views, at_checkpoint in self._traces("time", traces):
            times = views[:, -1] + rng.normal(0, self.bench.noise, len(views))
            first.add(inputs, times)
            last.add(outputs, times)
            if at_checkpoint:
                remaining.append(
                    (first.remaining_bits(self._first_key), last.remaining_bits(self._last_key))
                )
        return [
            KeyCurve(name, "collision timing", tuple(checkpoints(traces)), bits)
            for name, bits in zip(("first", "last"), zip(*remaining, strict=True), strict=True)
        ]

    def _traces(self, observer: str, total: int) -> Iterator[tuple[Bytes, Bytes, View, bool]]:
        """Inputs, outputs and views, a stretch at a time, and whether it ends at a checkpoint."""
        bench, marks = self.bench, checkpoints(total)
        for span in bench.batches(f"key bits by {observer}", total, events=False):
            trials = bench.draw(Stream.TRACES, span, self._key)
            views, measured = watch(bench.experiment, [OBSERVERS[observer]], trials, bench.jobs)
            cuts = {0, len(span), *(mark - span.start for mark in marks if mark in span)}
            inputs, outputs, rows = trials.inputs, measured.outputs, views[observer].rows()
            for start, stop in pairwise(sorted(cuts)):
                part = slice(start, stop)
                yield inputs[part, 0], outputs[part, 0], rows[part], span.start + stop in marks
