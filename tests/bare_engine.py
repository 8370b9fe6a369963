"""Runs hand-made memory and steps on the built-in engine, with no workload around them."""

import struct
from dataclasses import replace

import numpy as np

from coldcache import experiment
from coldcache.engines import builtin
from coldcache.engines.job import Job
from coldcache.experiments.guest import build_guest
from coldcache.experiments.steps import Plan
from coldcache.workload.segment import Segment

CODE, DATA, RETURN = 0x10000, 0x80000, 0xE1A0_F00E


def run_bare(
    segments,
    steps,
    *,
    data=None,
    output_bytes=16,
    seed=1,
    routed_lines=(),
    switch=(),
    quantum=None,
    events=True,
    **options,
):
    """One trial for each row of `data`."""
    subject = experiment("aes-compact", **options)
    guest = build_guest(subject)
    placement = replace(guest.placement, routed_lines=tuple(routed_lines))
    guest = replace(guest, segments=tuple(segments), placement=placement)
    data = np.zeros((1, 0), np.uint8) if data is None else data
    plan = Plan((), tuple(steps), tuple(switch), quantum, rows=1, output_bytes=output_bytes)
    seeds = np.full(len(data), seed, np.uint64)
    return builtin.run(Job(subject, guest, plan, data, seeds, events, False), 1, lambda _: None)


def word_segments(words, data_bytes):
    """`words` and a return at CODE, and zeros at DATA."""
    code = struct.pack(f"<{len(words) + 1}I", *words, RETURN)
    return [
        Segment(CODE, len(code), code, False, True),
        Segment(DATA, data_bytes, b"", True, False),
    ]


def assert_both_ways_agree(segments, steps, **options):
    """A run that logs events always steps, and one that does not takes the fast way."""
    stepped, fast = (run_bare(segments, steps, events=on, **options) for on in (True, False))
    assert fast.counts.tolist() == stepped.counts.tolist()
    assert np.array_equal(fast.outputs, stepped.outputs)
    assert fast.notes == stepped.notes
