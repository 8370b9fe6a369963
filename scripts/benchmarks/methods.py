"""What each of the built-in engine's faster methods is worth."""

from collections.abc import Iterator
from functools import partial

from common import Row, seconds, size

from coldcache.engines import builtin
from coldcache.engines._native import Method
from coldcache.engines.simulate import simulate
from coldcache.experiments.experiment import experiment
from coldcache.experiments.trials import draw_trials


def measure() -> Iterator[Row]:
    subject, blocks = experiment("aes-ttable"), size(50_000)
    trial = draw_trials(subject, 1, blocks=blocks)

    def run(method: Method) -> None:
        usual, builtin.METHOD = builtin.METHOD, method
        simulate(subject, trial, jobs=1)
        builtin.METHOD = usual

    run(Method.HOST_CODE)  # compiles
    methods = (Method.STEPPER, Method.BLOCKS, Method.HOST_CODE)
    stepper, in_blocks, host_code = seconds(*(partial(run, method) for method in methods))
    detail = f"{blocks:,} `aes-ttable` blocks take the stepper {stepper:.2f} s"
    yield Row("Speed of blocks over the stepper's", stepper / in_blocks, detail=detail)
    yield Row("Speed of host code over that of blocks", in_blocks / host_code)
