"""Two tasks that take turns on one core's caches.

Without a kernel gem5 cannot take a CPU from a call. So the other task has a CPU of its own, on the
same buses, and the one whose turn it is not is switched out.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import m5
from _m5.core import LogLevel, setLogLevel
from m5.objects import ArmTimingSimpleCPU, Bridge

_QUEUED_FETCHES = 256


def add_spares(system: Any) -> None:
    """gem5 can switch a CPU back in only from another. These never run."""
    for number, name in enumerate(("cpu", "other_cpu")):
        cpu = getattr(system, name)
        cpu.cpu_id = number
        spare = ArmTimingSimpleCPU(switched_out=True, cpu_id=number)
        setattr(system, f"spare_{name}", spare)
        spare.workload, spare.isa, spare.clk_domain = cpu.workload, cpu.isa, cpu.clk_domain
        spare.createThreads()


def make_interruptible(cpu: Any) -> None:
    """O3CPU aborts if it is stopped just after a cache has refused a fetch. A queue never does."""
    if "O3" in cpu.type:
        cpu.fetch_queue = queue = Bridge(req_size=_QUEUED_FETCHES, resp_size=_QUEUED_FETCHES)
        cpu.icache_port.splice(queue.cpu_side_port, queue.mem_side_port)
        queue.clk_domain = cpu.get_parent().clk_domain


def stop_other(system: Any) -> None:
    """Before it has run at all."""
    m5.simulate(1)
    m5.drain()
    system.other_cpu.switchOut()


@contextmanager
def others_turn(system: Any) -> Iterator[None]:
    _hand_over(system.cpu, system.other_cpu, system.spare_other_cpu)
    yield
    _hand_over(system.other_cpu, system.cpu, system.spare_cpu)


def _hand_over(running: Any, waiting: Any, spare: Any) -> None:
    m5.drain()
    running.switchOut()
    setLogLevel(LogLevel.FATAL)  # copying a user's registers warns of those that it lacks
    spare.takeOverFrom(waiting)
    spare.switchOut()
    waiting.takeOverFrom(spare)
    setLogLevel(LogLevel.WARN)
