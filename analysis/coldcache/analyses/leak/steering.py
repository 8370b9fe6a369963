"""Trials that make a comparison come out equal, which chance never would.

A tainted run gives the operands of each test that a secret or an input reaches. One of them is
often a plain copy of some bytes of the input or the key, and those are changed to the other.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from coldcache.analyses.leak.sampler import Sampler, Stream
from coldcache.analyses.proof.tracking import track
from coldcache.experiments.trials import Trials, pin
from coldcache.observers import OBSERVERS

_ROUNDS = 4  # each may pass one more test
_MOST_IN_A_ROUND = 48
_WORK = 1 << 25  # instructions, in all
_WORDS_TRIED = 16  # where no operand is a copy
_MASK = 0xFFFF_FFFF


def steered(sampler: Sampler, instructions: int) -> Trials | None:
    """First runs for pairs, or None if no comparison offers any."""
    if not sampler.engine.tracks_taint:
        return None
    affordable = _WORK // instructions
    batch = sampler.draw_pinned(Stream.PAIRS, range(1))
    found: list[Trials] = []
    known: set[tuple[int, int, int]] = set()
    for _ in range(_ROUNDS):
        if len(batch) > affordable:
            break
        affordable -= len(batch)
        answers = track(
            sampler.experiment, OBSERVERS["exact"], batch, sampler.jobs, explores=False,
            max_instructions=_WORK,
        ).answers  # fmt: skip
        if found:  # one that fails shows nothing
            found[-1] = batch[np.flatnonzero([not each.failure for each in answers])]
        fresh = []
        for index, answer in enumerate(answers):
            branches = (*answer.reaches, *answer.gaps)
            tests = [(each.pc, *pair) for each in branches for pair in each.compared[::-1]]
            for pc, left, right in dict.fromkeys(tests):
                if left != right and (pc, left, right) not in known:
                    known.add((pc, left, right))
                    fresh.append(_changed(sampler, batch[index : index + 1], left, right))
        if not (changed := list(islice(_in_turn(fresh), _MOST_IN_A_ROUND))):
            break
        found.append(batch := Trials.join(changed))
    return Trials.join(found) if any(map(len, found)) else None


def _in_turn(sources: list[Iterator[Trials]]) -> Iterator[Trials]:
    while sources:
        firsts = [(each, next(each, None)) for each in sources]
        sources = [each for each, first in firsts if first is not None]
        yield from (first for _, first in firsts if first is not None)


def _changed(sampler: Sampler, trial: Trials, left: int, right: int) -> Iterator[Trials]:
    free = [is_key for is_key, given in enumerate((sampler.input, sampler.key)) if given is None]
    for edits in (_copies, _differences):
        for is_key in free:
            for at, data in edits(
                bytes(trial.keys[0] if is_key else trial.inputs[0, 0]), left, right
            ):
                changed = trial[np.zeros(1, np.intp)]
                row = changed.keys[0] if is_key else changed.inputs[0, 0]
                row[at : at + len(data)] = np.frombuffer(data, np.uint8)
                if sampler.key is None and sampler.input is None:
                    pin(sampler.experiment, changed, secrets=True)
                yield changed


def _copies(row: bytes, left: int, right: int) -> Iterator[tuple[int, bytes]]:
    for size in (each for each in (4, 2, 1) if max(left, right) >> 8 * each == 0):
        for old, new in ((left, right), (right, left)):
            for order in ("little", "big") if size > 1 else ("little",):
                if (at := row.find(old.to_bytes(size, order))) >= 0:
                    yield at, new.to_bytes(size, order)


def _differences(row: bytes, left: int, right: int) -> Iterator[tuple[int, bytes]]:
    """For an operand that is a word XORed with, or added to, something else."""
    for at in range(0, min(len(row) - 3, 4 * _WORDS_TRIED), 4):
        word = int.from_bytes(row[at : at + 4], "little")
        for new in (word ^ left ^ right, word + left - right, word + right - left):
            yield at, (new & _MASK).to_bytes(4, "little")
