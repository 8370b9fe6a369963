"""Runs hand-made memory and steps on the built-in engine, with no workload around them."""

from dataclasses import replace

import numpy as np

from coldcache import experiment
from coldcache.engines import builtin
from coldcache.engines.job import Job
from coldcache.experiments.guest import build_guest
from coldcache.experiments.steps import Plan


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
