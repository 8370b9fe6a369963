"""Calling guest functions and reaching guest memory, through workloads/harness/gem5_driver.S.

Requests go through a file in the current folder, and replies through standard output.
"""

from __future__ import annotations

import os
import select
import struct
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import m5
import m5.trace
from system import CYCLE_TICKS, caches_of

REQUEST_FILE = "request"

_REQUEST = struct.Struct("<15I4x")
_REGISTERS = 12
_OUR_PAUSE = ("workbegin", 0xCC)
_WRITE, _SET_TLS = 4, 0xF_0005  # system calls
_REPLY_BYTES = 1 << 14  # what any pipe holds
_ACCESS_KINDS = ("ReadReq", "WriteReq", "SwapReq", "LoadLockedReq", "StoreCondReq", "SoftPFReq")
_FILL_KINDS = ("ReadSharedReq", "ReadCleanReq", "ReadExReq")  # what one cache asks of the next
_SLICE_CYCLES = 100_000  # between looks at a running call
_MOST_IDLE_SLICES = 200  # longer than the slowest memory takes for any one instruction


class GuestFault(Exception):
    """Completes a sentence that starts with the name of the function that was called."""


class Driver:
    def __init__(self, system: Any, routines: dict[str, int], return_cycles: int) -> None:
        """`return_cycles` is what a bare return should cost on this CPU."""
        self._routines = routines
        self._cpu = system.cpu
        self._entries = getattr(system, "entries", None)
        self._caches = caches_of(system)
        self._instructions = self._cpu.resolveStat("commitStats0.numInsts")
        self._system_calls = self._cpu.workload[0].resolveStat("numSyscalls")
        self._statistics = [*_statistics(self._caches)]
        self.returned = 0  # by the last call
        self.open_files()
        self._run_to_pause()
        self._extra_cycles = self._extra_instructions = 0
        empty = self.call(routines["nothing"], (), 0)
        self._extra_cycles = empty["cycles"] - return_cycles
        self._extra_instructions = empty["instructions"] - 1
        self._return_cycles = return_cycles

    def open_files(self) -> None:
        """A fork needs its own, in a folder of its own."""
        Path(REQUEST_FILE).touch()
        sys.stdout.flush()
        self._replies, writing_end = os.pipe()
        os.set_blocking(writing_end, False)  # so that a guest that prints cannot hang
        os.dup2(writing_end, 1)

    def write(self, address: int, data: bytes) -> None:
        self._request("write_memory", (address, 0, len(data)), payload=data)

    def read(self, address: int, size: int) -> bytes:
        """By a system call: gem5 24.0's write-file operation fails on 32-bit ARM."""
        data = bytearray()
        while left := size - len(data):
            self._system_call(_WRITE, 1, address + len(data), min(left, _REPLY_BYTES))
            data += os.read(self._replies, _REPLY_BYTES)
        return bytes(data)

    def touch(self, start: int, end: int, step: int) -> None:
        self._request("touch", (start, end & 0xFFFF_FFFF, step))

    def set_thread_pointer(self, pointer: int) -> None:
        self._system_call(_SET_TLS, pointer)

    def call(
        self, entry: int, registers: Sequence[int], stack_pointer: int, limit: float = float("inf")
    ) -> Counter[str]:
        """The counts of one call, from its first instruction to its return."""
        before, stops = self._cache_counts(), self.entries(self._routines["stopped"])
        self._request("call", registers, stack_pointer, entry)
        start, first = m5.curTick(), self._instructions.value
        self._run_to_pause(limit, system_calls=self._system_calls.value)
        cycles = (m5.curTick() - start) // CYCLE_TICKS - self._extra_cycles
        instructions = int(self._instructions.value - first) - self._extra_instructions
        if self.entries(self._routines["stopped"]) > stops:  # the two jumps that led there
            cycles, instructions = max(cycles - 2 * self._return_cycles, 0), instructions - 2
        self._run_to_pause()  # its last stores reach the caches meanwhile
        counts = self._cache_counts() - before
        counts.update(cycles=cycles, instructions=instructions)
        return counts

    def entries(self, address: int) -> int:
        """How often the instruction there has run, if `count_entries` was told of it."""
        return 0 if self._entries is None else int(self._entries.getPcCount(address))

    def flush(self, spared: Sequence[str] = ()) -> int:
        """Empties the other caches and the branch target buffer. Returns the dirty lines."""
        m5.drain()
        caches = [cache for name, cache in self._caches.items() if name not in spared]
        dirty = _write_back(caches)
        for cache in caches:
            cache.memInvalidate()
        if hasattr(self._cpu.branchPred, "btb"):
            self._cpu.branchPred.btb.memInvalidate()
        return dirty

    def _cache_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for name, statistic, is_by_requestor in self._statistics:
            if not is_by_requestor:
                counts[name] += int(statistic.total)
                continue
            for requestor, fills in zip(statistic.subnames, statistic.value):  # noqa: B905 (Python 3.8)
                counts["prefetches" if "prefetcher" in requestor else name] += int(fills)
        return counts

    def _system_call(self, number: int, *arguments: int) -> None:
        self._request("system_call", (*arguments, *[0] * (7 - len(arguments)), number))

    def _request(
        self,
        routine: str,
        registers: Sequence[int],
        stack_pointer: int = 0,
        entry: int = 0,
        payload: bytes = b"",
    ) -> None:
        padded = [*registers, *[0] * (_REGISTERS - len(registers))]
        request = _REQUEST.pack(self._routines[routine], *padded, stack_pointer, entry)
        with Path(REQUEST_FILE).open("r+b") as file:
            file.write(request + payload)
        self._run_to_pause()

    def _run_to_pause(self, limit: float = float("inf"), system_calls: int | None = None) -> None:
        first = last = self._instructions.value
        idle_slices = 0
        while True:
            _exit_if_abandoned()
            stop = m5.simulate(_SLICE_CYCLES * CYCLE_TICKS)
            done = self._instructions.value
            if system_calls not in (None, self._system_calls.value):
                raise GuestFault("made a system call")
            if limit < float("inf") and done - first - self._extra_instructions > limit:
                raise GuestFault(f"ran past {limit:,} instructions")
            if stop.getCause() == "workend":
                self.returned = stop.getCode() & 0xFFFF_FFFF
            if stop.getCause() == "workend" or (stop.getCause(), stop.getCode()) == _OUR_PAUSE:
                return
            if stop.getCause() != "simulate() limit reached":
                raise GuestFault(f"stopped the simulator ({stop.getCause()})")
            idle_slices = idle_slices + 1 if done == last else 0
            if idle_slices > _MOST_IDLE_SLICES:
                raise GuestFault("halted the processor")
            last = done


