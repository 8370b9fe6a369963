"""A leak's proof: two `run` commands that differ only in the secret."""

import shlex
from dataclasses import dataclass

from coldcache.analyses.leak.sampler import Sampler
from coldcache.errors import EngineError
from coldcache.experiments.trials import Trials, draw_trials
from coldcache.observers.base import Observer
from coldcache.observers.watching import outline


@dataclass(frozen=True)
class WitnessRun:
    command: str
    key: str
    input: str
    seed: int
    sees: str
    digest: str


def witness(sampler: Sampler, observer: Observer, pair: Trials) -> tuple[WitnessRun, WitnessRun]:
    """Repeats each run alone, from just what its command says, and checks that they differ."""
    first, second = (_run(sampler, observer, pair[side : side + 1]) for side in (0, 1))
    if first.digest == second.digest:
        raise EngineError(
            "Two runs looked different in a batch but alike on their own, so the engine does not "
            f"repeat itself and no verdict can be given:\n{first.command}\n{second.command}"
        )
    return first, second


def _run(sampler: Sampler, observer: Observer, trial: Trials) -> WitnessRun:
    key, block = bytes(trial.keys[0]).hex(), bytes(trial.inputs[0, 0]).hex()
    seed = int(trial.seeds[0])
    again = draw_trials(
        sampler.experiment, 1, blocks=sampler.blocks, seed=seed, key=key, input=block
    )
    seen = outline(sampler.experiment, observer, again)
    command = ["coldcache", "run", *sampler.experiment.arguments(), "--observer", observer.name]
    if sampler.blocks > 1:
        command += ["--blocks", str(sampler.blocks)]
    command += ["--seed", str(seed), "--key", key, "--input", block]
    return WitnessRun(shlex.join(command), key, block, seed, seen.summary, seen.digest)
