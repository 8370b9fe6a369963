"""Whether a clean `time` verdict rests on multiply timing that is unconfirmed or not modelled."""

from coldcache.analyses.leak.pairs import edge_pairs, random_pairs, select
from coldcache.analyses.leak.sampler import Sampler
from coldcache.engines.simulate import simulate
from coldcache.errors import GuestError
from coldcache.experiments.experiment import Experiment, on_default_engine
from coldcache.experiments.trials import Trials

_MOST_PAIRS = 64  # of each sort


def multiply_caveat(sampler: Sampler, trials: int) -> str | None:
    machine, engine = sampler.experiment.machine, sampler.engine
    if machine.core.multiply_steps_confirmed and engine.follows_machine:
        return None
    try:
        if not _secret_sets_a_width(sampler, min(trials, _MOST_PAIRS)):
            return None
    except GuestError:  # gem5 runs code that the built-in engine cannot
        return (
            f"{engine.name} does not model the timing of this code's multiplies or divisions. On a "
            "real core it may depend on their operands."
        )
    if engine.untimed_multiplies:
        return f"The secret reaches a multiply, and {engine.untimed_multiplies}"
    if machine.core.multiply_steps_confirmed:
        return None
    return (
        f"The secret reaches a multiply, and the multiply timing of {machine.name} is unconfirmed: "
        "with other core.multiply_step_bits, time would show it."
    )


def _secret_sets_a_width(sampler: Sampler, count: int) -> bool:
    """A multiplier that takes a cycle for each bit, less one that takes none, shows any width."""

    def with_steps(bits: range) -> Experiment:
        return on_default_engine(sampler.experiment, set={"core.multiply_step_bits": tuple(bits)})

    finest, flat = with_steps(range(1, 33)), with_steps(range(0))
    edges = edge_pairs(sampler, count)
    for span in sampler.batches("multiplies", count, runs=8, events=False):
        pairs = Trials.join([random_pairs(sampler, span), select(edges, span)])
        slow, quick = (
            simulate(each, pairs, per_block=True, jobs=sampler.jobs).counts["issue_cycles"]
            for each in (finest, flat)
        )
        if (slow[::2] - quick[::2] != slow[1::2] - quick[1::2]).any():
            return True
    return False
