"""Derives Boolean circuits for Serpent's S-boxes and prints them as C.

    python workloads/serpent/derive_logic.py > workloads/serpent/sbox_logic.h

A signal is a truth table of 16 bits, and a gate is one ARM instruction: AND, ORR, EOR, BIC or MVN.
A beam search adds one output at a time, by the cheapest formulas over the signals that it has.
The circuits are short, but not proved shortest. The search takes minutes, so no build runs it.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Anderson, Biham and Knudsen, "Serpent: A Proposal for the Advanced Encryption Standard".
SBOXES = [
    [int(digit, 16) for digit in row]
    for row in (
        "38f1a65bed42709c",
        "fc27905a1be86d34",
        "86793cafd1e40b52",
        "0fb8c963d124a75e",
        "1f83c0b6254a9e7d",
        "f52b4a9c03e8d671",
        "72c5846be91fd3a0",
        "1df0e82b74ca9356",
    )
]

BEAM_WIDTH = 200
DRAWS_PER_OUTPUT = 12
ONES = 0xFFFF
UNREACHED = 99
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "{0} ^ {1}": lambda a, b: a ^ b,
    "{0} & {1}": lambda a, b: a & b,
    "{0} | {1}": lambda a, b: a | b,
    "{0} & ~{1}": lambda a, b: a & ~b,
    "{1} & ~{0}": lambda a, b: b & ~a,
}

Gate = tuple[str, int, int]
Circuit = dict[int, Gate]  # from each signal to the gate that makes it, in order of use


def truth_tables(box: Sequence[int]) -> list[int]:
    return [sum((box[x] >> bit & 1) << x for x in range(16)) for bit in range(4)]


INPUTS = truth_tables(range(16))


class Formulas:
    """Every signal within three gates of a circuit's own."""

    def __init__(self, circuit: Circuit) -> None:
        self.cost = np.full(ONES + 1, UNREACHED, dtype=np.uint8)
        self.levels: list[NDArray[np.intp]] = [np.array([ONES, *INPUTS, *circuit])]
        self.cost[self.levels[0]] = 0
        for gates in (1, 2, 3):
            reached = np.zeros(ONES + 1, dtype=bool)
            for _, _, _, signals in self._combinations(gates):
                reached[signals] = True
            self.levels.append(np.flatnonzero(reached & (self.cost == UNREACHED)))
            self.cost[self.levels[gates]] = gates

    def _combinations(self, gates: int) -> Iterator[tuple[str, Any, Any, Any]]:
        for left_gates in range((gates + 1) // 2):
            left, right = self.levels[left_gates], self.levels[gates - 1 - left_gates]
            for text, operator in OPERATORS.items():
                yield text, left, right, operator(left[:, None], right)

    def last_gates(self, signal: int) -> list[Gate]:
        """The gates in which a cheapest formula for `signal` can end."""
        if self.cost[signal] != UNREACHED:
            return [
                (text, int(left[i]), int(right[j]))
                for text, left, right, signals in self._combinations(int(self.cost[signal]))
                for i, j in np.argwhere(signals == signal)
            ]
        # Further out, only an XOR of two known formulas can be found quickly.
        known = np.concatenate(self.levels)
        total = self.cost[known] + self.cost[known ^ signal]
        if total.min() >= UNREACHED:
            return []
        return [("{0} ^ {1}", int(a), int(a) ^ signal) for a in known[total == total.min()]]

    def add(self, circuit: Circuit, signal: int, gate: Gate, chance: random.Random) -> None:
        for operand in gate[1:]:
            if self.cost[operand] and operand not in circuit:
                self.add(circuit, operand, chance.choice(self.last_gates(operand)), chance)
        circuit.setdefault(signal, gate)


def extensions(circuit: Circuit, outputs: list[int], chance: random.Random) -> Iterator[Circuit]:
    """Circuits that make one more of the outputs."""
    missing = [output for output in outputs if output not in circuit]
    if not missing:
        yield circuit
    formulas = Formulas(circuit)
    for output in missing:
        gates = formulas.last_gates(output)
        for gate in chance.choices(gates, k=DRAWS_PER_OUTPUT) if gates else ():
            extended = dict(circuit)
            formulas.add(extended, output, gate, chance)
            yield extended


def size_and_depth(circuit: Circuit) -> tuple[int, int]:
    depth: dict[int, int] = {}
    for signal, (_, left, right) in circuit.items():
        depth[signal] = 1 + max(depth.get(left, 0), depth.get(right, 0))
    return len(circuit), max(depth.values())


def derive(box: Sequence[int], beam_width: int = BEAM_WIDTH) -> Circuit:
    chance = random.Random(0)
    outputs = truth_tables(box)
    beam: list[Circuit] = [{}]
    for _ in outputs:
        distinct = {
            frozenset(extended): extended
            for circuit in beam
            for extended in extensions(circuit, outputs, chance)
        }
        beam = sorted(distinct.values(), key=lambda c: (len(c), chance.random()))[:beam_width]
    return min(beam, key=size_and_depth)


def as_c(name: str, box: Sequence[int], circuit: Circuit) -> str:
    names = {signal: f"x.word[{bit}]" for bit, signal in enumerate(INPUTS)}
    names |= {signal: f"t{number}" for number, signal in enumerate(circuit)}
    lines = ["// {} gates, {} deep.".format(*size_and_depth(circuit))]
    lines.append(f"INLINE Block {name}(Block x) {{")
    for signal, (text, left, right) in circuit.items():
        if ONES in (left, right):
            value = f"~{names[signal ^ ONES]}"
        else:
            value = text.format(names[left], names[right])
        lines.append(f"    const uint32_t {names[signal]} = {value};")
    results = ", ".join(names[output] for output in truth_tables(box))
    return "\n".join([*lines, f"    return (Block){{{{{results}}}}};", "}"])


def main() -> None:
    print("// Written by derive_logic.py. Each function applies an S-box to 32 nibbles at once:")
    print("// bit i of every nibble is in word i.")
    print('#pragma once\n\n#include "../common/blocks.h"')
    for number, box in enumerate(SBOXES):
        inverse = [box.index(value) for value in range(16)]
        for name, table in ((f"sbox{number}", box), (f"inverse_sbox{number}", inverse)):
            print(f"\n{as_c(name, table, derive(table))}", flush=True)


if __name__ == "__main__":
    main()
