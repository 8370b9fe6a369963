"""A StrongARM-like system for gem5's syscall-emulation mode, built from a machine file.

    cpu ─┬─ fetch_bus ─── icache ─────┬─ (l2_bus ─ l2) ─ membus ─┬─ memory     below 4 GiB
         └─ data_bus ──┬─ dcache ─────┤                          └─ page_pool  that gem5 hands out
                       └─ minicache ──┘

An address that no cache owns goes from its bus straight to `membus`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import m5.objects
from core import make_cpu
from m5.objects import (
    AddrRange,
    BaseCache,
    BaseXBar,
    Cache,
    CoherentXBar,
    NoncoherentXBar,
    Process,
    SEWorkload,
    SimpleMemory,
    SrcClockDomain,
    System,
    VoltageDomain,
)
from machine_file import CACHES, POLICIES, PREFETCHERS, fill_buffers, line_bytes

CYCLE_TICKS = 5000  # 200 MHz, at gem5's default of one tick a picosecond
PAGE_BYTES = 4096

_ADDRESS_SPACE = 1 << 32
_POOL_BYTES = 1 << 30
# Caches and buses run this much faster than the core, so that all of a hit fits in one cycle.
_UNCORE_RATIO = 1000
_NO_DELAY = {"frontend_latency": 0, "forward_latency": 0, "response_latency": 0, "width": 1024}
_LATENCIES = {
    BaseCache: ("tag_latency", "data_latency", "response_latency"),
    BaseXBar: ("frontend_latency", "forward_latency", "response_latency", "snoop_response_latency"),
}
_L2_MSHRS = 4
_PREFETCH_MSHRS = 4  # beside those for misses

Span = Sequence[int]  # a first address, and the one after the last


class PlacedProcess(Process):  # type: ignore[misc]
    """A process with some pages at the physical address that equals their virtual one.

    gem5's caches go by physical address, and StrongARM's by virtual address.
    """

    _placed: Sequence[Span] = ()

    def initState(self) -> None:
        pages = {
            page
            for start, end in self._placed
            for page in range(start - start % PAGE_BYTES, end, PAGE_BYTES)
        }
        for page in sorted(pages):  # first, or the loader would place them itself
            self.map(page, page, PAGE_BYTES, True)
        self.getCCObject().initState()


def make_system(
    machine: dict[str, Any],
    cpu: str,
    command: Sequence[str],
    *,
    routed: Sequence[Span] = (),
    placed: Sequence[Span] = (),
    hide_program: bool = False,
) -> System:
    """A system that runs `command`, with the `routed` whole lines in the mini-cache.

    `placed` is memory to map beside the program's own. With `hide_program`, only that and the
    routed pages are cached and slow: the program itself takes no part in what is measured.

    Its latencies are in the core's cycles until it is given to `finish`.
    """
    system = System(mem_mode="timing", cache_line_size=line_bytes(machine))
    system.voltage = VoltageDomain()
    system.clk_domain = _clock(system, CYCLE_TICKS // _UNCORE_RATIO)
    system.cpu = make_cpu(cpu, machine["core"], line_bytes(machine))
    system.cpu.clk_domain = _clock(system, CYCLE_TICKS)
    if cpu == "minor" and not machine["icache"]["size"] and _memory_cycles(machine):
        system.cpu.fetch1FetchLimit = 1  # or two fetches would wait for memory at once

    system.membus = CoherentXBar(
        snoop_response_latency=0, point_of_coherency=True, point_of_unification=True, **_NO_DELAY
    )
    system.system_port = system.membus.cpu_side_ports
    _connect_walkers(system.cpu.mmu, system.membus.cpu_side_ports)
    _add_memories(system, machine, hide_program)
    _add_caches(system, machine, routed, _ADDRESS_SPACE + (0 if hide_program else _POOL_BYTES))

    process = PlacedProcess(cmd=list(command))
    process._placed = [*routed, *placed]
    system.workload = SEWorkload.init_compatible(command[0])
    system.cpu.workload = process
    system.cpu.createInterruptController()
    system.cpu.createThreads()
    return system


def caches_of(system: System) -> dict[str, Any]:
    """All of them by name, with those of the machine file first."""
    found = {
        each.path().partition(".")[2]: each
        for each in system.descendants()
        if isinstance(each, BaseCache)
    }
    return {**{name: found[name] for name in CACHES if name in found}, **found}


def finish(system: System) -> None:
    """Call it last, so that it holds for a script's caches and buses too."""
    for each in system.descendants():
        for kind, names in _LATENCIES.items():
            if isinstance(each, kind) and m5.proxy.isproxy(each.clk_domain):
                for name in filter(each._params.has_key, names):
                    setattr(each, name, int(getattr(each, name)) * _UNCORE_RATIO)
        if has_prefetcher(each) and has_its_first_mshrs(each):
            each.mshrs = each.tgts_per_mshr = int(each.mshrs) + _PREFETCH_MSHRS


