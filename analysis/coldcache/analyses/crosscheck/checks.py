"""What it takes for the engines to agree."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from coldcache.analyses.crosscheck.cases import Case
from coldcache.analyses.crosscheck.figures import BreakEvenCase, Figures

MISSES = ("icache_misses", "dcache_misses", "minicache_misses", "l2_misses", "prefetches")

MISS_SLACK, MISS_SHARE = 2, 0.02
MEAN_CYCLE_GAP = 0.10
BREAK_EVEN_BLOCKS = 1


@dataclass(frozen=True)
class SideBySide:
    task: Case | BreakEvenCase
    builtin: Figures
    gem5: dict[str, Figures]  # by CPU

    @property
    def cycle_gap(self) -> float:
        """How much longer MinorCPU took, as a share of the built-in engine's cycles."""
        return float(self.gem5["minor"]["cycles"] / self.builtin["cycles"] - 1)


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    summary: str
    exceptions: tuple[str, ...] = ()


def run_checks(
    cases: Sequence[SideBySide], break_evens: Sequence[SideBySide], cpus: Sequence[str]
) -> Iterator[Check]:
    yield _equal("ciphertexts", "output", cases, cpus)
    yield _equal("instructions", "instructions", cases, cpus)
    if "timing" in cpus:
        yield _misses(cases)
        yield _equal("mini-cache lookups", "minicache_accesses", cases, ["timing"])
    if "minor" in cpus:
        yield _cycles(cases)
        if pairs := _comparable_pairs(cases):
            yield _ranking(pairs)
        if break_evens:
            yield _break_even(break_evens)


def _differences(
    rows: Sequence[SideBySide],
    cpus: Sequence[str],
    fields: Sequence[str],
    is_close: Callable[[int, int], bool] = lambda ours, theirs: False,
) -> tuple[str, ...]:
    return tuple(
        f"{row.task.label}: {field} {row.builtin[field]} built in, {row.gem5[cpu][field]} on {cpu}"
        for row in rows
        for cpu in cpus
        for field in fields
        if row.builtin[field] != row.gem5[cpu][field]
        and not is_close(row.builtin[field], row.gem5[cpu][field])
    )


def _equal(name: str, field: str, cases: Sequence[SideBySide], cpus: Sequence[str]) -> Check:
    wrong = _differences(cases, cpus, [field])
    runs = len(cases) * len(cpus)
    return Check(name, not wrong, f"equal in {runs - len(wrong)} of {runs} runs", wrong)


def _misses(cases: Sequence[SideBySide]) -> Check:
    def is_close(ours: int, theirs: int) -> bool:
        return abs(ours - theirs) <= max(MISS_SLACK, MISS_SHARE * theirs)

    unequal, wrong = (_differences(cases, ["timing"], MISSES, *test) for test in ([], [is_close]))
    counts = len(cases) * len(MISSES)
    summary = (
        f"equal in {counts - len(unequal)} of {counts} counts on TimingSimpleCPU; "
        f"{len(wrong)} off by more than {MISS_SLACK} or {MISS_SHARE:.0%}"
    )
    return Check("misses", not wrong, summary, wrong or unequal)


def _cycles(cases: Sequence[SideBySide]) -> Check:
    gaps = [case.cycle_gap for case in cases]
    mean = fmean(map(abs, gaps))
    summary = (
        f"MinorCPU is {mean:.1%} away on average (limit {MEAN_CYCLE_GAP:.0%}), "
        f"from {min(gaps):+.1%} to {max(gaps):+.1%}"
    )
    return Check("cycles", mean <= MEAN_CYCLE_GAP, summary)


def _comparable_pairs(cases: Sequence[SideBySide]) -> list[tuple[SideBySide, SideBySide]]:
    """Two workloads in one setting, of which the built-in engine finds one faster."""

    def setting(row: SideBySide) -> object:
        assert isinstance(row.task, Case)
        subject = row.task.experiment
        return subject.op, subject.machine, subject.scenario, subject.block_bytes

    return [
        (a, b)
        for a, b in combinations(sorted(cases, key=lambda row: row.builtin["cycles"]), 2)
        if a.builtin["cycles"] < b.builtin["cycles"] and setting(a) == setting(b)
    ]


def _ranking(pairs: Sequence[tuple[SideBySide, SideBySide]]) -> Check:
    swapped = tuple(
        f"{a.task.label} takes {a.builtin['cycles']} cycles built in and "
        f"{a.gem5['minor']['cycles']} on minor, but {b.task.label} takes {b.builtin['cycles']} "
        f"and {b.gem5['minor']['cycles']}"
        for a, b in pairs
        if a.gem5["minor"]["cycles"] > b.gem5["minor"]["cycles"]
    )
    summary = f"the same order in {len(pairs) - len(swapped)} of {len(pairs)} pairs of workloads"
    return Check("ranking", not swapped, summary, swapped)


def _break_even(break_evens: Sequence[SideBySide]) -> Check:
    def is_close(ours: int | None, theirs: int | None) -> bool:
        return ours is not None and theirs is not None and abs(ours - theirs) <= BREAK_EVEN_BLOCKS

    wrong = _differences(break_evens, ["minor"], ["break_even"], is_close)
    total = len(break_evens)
    summary = f"within {BREAK_EVEN_BLOCKS} block in {total - len(wrong)} of {total} comparisons"
    return Check("break-even", not wrong, summary, wrong)
