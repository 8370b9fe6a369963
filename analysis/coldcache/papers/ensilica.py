"""The experiments of EnSilica's white paper: its ARM figures, and its ladder of optimisations."""

from functools import partial
from itertools import pairwise

from coldcache.papers.experiments import Findings, PaperRuns, Rows

_SOFTWARE = {"aes0": "aes-esi0", "aes1": "aes-esi1", "aes2": "aes-esi2", "aes3": "aes-esi3"}
_CUSTOM = {"aes2SM": "aes-esi2sm", "aes3SM": "aes-esi3sm"}
_STEPS = (*pairwise(_SOFTWARE), ("aes2", "aes2SM"), ("aes3", "aes3SM"))

# The ladder was measured on a processor with no cache misses. This is our fastest such machine.
_LADDER_MACHINE = "arm9tdmi"


def measure(runs: PaperRuns) -> Findings:
    machine = runs.options.get("machine") or _LADDER_MACHINE
    cycles = partial(runs.warm_cycles, set={"core.aes_instructions": True})
    # The custom rungs go first, so that an engine that cannot run them says so at once.
    ladder = {
        rung: cycles(workload, machine=machine) for rung, workload in (_CUSTOM | _SOFTWARE).items()
    }
    on_arm = {
        core.upper(): [cycles(_SOFTWARE[rung], machine=core) for rung in ("aes2", "aes3")]
        for core in ("arm7tdmi", "arm9tdmi")
    }
    tables: dict[str, Rows] = {
        "Table 5": on_arm,
        "Ladder": {rung: [cycles] for rung, cycles in ladder.items()},
        "Steps": {f"{old} to {new}": [ladder[old] / ladder[new]] for old, new in _STEPS},
    }
    claims = {
        f"aes2 is faster than aes3 on {core}": gladman < transposed
        for core, (gladman, transposed) in on_arm.items()
    }
    claims |= {
        f"{new} is faster than {old}": ladder[new] < ladder[old]
        for old, new in (*_STEPS, ("aes2SM", "aes3SM"))
    }
    name = runs.experiments[0].machine.name
    note = f"The ladder runs on {name}, which --machine changes. Table 5 keeps its own two cores."
    return Findings(tables, claims, (note,))
