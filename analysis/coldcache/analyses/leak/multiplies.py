"""Whether a clean `time` verdict rests on multiply timing that is unconfirmed or not modelled."""

from coldcache.analyses.leak.bench import Bench
from coldcache.analyses.leak.pairs import edge_pairs, join, random_pairs, select
from coldcache.engines.simulate import simulate
from coldcache.errors import GuestError
from coldcache.experiments.experiment import Experiment, experiment

_MOST_PAIRS = 64  # of each sort


def multiply_caveat(bench: Bench, trials: int) -> str | None:
    machine, engine = bench.experiment.machine, bench.experiment.engine
    if machine.core.multiply_steps_confirmed and engine.engine == "builtin":
        return None
    try:
        if not _secret_sets_a_width(bench, min(trials, _MOST_PAIRS)):
            return None
    except GuestError:  # gem5 runs code that the built-in engine cannot
        return (
            "gem5 does not model the timing of this code's multiplies or divisions. On a real "
            "core it may depend on their operands."
        )
    if engine.engine == "gem5" and engine.cpu == "timing":
        return (
            "The secret reaches a multiply, and gem5's TimingSimpleCPU does not model multiply "
            "timing. Use --cpu minor, or the built-in engine."
        )
    if machine.core.multiply_steps_confirmed:
        return None
    return (
        f"The secret reaches a multiply, and the multiply timing of {machine.name} is unconfirmed: "
        "with other core.multiply_step_bits, time would show it."
    )


def _secret_sets_a_width(bench: Bench, count: int) -> bool:
    """A multiplier that takes a cycle for each bit, less one that takes none, shows any width."""

    def with_steps(bits: range) -> Experiment:
        steps = {"core.multiply_step_bits": tuple(bits)}
        return experiment(
            bench.experiment, engine=None, gem5=None, cpu=None, timeout=None, set=steps
        )

    finest, flat = with_steps(range(1, 33)), with_steps(range(0))
    edges = edge_pairs(bench, count)
    for span in bench.batches("multiplies", count, runs=8, events=False):
        pairs = join([random_pairs(bench, span), select(edges, span)])
        slow, quick = (
            simulate(each, pairs, per_block=True, jobs=bench.jobs).counts["issue_cycles"]
            for each in (finest, flat)
        )
        if (slow[::2] - quick[::2] != slow[1::2] - quick[1::2]).any():
            return True
    return False
