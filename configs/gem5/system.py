"""A StrongARM-like system for gem5's syscall-emulation mode, built from a machine file.

    cpu ─┬─ fetch_bus ─── icache ─────┬─ (l2_bus ─ l2) ─ membus ─┬─ memory     below 4 GiB
         └─ data_bus ──┬─ dcache ─────┤                          └─ page_pool  that gem5 hands out
                       └─ minicache ──┘

An address that no cache owns goes from its bus straight to `membus`. A second address space has
`other_memory`, and a second task that interrupts has `other_cpu`.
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
_SECOND_SPACE = 2 * _ADDRESS_SPACE
# Caches and buses run this much faster than the core, so that all of a hit fits in one cycle.
_UNCORE_RATIO = 1000
_NO_DELAY = {"frontend_latency": 0, "forward_latency": 0, "response_latency": 0, "width": 1024}
_LATENCIES = {
    BaseCache: ("tag_latency", "data_latency", "response_latency"),
    BaseXBar: ("frontend_latency", "forward_latency", "response_latency", "snoop_response_latency"),
}
_PLAIN_INDEXES = ("SetAssociative", "TaggedSetAssociative")
_L2_MSHRS = 4
_PREFETCH_MSHRS = 4  # beside those for misses

Span = Sequence[int]  # a first address, and the one after the last


class PlacedProcess(Process):  # type: ignore[misc]
    """A process with some pages at the physical address that equals their virtual one.

    gem5's caches go by physical address, and StrongARM's by virtual address.
    """

    _placed: Sequence[Span] = ()
    _offset = 0  # of a second address space, in whose caches' sets nothing moves

    def initState(self) -> None:
        pages = {
            page
            for start, end in self._placed
            for page in range(start - start % PAGE_BYTES, end, PAGE_BYTES)
        }
        for page in sorted(pages):  # first, or the loader would place them itself
            self.map(page, page + self._offset, PAGE_BYTES, True)
        self.getCCObject().initState()


def make_system(
    machine: dict[str, Any],
    cpu: str,
    command: Sequence[str],
    *,
    routed: Sequence[Span] = (),
    placed: Sequence[Span] = (),
    hide_program: bool = False,
    has_second_space: bool = False,
) -> System:
    """A system that runs `command`, with the `routed` whole lines in the mini-cache.

    `placed` is memory to map beside the program's own. With `hide_program`, only that and the
    routed pages are cached and slow: the program itself takes no part in what is measured.

    Its latencies are in the core's cycles until it is given to `finish`.
    """
    system = System(mem_mode="timing", cache_line_size=line_bytes(machine))
    system.voltage = VoltageDomain()
    system.clk_domain = _clock(system, CYCLE_TICKS // _UNCORE_RATIO)
    system.membus = CoherentXBar(
        snoop_response_latency=0, point_of_coherency=True, point_of_unification=True, **_NO_DELAY
    )
    system.system_port = system.membus.cpu_side_ports
    _add_memories(system, machine, hide_program, has_second_space)
    cached: list[Span] = [(0, _ADDRESS_SPACE + (0 if hide_program else _POOL_BYTES))]
    cached += [(_SECOND_SPACE, _SECOND_SPACE + _ADDRESS_SPACE)] * has_second_space
    _add_caches(system, machine, routed, cached)

    process = PlacedProcess(cmd=list(command))
    process._placed = [*routed, *placed]
    system.workload = SEWorkload.init_compatible(command[0])
    _add_cpu(system, "cpu", machine, cpu, process)
    return system


def add_other_cpu(
    system: System,
    machine: dict[str, Any],
    cpu: str,
    program: str,
    placed: Sequence[Span],
) -> None:
    """Its process has the second address space if there is one, and else shares the first."""
    process = PlacedProcess(cmd=[program], pid=system.cpu.workload[0].pid + 1)
    process._placed, process._offset = placed, _SECOND_SPACE * hasattr(system, "other_memory")
    _add_cpu(system, "other_cpu", machine, cpu, process)


def caches_of(system: System) -> dict[str, Any]:
    """All of them by name, with those of the machine file first."""
    found = {
        each.path().partition(".")[2]: each
        for each in system.descendants()
        if isinstance(each, BaseCache)
    }
    return {**{name: found[name] for name in CACHES if name in found}, **found}


def role_of(cache: Any) -> str:
    """The name that it is counted under. A cache with locked lines is several objects."""
    return str(getattr(cache, "_role", None) or cache.path().partition(".")[2])


def is_locked(cache: Any) -> bool:
    return bool(getattr(cache, "_is_locked", False))


def sets_of(cache: Any, system: System) -> int | None:
    """None unless a line's set is the low bits of its number."""
    index = getattr(cache.tags, "indexing_policy", None)
    if cache.tags.type != "BaseSetAssoc" or index.type not in _PLAIN_INDEXES:  # type: ignore[union-attr]
        return None
    return int(cache.size.value // (int(cache.assoc) * int(system.cache_line_size)))


def without(spans: Sequence[Span], holes: Sequence[Span]) -> list[Span]:
    """Each hole lies within one of the spans."""
    edges = sorted(edge for span in (*spans, *holes) for edge in span)
    return [edges[at : at + 2] for at in range(0, len(edges), 2) if edges[at] < edges[at + 1]]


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


def _add_cpu(system: System, name: str, machine: dict[str, Any], kind: str, process: Any) -> None:
    cpu = make_cpu(kind, machine["core"], line_bytes(machine))
    setattr(system, name, cpu)
    cpu.clk_domain = _clock(system, CYCLE_TICKS)
    if kind == "minor" and not machine["icache"]["size"] and _memory_cycles(machine):
        cpu.fetch1FetchLimit = 1  # or two fetches would wait for memory at once
    cpu.icache_port = system.fetch_bus.cpu_side_ports
    cpu.dcache_port = system.data_bus.cpu_side_ports
    _connect_walkers(cpu.mmu, system.membus.cpu_side_ports)
    cpu.workload = process
    cpu.createInterruptController()
    cpu.createThreads()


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


def _add_memories(
    system: System, machine: dict[str, Any], hide_program: bool, has_second_space: bool
) -> None:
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
    if has_second_space:
        system.other_memory = memory(_SECOND_SPACE, _ADDRESS_SPACE, cycles)
        system.other_memory.conf_table_reported = False
    system.mmap_using_noreserve = True


def _add_caches(
    system: System, machine: dict[str, Any], routed: Sequence[Span], cached: Sequence[Span]
) -> None:
    system.fetch_bus = NoncoherentXBar(default=system.membus.cpu_side_ports, **_NO_DELAY)
    system.data_bus = NoncoherentXBar(default=system.membus.cpu_side_ports, **_NO_DELAY)
    rest_of_fill = machine["memory"]["line_fill_cycles"] - _memory_cycles(machine)
    behind = system.membus
    if machine["l2"]["size"]:
        system.l2_bus = behind = CoherentXBar(snoop_response_latency=0, **_NO_DELAY)
        system.l2 = _cache(machine["l2"], cached, _L2_MSHRS)
        system.l2.tag_latency = machine["l2"]["hit_cycles"]
        system.l2.cpu_side = behind.mem_side_ports
        system.l2.mem_side = system.membus.cpu_side_ports
    for name, bus, owned, misses in (
        ("icache", system.fetch_bus, cached, 1),
        ("dcache", system.data_bus, without(cached, routed), fill_buffers(machine) or 1),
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
