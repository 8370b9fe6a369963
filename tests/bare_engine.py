"""Runs hand-made memory and steps on the built-in engine, with no workload around them."""

import struct
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from coldcache import experiment
from coldcache.engines import builtin
from coldcache.engines._native import Method
from coldcache.engines.job import Job
from coldcache.experiments.guest import build_guest
from coldcache.experiments.steps import Plan
from coldcache.program.segment import Segment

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
    job = Job(subject.machine, guest, plan, data, seeds, subject.engine, events)
    return builtin.run(job, 1, lambda _: None)


def word_segments(words, data_bytes):
    """`words` and a return at CODE, and zeros at DATA."""
    code = struct.pack(f"<{len(words) + 1}I", *words, RETURN)
    return [
        Segment(CODE, len(code), code, False, True),
        Segment(DATA, data_bytes, b"", True, False),
    ]


def assert_all_methods_agree(simulate):
    """`simulate(events)` must give on each faster method what it gives on the stepper."""

    def facts(method, events):
        with patch.object(builtin, "METHOD", method):
            measured = simulate(events)
        log = measured.events.log.tobytes() if events else None
        probes = None if measured.lost_lines is None else measured.lost_lines.tolist()
        return (measured.counts.tolist(), measured.outputs.tobytes(), measured.notes, probes), log

    expected, log = facts(Method.STEPPER, True)
    assert facts(Method.HOST_CODE, True) == (expected, log)
    assert facts(Method.BLOCKS, False)[0] == expected
    assert facts(Method.HOST_CODE, False)[0] == expected


def assert_bare_methods_agree(segments, steps, **options):
    assert_all_methods_agree(lambda events: run_bare(segments, steps, events=events, **options))