def _statistics(caches: dict[str, Any]) -> Iterator[tuple[str, Any, bool]]:
    """Each with the count that it adds to, and whether an earlier cache's prefetches are in it."""
    for name, cache in caches.items():
        yield "prefetches", cache.resolveStat("HardPFReq.mshrMisses"), False
        # A script may put a cache anywhere, so it may be asked in either way.
        for kind in (*_ACCESS_KINDS, *_FILL_KINDS):
            yield f"{name}_misses", cache.resolveStat(f"{kind}.mshrMisses"), kind in _FILL_KINDS
        for kind in _ACCESS_KINDS if name in ("dcache", "minicache") else ():
            yield f"{name}_accesses", cache.resolveStat(f"{kind}.accesses"), False


def count_entries(system: Any, addresses: Sequence[int]) -> None:
    never = (1 << 31) - 1  # the count at which gem5 would stop
    targets = [m5.params.PcCountPair(address, never) for address in addresses]
    system.entries = m5.objects.PcCountTrackerManager(targets=targets)
    system.cpu.probeListener = m5.objects.PcCountTracker(
        targets=targets, core=system.cpu, ptmanager=system.entries
    )


def _exit_if_abandoned() -> None:
    """Standard input is a pipe that nobody writes to. It ends when coldcache does."""
    if select.select([0], [], [], 0)[0]:
        os._exit(1)


def _is_in_debug_window() -> bool:
    start, end = m5.options.debug_start or 0, m5.options.debug_end or m5.MaxTick
    return bool(start <= m5.curTick() < end)


def _write_back(caches: Sequence[Any]) -> int:
    """gem5 keeps no statistic of these writes, so they are counted in its debug output."""
    flag = m5.debug.flags["MemoryAccess"]
    standard_output = os.dup(1)
    with tempfile.TemporaryFile(dir=".") as trace:
        os.dup2(trace.fileno(), 1)
        was_on, flag.tracing = flag.tracing, True
        m5.trace.output("cout")
        m5.trace.enable()
        for cache in caches:
            cache.memWriteback()
        m5.trace.output(m5.options.debug_file)
        flag.tracing = was_on
        if not _is_in_debug_window():
            m5.trace.disable()
        os.dup2(standard_output, 1)
        os.close(standard_output)
        trace.seek(0)
        return trace.read().count(b": Write from ")
