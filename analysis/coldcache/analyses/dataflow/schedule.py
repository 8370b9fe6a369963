"""How long a graph of operations takes on the ideal machine."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from coldcache.analyses.dataflow.units import Kind, issue_cycles


class Node(NamedTuple):
    """An operation. A graph lists each one after those whose results it needs."""

    kind: Kind
    needs: frozenset[int]


def critical_path(graph: Sequence[Node]) -> int:
    """The cycles that the longest chain of results takes, however many units there are."""
    return max(_cycles_to_end(graph), default=0)


def unit_bound(graph: Sequence[Node]) -> int:
    """The cycles that the busiest group of units takes, however short the chains are."""
    return issue_cycles(Counter(node.kind for node in graph))


def scheduled_cycles(graph: Sequence[Node]) -> int:
    """The length of a list schedule, which starts first whatever has the longest chain after it."""
    to_end = _cycles_to_end(graph)
    users: list[list[int]] = [[] for _ in graph]
    for number, node in enumerate(graph):
        for need in node.needs:
            users[need].append(number)
    missing = [len(node.needs) for node in graph]
    ready: dict[Kind, list[tuple[int, int]]] = {kind: [] for kind in Kind}
    finishing: defaultdict[int, list[int]] = defaultdict(list)

    def offer(number: int) -> None:
        if not missing[number]:
            heapq.heappush(ready[graph[number].kind], (-to_end[number], number))

    for number in range(len(graph)):
        offer(number)
    cycle = 0
    while finishing or any(ready.values()):
        for number in _take_one_cycle(ready):
            finishing[cycle + graph[number].kind.latency].append(number)
        cycle += 1
        for number in finishing.pop(cycle, ()):
            for user in users[number]:
                missing[user] -= 1
                offer(user)
    return cycle


def _take_one_cycle(ready: dict[Kind, list[tuple[int, int]]]) -> list[int]:
    """Removes from the heaps the most urgent operations that can start together."""
    taken: list[int] = []
    counts: Counter[Kind] = Counter()
    candidates = {kind for kind, heap in ready.items() if heap}
    while candidates:
        kind = min(candidates, key=lambda kind: ready[kind][0])
        fits = issue_cycles({**counts, kind: counts[kind] + 1}) == 1
        if fits:
            counts[kind] += 1
            taken.append(heapq.heappop(ready[kind])[1])
        if not fits or not ready[kind]:
            candidates.remove(kind)
    return taken


def _cycles_to_end(graph: Sequence[Node]) -> list[int]:
    to_end = [node.kind.latency for node in graph]
    for number in reversed(range(len(graph))):
        for need in graph[number].needs:
            to_end[need] = max(to_end[need], graph[need].kind.latency + to_end[number])
    return to_end
