"""A leak's proof: two `run` commands that differ only in the secret."""

import shlex
from dataclasses import dataclass, replace
from functools import partial

from coldcache.analyses.leak.sampler import Sampler
from coldcache.errors import EngineError
from coldcache.experiments.options import as_flags
from coldcache.experiments.trials import Trials, draw_trials, is_given
from coldcache.observers.base import Observer
from coldcache.observers.watching import outline

_ALWAYS_SPELT = 256  # hex digits; longer values are left to the seed, where that gives them


@dataclass(frozen=True)
class WitnessRun:
    command: str
    key: str
    input: str
    seed: int
    sees: str
    digest: str


Witness = tuple[WitnessRun, WitnessRun]


def witness(sampler: Sampler, observer: Observer, pair: Trials) -> Witness:
    """Repeats each run alone, from just what its command says, and checks that they differ."""
    first, second = (_run(sampler, observer, pair[side : side + 1]) for side in (0, 1))
    if first.digest == second.digest:
        raise EngineError(
            "Two runs looked different in a batch but alike on their own, so the engine does not "
            f"repeat itself and no verdict can be given:\n{first.command}\n{second.command}"
        )
    return first, second


def _run(sampler: Sampler, observer: Observer, trial: Trials) -> WitnessRun:
    subject, seed = sampler.experiment, int(trial.seeds[0])
    draw = partial(draw_trials, subject, 1, blocks=sampler.blocks, seed=seed)
    own, drawn = (_drawn_bytes(each) for each in (trial, draw()))
    given = {
        name: digits
        for name, digits in own.items()
        if digits and (len(digits) <= _ALWAYS_SPELT or digits != drawn[name])
    }
    again = draw(key=given.get("key"), input=given.get("input"))
    again = replace(again, swapped=trial.swapped, shared=trial.shared)
    for flag, rows in (("swap", trial.swapped), ("public", trial.shared)):
        if rows is not None and is_given(rows):
            given[flag] = bytes(rows[0, 4:]).hex()
    seen = outline(subject, observer, again)
    blocks = sampler.blocks if sampler.blocks > 1 else None
    flags = as_flags({"observer": observer.name, "blocks": blocks, "seed": seed, **given})
    command = shlex.join(["coldcache", "run", *subject.arguments(), *flags])
    return WitnessRun(command, own["key"], own["input"], seed, seen.summary, seen.digest)


def _drawn_bytes(trial: Trials) -> dict[str, str]:
    return {"key": bytes(trial.keys[0]).hex(), "input": bytes(trial.inputs[0, 0]).hex()}
