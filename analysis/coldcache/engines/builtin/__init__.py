"""The built-in engine: batches of trials, run in C++ on a thread for each core."""

import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from coldcache import __version__
from coldcache.engines import _native
from coldcache.engines.builtin.faults import explain, too_many_events
from coldcache.engines.job import Job
from coldcache.engines.measurements import CacheId, Events, Measurements
from coldcache.experiments.steps import SWITCH_SEED_STEP, Probe

_COUNTS = np.dtype([(name, np.int64) for name in _native.COUNT_NAMES])
_BATCHES_FOR_EACH_CORE = 8
_MOST_BLOCKS_IN_A_BATCH = 4096

_UNALIGNED_NOTE = (
    "The code loaded or stored a word at an unaligned address. Before ARMv6 that rotates the "
    "aligned word, as it did here. For code that was built for a later core, use --engine gem5."
)


def run(job: Job, jobs: int, advance: Callable[[int], None]) -> Measurements:
    work = _Work(job)
    trials, blocks = work.outputs.shape[:2]
    size = max(1, min(trials // (jobs * _BATCHES_FOR_EACH_CORE), _MOST_BLOCKS_IN_A_BATCH // blocks))
    batches = [slice(first, min(first + size, trials)) for first in range(0, trials, size)]
    logs = []
    # Even one core gets a thread, so that this one stays free to take a Ctrl-C.
    pool = ThreadPoolExecutor(jobs)
    try:
        for batch, log in zip(batches, pool.map(work.run, batches), strict=True):
            logs.append(log)
            if job.events and work.event_counts[: batch.stop].sum() > _native.MAX_EVENTS:
                raise too_many_events()
            advance(batch.stop - batch.start)
    finally:
        work.program.cancel()
        pool.shutdown(cancel_futures=True)
    return work.measurements(logs)


class _Work:
    """The arrays that the batches fill in, and a runner for each thread."""

    def __init__(self, job: Job) -> None:
        machine, trials = job.experiment.machine, len(job.seeds)
        block_bytes = job.experiment.workload.block_bytes
        self.job = job
        self.is_probed = Probe() in job.plan.trial
        sets = machine.sets(machine.icache) + machine.sets(machine.dcache) if self.is_probed else 0
        self.program = _native.Program(job, SWITCH_SEED_STEP)
        self.runners: dict[int, _native.Runner] = {}
        blocks = job.plan.output_bytes // block_bytes
        self.outputs = np.zeros((trials, blocks, block_bytes), np.uint8)
        self.counts = np.zeros((trials, job.plan.rows), _COUNTS)
        self.lost_lines = np.zeros((trials, sets), np.uint32)
        self.event_counts = np.zeros(trials, np.int64)

    def run(self, batch: slice) -> NDArray[np.void]:
        thread = threading.get_ident()
        if thread not in self.runners:
            self.runners[thread] = _native.Runner(self.program)
        runner = self.runners[thread]
        fault = runner.run(
            self.job.seeds[batch],
            self.job.data[batch],
            self.outputs[batch],
            self.counts[batch].view(np.int64),
            self.lost_lines[batch],
            self.event_counts[batch],
        )
        if fault is not None:
            raise explain(fault, self.job)
        return runner.take_events()

    def measurements(self, logs: list[NDArray[np.void]]) -> Measurements:
        job, runners = self.job, self.runners.values()
        events = None
        if job.events:
            # NumPy copies bytes far faster than records.
            log = np.concatenate([part.view(np.uint8) for part in logs]).view(logs[0].dtype)
            events = Events(log, np.cumsum(np.append(0, self.event_counts)))
        fills: Counter[tuple[CacheId, int]] = Counter()
        for runner in runners:
            fills.update({(CacheId(cache), at): n for (cache, at), n in runner.fills().items()})
        is_unaligned = any(runner.saw_unaligned_word() for runner in runners)
        return Measurements(
            guest=job.guest,
            counts=self.counts,
            outputs=self.outputs,
            engine_version=f"builtin {__version__}",
            notes=(*job.guest.notes, *([_UNALIGNED_NOTE] if is_unaligned else [])),
            events=events,
            lost_lines=self.lost_lines if self.is_probed else None,
            fills=dict(sorted(fills.items())) if job.fills else None,
        )
