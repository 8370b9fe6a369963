"""What one engine gives for each case, and for each break-even of the two rivals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

from coldcache.analyses.breakeven import breakeven
from coldcache.analyses.crosscheck.cases import RIVALS, Case
from coldcache.analyses.document import versions
from coldcache.engines.measurements import ACCESSES, COUNTS
from coldcache.engines.simulate import simulate
from coldcache.experiments.experiment import Experiment, experiment
from coldcache.experiments.options import Options
from coldcache.experiments.trials import draw_trials

Figures = dict[str, Any]

_BREAK_EVEN_BLOCKS = 16
_BREAK_EVEN_TRIALS = 8


class Outcome(NamedTuple):
    figures: Figures
    versions: dict[str, str]


@dataclass(frozen=True)
class BreakEvenCase:
    """The break-even of the rivals, in one direction."""

    label: str
    cases: tuple[Case, Case]
    group = "break-even"

    def fingerprint(self, seed: int) -> str:
        return "".join(case.fingerprint(seed)[:8] for case in self.cases)


def make_break_evens(subjects: Sequence[Experiment]) -> list[BreakEvenCase]:
    by_name = {subject.workload.reference: subject for subject in subjects}
    if not set(RIVALS) <= set(by_name):
        return []

    def case(name: str, op: str) -> Case:
        return Case("break-even", name, experiment(by_name[name], op=op), _BREAK_EVEN_BLOCKS)

    a, b = RIVALS
    return [
        BreakEvenCase(f"{a} {b} --op {op}", (case(a, op), case(b, op)))
        for op in by_name[a].workload.names
    ]


def measure(task: Case | BreakEvenCase, seed: int, **engine: Unpack[Options]) -> Outcome:
    """On one core, since tasks run side by side."""
    if isinstance(task, BreakEvenCase):
        a, b = (experiment(case.experiment, **engine) for case in task.cases)
        found = breakeven(
            a, b, max_blocks=_BREAK_EVEN_BLOCKS, trials=_BREAK_EVEN_TRIALS, seed=seed, jobs=1
        )
        crossing = None if found.crossing is None else round(found.crossing, 2)
        return Outcome({"break_even": found.break_even, "crossing": crossing}, {**found.a.versions})
    subject = experiment(task.experiment, **engine)
    measured = simulate(subject, draw_trials(subject, 1, blocks=task.blocks, seed=seed), jobs=1)
    counts = {name: int(measured.total(name)[0]) for name in (*COUNTS, *ACCESSES)}
    return Outcome({"output": measured.outputs.tobytes().hex(), **counts}, versions([measured]))
