"""The ideal machine: the TMS320C6201's eight functional units and its latencies.

Which unit does what is from section 3.4 of Wollinger et al., "How Well Are High-End DSPs Suited
for the AES Algorithms?". The latencies are those of GCC's model of the C6000 (c6x-sched.md).
"""

import math
from collections.abc import Mapping
from enum import Enum
from itertools import combinations

UNIT_TYPES = "LSMD"
UNITS_OF_EACH_TYPE = 2


class Kind(Enum):
    """A kind of operation: the types of unit that can run it, and the cycles to its result."""

    ADD = ("LSD", 1)
    LOGIC = ("LS", 1)
    COMPARE = ("L", 1)
    SHIFT_OR_BRANCH = ("S", 1)
    MULTIPLY = ("M", 2)
    LOAD = ("D", 5)
    STORE = ("D", 1)

    def __init__(self, units: str, latency: int) -> None:
        self.units = frozenset(units)
        self.latency = latency


# For each group of unit types: how many units it has, and the kinds that can run nowhere else.
_GROUPS = [
    (UNITS_OF_EACH_TYPE * size, [kind for kind in Kind if kind.units <= set(group)])
    for size in range(1, len(UNIT_TYPES) + 1)
    for group in combinations(UNIT_TYPES, size)
]


def issue_cycles(counts: Mapping[Kind, int]) -> int:
    """The fewest cycles in which the units can start these operations, if none waits for another.

    By Hall's theorem they fit exactly when no group of units is given more than it has room for.
    """
    return max(
        math.ceil(sum(counts.get(kind, 0) for kind in kinds) / units) for units, kinds in _GROUPS
    )
