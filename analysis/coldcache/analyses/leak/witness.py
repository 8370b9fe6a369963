"""A leak's proof: two `run` commands that differ only in the secret."""

import shlex
from dataclasses import dataclass

from coldcache.analyses.leak.bench import Bench
from coldcache.analyses.observers.base import Observer
from coldcache.analyses.observers.watching import outline
from coldcache.errors import EngineError
from coldcache.experiments.trials import Trials, draw_trials


@dataclass(frozen=True)
class WitnessRun:
    command: str
    key: str
    input: str
    seed: int
    sees: str
    digest: str


def witness(bench: Bench, observer: Observer, pair: Trials) -> tuple[WitnessRun, WitnessRun]:
    """Repeats each run alone, from just what its command says, and checks that they differ."""
    first, second = (_run(bench, observer, pair[side : side + 1]) for side in (0, 1))
    if first.digest == second.digest:
        raise EngineError(
            "Two runs looked different in a batch but alike on their own, so the engine does not "
            f"repeat itself and no verdict can be given:\n{first.command}\n{second.command}"
        )
    return first, second


def _run(bench: Bench, observer: Observer, trial: Trials) -> WitnessRun:
    key, block, seed = (
        bytes(trial.keys[0]).hex(),
        bytes(trial.inputs[0, 0]).hex(),
        int(trial.seeds[0]),
    )
    again = draw_trials(bench.experiment, 1, blocks=bench.blocks, seed=seed, key=key, input=block)
    seen = outline(bench.experiment, observer, again)
    command = ["coldcache", "run", *bench.experiment.arguments(), "--observer", observer.name]
    if bench.blocks > 1:
        command += ["--blocks", str(bench.blocks)]
    command += ["--seed", str(seed), "--key", key, "--input", block]
    return WitnessRun(shlex.join(command), key, block, seed, seen.summary, seen.digest)
