"""Which calls each instruction of a run is under."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coldcache.analyses.leak.instructions import is_branch, is_call
from coldcache.experiments.guest import STACK_BYTES
from coldcache.program.image import Image

Path = NDArray[np.uint32]  # the pc of each instruction of a run
Calls = tuple[int, ...]  # the address of each call, the outermost first

# A deeper stack cannot fit, so past it a BL is only a jump.
_DEEPEST = STACK_BYTES // 4
# Each measured call starts this far below the last one, so that its end looks like a return.
CALL_LEVELS = 2 * _DEEPEST


class Stacks(NamedTuple):
    """For each instruction."""

    levels: NDArray[np.int64]  # one more in a callee than in its caller
    chains: NDArray[np.int32]  # its place in `CallChains.calls`


class CallChains:
    """The chains of calls that have been seen. Recursion is cut short, so they stay few."""

    def __init__(self, image: Image) -> None:
        self.calls: list[Calls] = [()]
        self.extend = cache(self._extend)
        self.is_call = cache(partial(is_call, image))
        self.is_branch = cache(partial(is_branch, image))
        self.is_tail_call = cache(self._is_tail_call)
        self.returns_past = cache(self._returns_past)
        self.entries = np.unique([symbol.entry for symbol in image.symbols if symbol.is_function])
        self._image = image
        self._places: dict[Calls, int] = {(): 0}

    def _is_tail_call(self, source: int, target: int) -> bool:
        caller, callee = map(self._image.symbols.at, (source, target))
        if caller is None or callee is None or callee.entry != target:
            return False
        return not caller.address <= target < caller.end

    def _returns_past(self, source: int, target: int, expected: int) -> bool:
        """As the helpers for Thumb's switch statements do, to elsewhere in their caller."""
        callee, reached, caller = map(self._image.symbols.at, (source, target, expected))
        return (
            reached == caller != callee
            and not self.is_call(source)
            and caller is not None
            and target != caller.entry
        )

    def _extend(self, chain: int, call: int) -> int:
        calls = (*self.calls[chain], call)
        calls = calls[: calls.index(call) + 1]
        if calls not in self._places:
            self._places[calls] = len(self.calls)
            self.calls.append(calls)
        return self._places[calls]


class StackWalker:
    """Follows one run, a piece at a time. `call_ends` count instructions from its start."""

    def __init__(self, chains: CallChains, call_ends: NDArray[np.int64]) -> None:
        self._chains = chains
        self._call_ends = np.unique(call_ends)
        self._done = 0
        self._level = self._chain = 0
        self._returns: list[tuple[int, int]] = []  # an address, and the chain there

    def walk(self, path: Path, following: Path) -> Stacks:
        """The first of `path` is the last of the piece before, if there was one.

        `following` has the address just after each instruction but that last.
        """
        ends = self._call_ends - self._done - 1
        ends = ends[(ends >= 0) & (ends < len(path) - 1)]
        steps = np.union1d(self._notable_jumps(path, following), ends)
        levels, chains = [self._level], [self._chain]
        facts = (path[steps], path[steps + 1], following[steps], np.isin(steps, ends))
        for source, target, after, is_end in zip(*(each.tolist() for each in facts), strict=True):
            if is_end:
                self._level -= len(self._returns) + CALL_LEVELS
                self._chain, self._returns = 0, []
            else:
                self._jump(source, target, after)
            levels.append(self._level)
            chains.append(self._chain)
        self._done += len(path) - 1
        lengths = np.diff(np.concatenate([[0], steps + 1, [len(path)]]))
        return Stacks(
            np.repeat(np.array(levels, np.int64), lengths),
            np.repeat(np.array(chains, np.int32), lengths),
        )

    def _notable_jumps(self, path: Path, following: Path) -> NDArray[np.intp]:
        """Leaves out plain branches, of which a long loop has millions."""
        jumps = np.flatnonzero(path[1:] != following)
        sources, places = np.unique(path[jumps], return_inverse=True)
        is_plain = np.array([*map(self._chains.is_branch, sources.tolist())], bool)[places]
        return jumps.compress(~is_plain | np.isin(path[jumps + 1], self._chains.entries))

    def _jump(self, source: int, target: int, after: int) -> None:
        chains = self._chains
        expected = self._returns[-1][0] if self._returns else None
        if (
            expected is not None
            and not chains.is_branch(source)
            and (target == expected or chains.returns_past(source, target, expected))
        ):
            self._level, self._chain = self._level - 1, self._returns.pop()[1]
        elif chains.is_call(source) and len(self._returns) < _DEEPEST:
            self._returns.append((after, self._chain))
            self._level, self._chain = self._level + 1, chains.extend(self._chain, source)
        elif chains.is_tail_call(source, target):
            self._chain = chains.extend(self._chain, source)
