"""Locked lines, which gem5's caches lack: they lie in a cache of their own beside the main one.

The main cache loses the ways that they take. Where its sets lose unequal numbers, it becomes
several caches, each with the sets that have as many ways left.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from faults import SetupFault
from m5.objects import LRURP, AddrRange, BaseXBar, Cache, TreePLRURP
from m5.SimObject import SimObject
from system import Span, has_prefetcher, sets_of, without

_TIMING = ("tag_latency", "data_latency", "response_latency", "sequential_access")


def lock(system: Any, name: str, spans: Sequence[Span], *, by_way: bool) -> None:
    """Call it after any script, so that it acts on the script's cache."""
    main, line = getattr(system, name), int(system.cache_line_size)
    bus, behind = main.cpu_side.peer.simobj, main.mem_side.peer.simobj
    if not (sets := sets_of(main, system)) or not isinstance(bus, BaseXBar):
        raise SetupFault(f"--lock needs {name} to have plain sets, and to be next to its bus")
    lines = [address for span in spans for address in range(*span, line)]  # type: ignore[call-overload]
    taken = Counter(address // line % sets for address in lines)
    by_ways = defaultdict(list)
    for number in range(sets):
        lost = max(taken.values()) if by_way else taken[number]
        by_ways[int(main.assoc) - lost].append(number)
    if min(by_ways) < 1:
        raise SetupFault(f"--lock would leave a set of the script's {name} with no free way")
    if isinstance(main.replacement_policy, TreePLRURP) and any(
        n & n - 1 or n == 1 for n in by_ways
    ):
        raise SetupFault(f"gem5's plru needs 2, 4, 8 or more ways, which --lock takes from {name}")
    if len(by_ways) > 1 and (has_prefetcher(main) or not isinstance(behind, BaseXBar)):
        raise SetupFault(
            f"gem5 can lock single lines only where {name} has no prefetcher, and a bus behind it. "
            f"Add --set {name}.lock_step=way"
        )

    owned = without([(int(each.start), int(each.end)) for each in main.addr_ranges], spans)
    for index, (ways, numbers) in enumerate(sorted(by_ways.items(), reverse=True)):
        part = _copy(main) if index else main
        part.assoc, part.size = ways, f"{sets * ways * line}B"
        part.addr_ranges = [*_ranges(owned, numbers, sets, line)]
        if index:
            _add(system, f"{name}_part{index}", part, name, bus, behind)
    side = Cache(
        size=f"{len(lines) * line}B",
        assoc=len(lines),
        replacement_policy=LRURP(),
        addr_ranges=[AddrRange(start, size=end - start) for start, end in spans],
        is_read_only=main.is_read_only,
        mshrs=1,
        tgts_per_mshr=1,
        **{field: getattr(main, field) for field in _TIMING},
    )
    side._is_locked = True
    _add(system, f"{name}_locked", side, name, bus, system.membus)


def _add(system: Any, name: str, cache: Any, role: str, bus: Any, behind: Any) -> None:
    cache._role = role
    setattr(system, name, cache)
    cache.cpu_side, cache.mem_side = bus.mem_side_ports, behind.cpu_side_ports


def _ranges(owned: Sequence[Span], numbers: Sequence[int], sets: int, line: int) -> Iterator[Any]:
    masks = [line << bit for bit in range(sets.bit_length() - 1)]
    for start, end in owned:
        if len(numbers) == sets:
            yield AddrRange(start, size=end - start)
        else:
            yield from (
                AddrRange(start, size=end - start, masks=masks, intlvMatch=each) for each in numbers
            )


def _copy(part: Any) -> Any:
    """Without its ports. gem5's own way of cloning copies the whole system."""
    values = {name: getattr(part, name) for name in part._values.local}
    children = {name: _copy(each) for name, each in values.items() if isinstance(each, SimObject)}
    return type(part)(**{**values, **children})