def has_prefetcher(part: Any) -> bool:
    return isinstance(part, BaseCache) and part.prefetcher is not m5.params.NULL


def has_its_first_mshrs(cache: Any) -> bool:
    """Whether it has just those that the machine's misses need."""
    return bool(int(cache.mshrs) == getattr(cache, "_misses", None))


def _connect_walkers(mmu: Any, ports: Any) -> None:
    if hasattr(mmu, "walker"):  # from gem5 25.1, one serves code and data
        mmu.walker.port = ports
    else:
        mmu.connectWalkerPorts(ports, ports)


def _clock(system: System, ticks: int) -> SrcClockDomain:
    return SrcClockDomain(clock=f"{ticks}ps", voltage_domain=system.voltage)


def _memory_cycles(machine: dict[str, Any]) -> int:
    """A fill, or an uncached access where there are any. The caches add the rest of a fill."""
    fill, transfer = (machine["memory"][name] for name in ("line_fill_cycles", "transfer_cycles"))
    if machine["icache"]["size"] and machine["dcache"]["size"]:
        return int(fill)
    return int(fill // 2 if transfer is None else transfer)


def _add_memories(system: System, machine: dict[str, Any], hide_program: bool) -> None:
    def memory(start: int, size: int, cycles: int) -> SimpleMemory:
        # It moves one line in the time of one access, so two fills never overlap.
        bytes_a_second = 10**12 // max(cycles * CYCLE_TICKS // line_bytes(machine), 1)
        return SimpleMemory(
            range=AddrRange(start, size=size),
            latency=f"{cycles * CYCLE_TICKS}ps",
            bandwidth=f"{bytes_a_second}B/s",
            port=system.membus.mem_side_ports,
        )

    cycles = _memory_cycles(machine)
    system.memory = memory(0, _ADDRESS_SPACE, cycles)
    system.memory.conf_table_reported = False  # so gem5 hands out none of its pages
    system.page_pool = memory(_ADDRESS_SPACE, _POOL_BYTES, 0 if hide_program else cycles)
    system.mem_ranges = [system.memory.range, system.page_pool.range]
    system.mmap_using_noreserve = True


def _add_caches(system: System, machine: dict[str, Any], routed: Sequence[Span], top: int) -> None:
    system.fetch_bus = NoncoherentXBar(default=system.membus.cpu_side_ports, **_NO_DELAY)
    system.data_bus = NoncoherentXBar(default=system.membus.cpu_side_ports, **_NO_DELAY)
    system.cpu.icache_port = system.fetch_bus.cpu_side_ports
    system.cpu.dcache_port = system.data_bus.cpu_side_ports

    edges = sorted([0, *(edge for span in routed for edge in span), top])
    not_routed = [edges[at : at + 2] for at in range(0, len(edges), 2) if edges[at] < edges[at + 1]]
    rest_of_fill = machine["memory"]["line_fill_cycles"] - _memory_cycles(machine)
    behind = system.membus
    if machine["l2"]["size"]:
        system.l2_bus = behind = CoherentXBar(snoop_response_latency=0, **_NO_DELAY)
        system.l2 = _cache(machine["l2"], [(0, top)], _L2_MSHRS)
        system.l2.tag_latency = machine["l2"]["hit_cycles"]
        system.l2.cpu_side = behind.mem_side_ports
        system.l2.mem_side = system.membus.cpu_side_ports
    for name, bus, owned, misses in (
        ("icache", system.fetch_bus, [(0, top)], 1),
        ("dcache", system.data_bus, not_routed, fill_buffers(machine) or 1),
        ("minicache", system.data_bus, routed, fill_buffers(machine) or 1),
    ):
        if machine[name]["size"] and owned:
            cache = _cache(machine[name], owned, misses)
            cache.is_read_only = name == "icache"
            cache.response_latency = max(rest_of_fill, 0)
            setattr(system, name, cache)
            cache.cpu_side = bus.mem_side_ports
            cache.mem_side = behind.cpu_side_ports


def _cache(fields: dict[str, Any], owned: Sequence[Span], misses: int) -> Cache:
    """It blocks once that many `misses` are under way."""
    policy, parameters = POLICIES[fields["policy"]]
    cache = Cache(
        size=f"{fields['size']}B",
        assoc=fields["ways"],
        replacement_policy=getattr(m5.objects, policy)(**parameters),
        addr_ranges=[AddrRange(start, size=end - start) for start, end in owned],
        tag_latency=0,
        data_latency=0,
        response_latency=0,
        mshrs=misses,
        tgts_per_mshr=misses,
    )
    cache._misses = misses
    if fields["prefetch"] != "none":
        prefetcher, parameters = PREFETCHERS[fields["prefetch"]]
        cache.prefetcher = getattr(m5.objects, prefetcher)(degree=1, **parameters)
    return cache
