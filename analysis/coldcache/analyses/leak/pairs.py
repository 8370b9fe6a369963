"""Pairs of runs that differ only in the secret. Pair `i` is rows 2i and 2i + 1 of its trials."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.leak.sampler import Sampler, Stream
from coldcache.analyses.leak.steering import steered
from coldcache.engines.measurements import EventKind, Events
from coldcache.engines.simulate import stream_events
from coldcache.experiments.trials import Bytes, Trials, pin

_EDGE_WORDS = (0, 1, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF)
_LITERAL_RANGE = 4096 + 8  # of a pc-relative load


def random_pairs(sampler: Sampler, span: range) -> Trials:
    """Each pair has a public input, a seed and two secrets of its own."""
    firsts = sampler.draw_pinned(Stream.PAIRS, span)
    return _interleave(
        firsts, sampler.with_secrets(firsts, sampler.draw(Stream.OTHER_SECRETS, span))
    )


def edge_pairs(sampler: Sampler, count: int) -> Trials:
    """Pairs whose first run has values too rare to draw, which code treats specially."""
    rng, constants = sampler.rng(Stream.EDGES), _constants(sampler)
    firsts = sampler.draw_pinned(Stream.EDGES, range(count))
    given = ((firsts.keys, sampler.key), (firsts.inputs[:, 0], sampler.input))
    for values, pinned in given:
        if pinned is None and values.size:
            values[:] = _edge_values(values, constants, rng)
    # A comparison that ends early shows most when it runs to the end.
    (target, pinned), (source, _) = given if sampler.key is None else given[::-1]
    if pinned is None:
        shared = min(target.shape[1], source.shape[1])
        target[::8, :shared] = source[::8, :shared]
    if sampler.key is None and sampler.input is None:
        pin(sampler.experiment, firsts, secrets=True)
    others = sampler.draw(Stream.EDGES, range(count, 2 * count))
    return _interleave(firsts, sampler.with_secrets(firsts, others))


def steered_pairs(sampler: Sampler, instructions: int) -> Trials | None:
    """Pairs whose first run passes a comparison. A run takes about so many `instructions`."""
    if (firsts := steered(sampler, instructions)) is None:
        return None
    others = sampler.draw(Stream.OTHER_SECRETS, range(len(firsts)))
    return _interleave(firsts, sampler.with_secrets(firsts, others))


def select(pairs: Trials, chosen: NDArray[np.intp] | range) -> Trials:
    return pairs[rows_of(chosen)]


def rows_of(pairs: NDArray[np.intp] | range) -> NDArray[np.intp]:
    return np.ravel(2 * np.asarray(pairs)[:, None] + np.arange(2))


def _interleave(firsts: Trials, seconds: Trials) -> Trials:
    return Trials.join([firsts, seconds])[np.arange(2 * len(firsts)).reshape(2, -1).T.ravel()]


def _edge_values(drawn: Bytes, constants: Sequence[int], rng: np.random.Generator) -> Bytes:
    count, size = drawn.shape
    words = -(-size // 4)

    def as_bytes(values: NDArray[np.int64]) -> Bytes:
        spread = np.broadcast_to(values, (count, words)).astype("<u4", order="C")
        return spread.view(np.uint8)[:, :size]

    some_byte = rng.integers(256, size=(count, 1))
    some_words = np.repeat(rng.random((count, words)) < 0.5, 4, axis=1)[:, :size]
    shapes = [
        drawn,
        np.zeros_like(drawn),
        np.full_like(drawn, 0xFF),
        as_bytes(some_byte),
        as_bytes(some_byte * 0x0101_0101),
        as_bytes(rng.choice([*_EDGE_WORDS, *constants], (count, 1))),
        np.where(some_words, as_bytes(rng.choice(_EDGE_WORDS, (count, words))), drawn),
        np.packbits(np.arange(8 * size) == rng.integers(8 * size, size=(count, 1)), axis=1),
    ]
    chosen: Bytes = np.choose(rng.integers(len(shapes), size=(count, 1)), shapes)
    return chosen


def _constants(sampler: Sampler) -> list[int]:
    """The words that the code loads from its literal pools, and so may compare with."""
    if not sampler.engine.logs_events:
        return []
    addresses: set[int] = set()

    def hear(_: int, events: Events) -> None:
        loads = events.log.compress(events.log["kind"] == EventKind.LOAD.value)
        is_near = np.abs(loads["address"].astype(np.int64) - loads["pc"]) < _LITERAL_RANGE
        addresses.update(np.unique(loads["address"][is_near & (loads["size"] == 4)]).tolist())

    stream_events(sampler.experiment, sampler.draw(Stream.PAIRS, range(1)), hear)
    image = sampler.pilot.guest.image
    return sorted({int.from_bytes(image.read(at, 4), "little") for at in addresses})
