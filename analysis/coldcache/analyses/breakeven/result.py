"""What `breakeven` finds, as numbers and in words."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from coldcache.analyses.breakeven.race import MOST_LISTED, Crossing, Race
from coldcache.analyses.curve import Curve
from coldcache.analyses.curve.confidence import CONFIDENCE
from coldcache.analyses.curve.series import Floats, as_lengths
from coldcache.analyses.document import header
from coldcache.analyses.predict import Prediction
from coldcache.experiments.experiment import Experiment

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_CLOSE = 0.01  # a share of the break-even, which is less than rounding the reason's figures loses


@dataclass(frozen=True, eq=False, repr=False)
class BreakEven:
    """Lengths are in blocks of `block_bytes`, the smaller of the two workloads' blocks."""

    a: Curve
    b: Curve
    race: Race
    max_blocks: int
    seed: int
    break_even: int | None  # None: never
    crossing: float | None
    interval: tuple[float | None, float | None]  # of `crossing`; None: never
    predictions: tuple[Prediction, Prediction] | None
    predicted: Crossing | None
    notes: tuple[str, ...]

    @property
    def block_bytes(self) -> int:
        return self.race.block_bytes

    @property
    def extrapolated(self) -> bool:
        return self.break_even is not None and self.break_even > self.max_blocks

    @property
    def undecided(self) -> bool:
        """Whether either may be the faster for long messages. `break_even` is then only a guess."""
        return self.race.is_undecided

    @cached_property
    def crossings(self) -> tuple[Crossing, ...]:
        return tuple(self.race.crossings())

    @property
    def names(self) -> tuple[str, str]:
        a, b = self.a.experiment.workload, self.b.experiment.workload
        if a.name != b.name:
            return a.name, b.name
        return f"{a.name} (A)", f"{b.name} (B)"

    @property
    def versions(self) -> dict[str, str]:
        both = (self.a.versions, self.b.versions)
        return {key: "; ".join(dict.fromkeys(side[key] for side in both)) for key in both[0]}

    def cycles(self, blocks: ArrayLike) -> tuple[Floats, Floats]:
        """A's and B's mean cycles for messages of these lengths."""
        lengths = as_lengths(blocks)
        return self.a.mean(self.race.calls(0, lengths)), self.b.mean(self.race.calls(1, lengths))

    def per_block(self, field: str = "cycles") -> tuple[float, float]:
        """A's and B's steady count for `block_bytes` of a long message."""
        a, b = (
            curve.steady(field) * self.block_bytes / curve.experiment.workload.block_bytes
            for curve in (self.a, self.b)
        )
        return a, b

    def columns(self, blocks: ArrayLike) -> dict[str, Any]:
        lengths = as_lengths(blocks)
        a, b = self.cycles(lengths)
        columns = {"blocks": lengths, "a_cycles": a, "b_cycles": b}
        for name, edge in (("difference", 0), ("difference_low", -1), ("difference_high", 1)):
            columns[name] = self.race.gap(lengths, edge)
        for side, prediction in enumerate(self.predictions or ()):
            columns[f"{'ab'[side]}_predicted"] = prediction.cycles(self.race.calls(side, lengths))
        return columns

    def table(self) -> "pd.DataFrame":
        """A row for each length up to `max_blocks`."""
        import pandas as pd

        return pd.DataFrame(self.columns(range(1, self.max_blocks + 1)))

    def plot(self) -> "Figure":
        from coldcache.present.breakeven import plot_breakeven

        return plot_breakeven(self)

    def answer(self) -> str:
        a, b = self.names
        if self.undecided:
            return f"Whether {b} or {a} is faster for long messages is undecided."
        if self.break_even == 1:
            return f"{b} is faster than {a} at every length."
        if self.break_even is not None:
            size = f"{self.break_even * self.block_bytes:,} bytes"
            how = f", extrapolated past {self.max_blocks:,}" if self.extrapolated else ""
            return f"{b} is faster than {a} from {self.break_even:,} blocks ({size}) on{how}."
        decided = self.race.decided_at()
        if decided is None:
            return f"{b} never stays faster than {a}: the lead keeps changing."
        if decided == 1:
            return f"{b} is never faster than {a}."
        return f"{b} never stays faster than {a}: it last leads at {_blocks(decided - 1)}."

    def setting(self) -> str:
        """The machine and scenario in a few words."""
        return "; against ".join(dict.fromkeys(describe(c.experiment) for c in (self.a, self.b)))

    def reason(self) -> str:
        """The answer as fixed cost against cost a block, or by the curves where those mislead."""
        name, race = self.names[1], self.race
        fixed, each = self.b.fixed_cycles - self.a.fixed_cycles, race.steady_gap()
        if self.undecided:
            low, high = (_amount(race.steady_gap(edge)) for edge in (-1, 1))
            return f"Over a long message, {name} costs between {low} and {high} a block."
        if self._follows_from(fixed, each):
            return f"{name} costs {_amount(fixed)} to start, and {_amount(each)} a block."
        if self.break_even and self.break_even > 1 and self.crossing:
            length = race.widest_gap(self.break_even)
            deficit = float(race.gap(length)[0])
            gain = deficit / (self.crossing - length) if deficit else -each
            opening = (
                f"{name} is {_size(deficit)} cycles behind at {_blocks(length)}, and makes that up "
                f"at {_size(gain)} a block."
            )
        else:
            opening = f"{name} costs {_amount(float(race.gap(1)[0]))} for 1 block."
        switches = ", switches included" * any(c.steady("switches") for c in (self.a, self.b))
        return f"{opening} Over a long message it costs {_amount(each)} a block{switches}."

    def _follows_from(self, fixed: float, each: float) -> bool:
        """Whether a straight line gives the answer. Switches and a slow warm-up bend the curves."""
        settled = self.break_even or self.race.decided_at()
        if settled is None:
            return False
        side = 1 if self.break_even else -1  # so that the winner's gap falls
        if side * each >= 0:
            return settled == 1 and side * fixed <= 0
        return abs(max(1, math.floor(-fixed / each) + 1) - settled) <= _CLOSE * settled

    def recrossing(self) -> str | None:
        """A sentence on the changes of lead, if there are several."""
        if len(self.crossings) < 2:
            return None
        places = [f"{crossing.blocks:,}" for crossing in self.crossings]
        if len(places) == MOST_LISTED:
            places.insert(-1, "...")
        return f"The curves cross more than once: the lead changes at {', '.join(places)} blocks."

    def to_dict(self) -> dict[str, Any]:
        experiments = {"a": self.a.experiment.to_dict(), "b": self.b.experiment.to_dict()}
        curves = self.columns(range(1, self.max_blocks + 1))
        return {
            **header(experiments, self.seed, self.versions, self.notes),
            "break_even": self.break_even,
            "crossing": self.crossing,
            "undecided": self.undecided,
            "extrapolated": self.extrapolated,
            "interval": list(self.interval),
            "confidence": CONFIDENCE,
            "crossings": [asdict(crossing) for crossing in self.crossings],
            "block_bytes": self.block_bytes,
            "max_blocks": self.max_blocks,
            "trials": self.a.trials,
            "a": self.a.to_dict(),
            "b": self.b.to_dict(),
            "predicted": self._predicted_dict(),
            "curves": {name: column.tolist() for name, column in curves.items()},
        }

    def __repr__(self) -> str:
        return f"<BreakEven: {self.answer()}>"

    def _predicted_dict(self) -> dict[str, Any] | None:
        if self.predictions is None:
            return None
        return {
            "break_even": self.predicted.blocks if self.predicted else None,
            "crossing": self.predicted.at if self.predicted else None,
            "a": self.predictions[0].terms(),
            "b": self.predictions[1].terms(),
        }


def describe(subject: Experiment) -> str:
    scenario = subject.scenario
    words = [subject.machine.name, subject.op, f"{8 * subject.key_bytes}-bit key"]
    words.append(f"{scenario.start} start")
    if scenario.phase == "block":
        words.append("no key set-up")
    if scenario.has_switches and scenario.os != "none":
        words.append(scenario.os)
    if scenario.switch_every:
        size = scenario.switch_every * subject.workload.block_bytes
        words.append(f"a switch every {size:,} bytes")
    if scenario.quantum:
        words.append(f"a switch every {scenario.quantum:,} cycles")
    if subject.engine.engine != "builtin":
        words.append(subject.engine.engine)
    return ", ".join(words)


def _blocks(count: int) -> str:
    return "1 block" if count == 1 else f"{count:,} blocks"


def _amount(cycles: float) -> str:
    if cycles == 0:
        return "the same"
    return f"{_size(cycles)} cycles {'more' if cycles > 0 else 'less'}"


def _size(cycles: float) -> str:
    return f"{abs(cycles):,.0f}" if abs(cycles) >= 10 else f"{abs(cycles):.2g}"
