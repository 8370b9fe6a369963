"""What a long run loses by being watched."""

from collections.abc import Iterator
from functools import partial

from common import Row, Work, seconds, size

from coldcache.analyses.profile import profile
from coldcache.engines.simulate import simulate
from coldcache.experiments.experiment import experiment
from coldcache.experiments.trials import draw_trials
from coldcache.observers import OBSERVERS
from coldcache.observers.watching import watch_digests


def measure() -> Iterator[Row]:
    blocks = size(200_000)
    for machine, ram in (("sa1110", None), ("stm32f407", "const")):
        subject = experiment("aes-ttable", machine=machine, ram=ram)
        trial = draw_trials(subject, 1, blocks=blocks)
        instructions = int(simulate(subject, trial).total("instructions")[0])
        watchers: dict[str, Work] = {
            "the `address` observer": partial(
                watch_digests, subject, [OBSERVERS["address"]], trial, 1
            ),
            "`profile`": partial(profile, subject, blocks=blocks),
            "`profile --miss-curve`": partial(profile, subject, blocks=blocks, miss_curve=True),
        }
        plain, *times = seconds(partial(simulate, subject, trial, jobs=1), *watchers.values())
        for name, time in zip(watchers, times, strict=True):
            detail = f"{instructions / time / 1e6:,.0f} million instructions a second"
            yield Row(
                f"Speed on {machine} under {name}, over a plain run's", plain / time, detail=detail
            )
