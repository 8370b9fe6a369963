"""Finding which of many ranges hold a point, without looking at them all."""

import bisect
from collections.abc import Iterable
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Intervals(Generic[_Value]):
    """Values, each with a start and an end that is not its own. They may nest and overlap."""

    def __init__(self, items: Iterable[tuple[int, int, _Value]]) -> None:
        by_start: dict[int, list[tuple[int, _Value]]] = {}
        for start, end, value in items:
            by_start.setdefault(start, []).append((end, value))
        self._starts = sorted(by_start)
        self._groups = [by_start[start] for start in self._starts]
        self._ends = [max(end for end, _ in group) for group in self._groups]
        self._outer: list[int] = []  # for each group, the nearest earlier one that ends later
        for index, end in enumerate(self._ends):
            self._outer.append(self._ending_after(end, index - 1))

    def innermost(self, point: int) -> list[_Value]:
        """Of those that hold `point`, the ones that start last, in the order given."""
        index = self._ending_after(point, bisect.bisect_right(self._starts, point) - 1)
        return [value for end, value in self._groups[index] if point < end] if index >= 0 else []

    def _ending_after(self, point: int, index: int) -> int:
        while index >= 0 and self._ends[index] <= point:
            index = self._outer[index]
        return index
