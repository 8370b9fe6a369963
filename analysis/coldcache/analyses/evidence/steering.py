"""Trials that make a comparison come out equal, which chance never would.

A tainted run gives the operands of each test that a secret or an input reaches. One of them is
often a plain copy of some bytes of the input or the key, and those are changed to the other.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from coldcache.analyses.evidence.sampler import Sampler, Stream
from coldcache.analyses.proof.tracking import track
from coldcache.engines.taint import Answer
from coldcache.experiments.trials import Trials, pin
from coldcache.observers import OBSERVERS

_ROUNDS = 4  # each may pass one more test
_MOST_IN_A_ROUND = 48
_WORK = 1 << 25  # instructions, in all
_WORDS_TRIED = 16  # where no operand is a copy
_MASK = 0xFFFF_FFFF


class Edit(NamedTuple):
    is_key: bool  # or else it is of the first block
    start: int
    data: bytes


Route = tuple[Edit, ...]  # from the first random trial to a steered one


def steer(sampler: Sampler, instructions: int) -> list[Route]:
    """To first runs for pairs, as far as the comparisons offer any."""
    if not sampler.engine.tracks_taint:
        return []
    affordable = _WORK // instructions
    found: list[Route] = []
    routes: list[Route] = [()]
    known: set[tuple[int, int, int]] = set()
    for _ in range(_ROUNDS):
        if not 0 < len(routes) <= affordable:
            break
        affordable -= len(routes)
        offers: list[list[Route]] = []
        for route, trial, answer in _tracked(sampler, routes):
            found += [route] * bool(route and not answer.failure)  # one that fails shows nothing
            branches = (*answer.reaches, *answer.gaps)
            tests = [(each.pc, *pair) for each in branches for pair in each.compared[::-1]]
            for pc, left, right in dict.fromkeys(tests):
                is_new = left != right and (pc, left, right) not in known
                if is_new and len(offers) < _MOST_IN_A_ROUND:
                    own = [(*route, edit) for edit in _edits(sampler, trial, left, right)]
                    offers += filter(None, [own])
                known.add((pc, left, right))
        in_turn = filter(None, chain.from_iterable(zip_longest(*offers)))
        routes = list(islice(in_turn, _MOST_IN_A_ROUND))
    return found + list(filter(None, routes))


def follow(sampler: Sampler, routes: Sequence[Route]) -> Trials:
    trials = sampler.draw_pinned(Stream.PAIRS, np.zeros(len(routes), np.intp))
    for index, route in enumerate(routes):
        for is_key, start, data in route:
            row = trials.keys[index] if is_key else trials.inputs[index, 0]
            row[start : start + len(data)] = np.frombuffer(data, np.uint8)
    if sampler.key is None and sampler.input is None:
        pin(sampler.experiment, trials, secrets=True)
    return trials


def _tracked(sampler: Sampler, routes: Sequence[Route]) -> Iterator[tuple[Route, Trials, Answer]]:
    for span in sampler.spans(len(routes)):
        batch = follow(sampler, own := routes[span.start : span.stop])
        answers = track(
            sampler.experiment, OBSERVERS["exact"], batch, sampler.jobs, explores=False,
            max_instructions=_WORK,
        ).answers  # fmt: skip
        yield from ((own[row], batch[row : row + 1], each) for row, each in enumerate(answers))


def _edits(sampler: Sampler, trial: Trials, left: int, right: int) -> Iterator[Edit]:
    sides = ((False, sampler.input, trial.inputs[0, 0]), (True, sampler.key, trial.keys[0]))
    free = {is_key: bytes(row) for is_key, given, row in sides if given is None}
    for edits in (_copies, _differences):
        for is_key, row in free.items():
            yield from (Edit(is_key, *each) for each in edits(row, left, right))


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
