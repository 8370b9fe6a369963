"""The built-in engine's speed beside gem5's, on the same experiment."""

from collections.abc import Callable, Iterator

from common import Row, Unavailable, seconds_each, size

import coldcache
from coldcache.engines.gem5.process import has_gem5
from coldcache.experiments.options import Options

_RESEARCH = ("l2.size=256k", "l2.ways=8", "icache.prefetch=next-line", "dcache.prefetch=stride")


def measure() -> Iterator[Row]:
    if not has_gem5():
        raise Unavailable("needs gem5: set $GEM5, or put gem5.opt on PATH")
    builtin, minor, timing = seconds_each(
        (_message({}), size(200_000)),
        (_message({"engine": "gem5", "cpu": "minor"}), size(1000)),
        (_message({"engine": "gem5", "cpu": "timing"}), size(1000)),
    )
    for cpu, block, target in (("MinorCPU", minor, 200), ("TimingSimpleCPU", timing, None)):
        yield Row(
            f"Built-in engine's speed over gem5's {cpu}, `aes-ttable` blocks, start-up left out",
            block / builtin,
            at_least=target,
            detail=f"{1 / builtin:,.0f} and {1 / block:,.0f} blocks a second on one core",
        )
    builtin, minor = seconds_each(
        (_message({"set": _RESEARCH}), size(100_000)),
        (_message({"set": _RESEARCH, "engine": "gem5"}), size(1000)),
    )
    yield Row(
        "The same over MinorCPU, with a second level and two prefetchers",
        minor / builtin,
        at_least=200,
        detail=f"{1 / builtin:,.0f} and {1 / minor:,.0f} blocks a second on one core",
    )


def _message(options: Options) -> Callable[[int], object]:
    subject = coldcache.experiment("aes-ttable", **options)
    return lambda blocks: coldcache.simulate(
        subject, coldcache.draw_trials(subject, 1, blocks=blocks), jobs=1
    )
