"""What it takes for the engines to agree."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean

from coldcache.analyses.crosscheck.cases import TIMER, Case
from coldcache.analyses.crosscheck.figures import VERDICT_PAIRS, VIEWS, BreakEvenCase, Figures
from coldcache.observers import USUAL
from coldcache.support.text import listed

MISSES = ("icache_misses", "dcache_misses", "minicache_misses", "l2_misses", "prefetches")

MISS_SLACK, MISS_SHARE = 2, 0.02
MEAN_CYCLE_GAP = 0.10
BREAK_EVEN_BLOCKS = 1

_OTHER_PARTS = {  # by the group of cases. docs/gem5.md has each in full
    "second level": "gem5's l2 takes a clean eviction for a use",
    "prefetchers": "gem5 queues its prefetches",
}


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
    cases: Sequence[SideBySide],
    break_evens: Sequence[SideBySide],
    verdicts: Sequence[SideBySide],
    cpus: Sequence[str],
) -> Iterator[Check]:
    yield _equal("ciphertexts", "output", cases, cpus)
    yield _equal("instructions", "instructions", cases, cpus)
    if "timing" in cpus:
        untimed = [row for row in cases if row.task.group != TIMER]
        yield _misses(untimed)
        yield _views(untimed)
        yield _equal("mini-cache lookups", "minicache_accesses", cases, ["timing"])
    if "minor" in cpus:
        yield _cycles("cycles", cases)
        if timed := [row for row in cases if row.task.group == TIMER]:
            yield _cycles("cycles under a timer", timed)
        if pairs := _comparable_pairs(cases):
            yield _ranking(pairs)
        if break_evens:
            yield _break_even(break_evens)
    if verdicts:
        yield _verdicts(verdicts, cpus)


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


def _views(cases: Sequence[SideBySide]) -> Check:
    """What is seen of the caches may differ only where gem5's parts are known to."""
    unequal, wrong = [], []
    for row in cases:
        theirs, why = row.gem5["timing"], _OTHER_PARTS.get(row.task.group)
        for name in VIEWS:
            if row.builtin[f"{name}_view"] != theirs[f"{name}_view"]:
                is_explained = why and name != "address"
                unequal.append(f"{row.task.label}: {name}" + f", as {why}" * bool(is_explained))
                wrong += [] if is_explained else unequal[-1:]
    total = len(cases) * len(VIEWS)
    summary = (
        f"{listed(VIEWS)} see the same in {total - len(unequal)} of {total} on TimingSimpleCPU; "
        f"{len(wrong)} unexplained"
    )
    return Check("views", not wrong, summary, tuple(wrong or unequal))


def _verdicts(rows: Sequence[SideBySide], cpus: Sequence[str]) -> Check:
    """A pipeline may turn the order of misses into time, where their number shows nothing."""
    unequal, wrong = [], []
    for row, cpu, name in product(rows, cpus, USUAL):
        ours, theirs = row.builtin[name], row.gem5[cpu][name]
        if bool(ours) != bool(theirs):
            is_explained = (cpu, name) == ("minor", "time") and theirs and row.builtin["misses"]
            unequal.append(
                f"{row.task.label}: {name} tells {ours} pairs apart built in, {theirs} on {cpu}"
                + ", where a miss's cost depends on its place" * bool(is_explained)
            )
            wrong += [] if is_explained else unequal[-1:]
    total = len(rows) * len(cpus) * len(USUAL)
    summary = (
        f"the same in {total - len(unequal)} of {total}, each from {VERDICT_PAIRS} pairs; "
        f"{len(wrong)} unexplained"
    )
    return Check("verdicts", not wrong, summary, tuple(wrong or unequal))


def _cycles(name: str, cases: Sequence[SideBySide]) -> Check:
    gaps = [case.cycle_gap for case in cases]
    mean = fmean(map(abs, gaps))
    summary = (
        f"MinorCPU is {mean:.1%} away on average (limit {MEAN_CYCLE_GAP:.0%}), "
        f"from {min(gaps):+.1%} to {max(gaps):+.1%}"
    )
    far = (row for row in cases if abs(row.cycle_gap) > MEAN_CYCLE_GAP)
    exceptions = tuple(f"{row.task.label}: {row.cycle_gap:+.1%}" for row in far)
    return Check(name, mean <= MEAN_CYCLE_GAP, summary, exceptions)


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
