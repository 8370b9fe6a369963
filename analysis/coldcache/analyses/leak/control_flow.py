"""Lining up two runs that part at a branch.

They meet again at the branch's immediate post-dominator. From there they are in the same pass of
any loop, so a lookup by public data is compared with itself and is not blamed.
"""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.leak.instructions import is_call
from coldcache.workload.image import Image

Path = NDArray[np.uint32]  # the pc of each instruction of a run

_EXIT = -1


@dataclass(frozen=True)
class Fork:
    """Each run's instructions from the branch where they part until they meet again."""

    first: range
    second: range


def first_fork(first: Path, second: Path) -> Fork | None:
    """Where the runs first part, as if they never met again. It is quick to find."""
    shared = min(len(first), len(second))
    parted = np.flatnonzero(first[:shared] != second[:shared])
    if not len(parted) and len(first) == len(second):
        return None
    branch = (int(parted[0]) if len(parted) else shared) - 1
    return Fork(range(branch, len(first)), range(branch, len(second)))


class ControlFlow:
    """The graph of the paths seen so far. A node is an instruction under one chain of calls."""

    def __init__(self, image: Image) -> None:
        self._calls = cache(partial(is_call, image))
        self._chains: dict[tuple[int, ...], int] = {}
        self._edges: set[tuple[int, int]] = set()
        self._meets: dict[int, int] = {}

    def learn(self, path: Path) -> list[int]:
        """Adds a path to the graph, and returns its nodes."""
        nodes = [*(self._chain_of_each(path) << 32 | path).tolist(), _EXIT]
        known = len(self._edges)
        self._edges.update(pairwise(nodes))
        if len(self._edges) > known:
            self._meets = {}
        return nodes

    def forks(self, first: list[int], second: list[int]) -> list[Fork]:
        """Every place where two learnt paths part."""
        forks = []
        here = there = 0
        while first[here] != _EXIT or second[there] != _EXIT:
            if first[here] == second[there]:
                here, there = here + 1, there + 1
                continue
            meeting = self._meeting(first[here - 1])
            ends = first.index(meeting, here), second.index(meeting, there)
            forks.append(Fork(range(here - 1, ends[0]), range(there - 1, ends[1])))
            here, there = ends
        return forks

    def _meeting(self, node: int) -> int:
        if not self._meets:
            import networkx

            backwards = networkx.DiGraph([(after, before) for before, after in self._edges])
            self._meets = networkx.immediate_dominators(backwards, _EXIT)
        return self._meets[node]

    def _chain_of_each(self, path: Path) -> NDArray[np.int64]:
        jumps = np.flatnonzero(path[1:] != path[:-1] + 4)
        returns: tuple[int, ...] = ()
        chains = [self._chains.setdefault(returns, len(self._chains))]
        for source, target in zip(path[jumps].tolist(), path[jumps + 1].tolist(), strict=True):
            if returns and target == returns[-1]:
                returns = returns[:-1]
            elif self._calls(source):
                returns = (*returns, source + 4)
            chains.append(self._chains.setdefault(returns, len(self._chains)))
        return np.repeat(np.array(chains, np.int64), np.diff([0, *(jumps + 1), len(path)]))
