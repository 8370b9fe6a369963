"""The experiments of Wollinger, Wang, Guajardo and Paar (AES3, 2000), as dataflow bounds."""

from coldcache.analyses.dataflow.graph import build_graph
from coldcache.analyses.dataflow.schedule import Node, critical_path, scheduled_cycles
from coldcache.papers.experiments import Findings, PaperRuns, Rows

_WORKLOADS = {
    "Rijndael": "aes-ttable4",
    "Twofish": "twofish",
    "RC6": "rc6",
    "MARS": "mars",
    "Serpent": "serpent",
}
_OPERATIONS = ("encrypt", "decrypt")


def measure(runs: PaperRuns) -> Findings:
    path: dict[tuple[str, str], int] = {}
    single: dict[tuple[str, str], float] = {}
    multi: dict[tuple[str, str], float] = {}
    for cipher, workload in _WORKLOADS.items():
        for op in _OPERATIONS:
            graph = _graph(runs, workload, op)
            path[cipher, op] = critical_path(graph)
            single[cipher, op] = scheduled_cycles(graph)
            multi[cipher, op] = scheduled_cycles(_graph(runs, f"{workload}-x2", op)) / 2
    gain = {case: single[case] / multi[case] for case in single}
    tables: dict[str, Rows] = {
        "Critical path": {" ".join(case): [cycles] for case, cycles in path.items()},
        "Table 1": {" ".join(case): [single[case], multi[case]] for case in single},
        "Gain": {cipher: [gain[cipher, op] for op in _OPERATIONS] for cipher in _WORKLOADS},
    }
    by_path, by_single, by_multi, by_gain = (
        sorted(_WORKLOADS, key=lambda cipher: sum(figures[cipher, op] for op in _OPERATIONS))
        for figures in (path, single, multi, gain)
    )
    claims = {
        "Rijndael has the shortest critical path": by_path[0] == "Rijndael",
        "Serpent has the longest critical path": by_path[-1] == "Serpent",
        "Rijndael is fastest in single-block mode": by_single[0] == "Rijndael",
        "Twofish is fastest in multi-block mode": by_multi[0] == "Twofish",
        "Serpent is slowest in both modes": by_single[-1] == by_multi[-1] == "Serpent",
        "Twofish gains most from a second block": by_gain[-1] == "Twofish",
        "Rijndael gains least from a second block": by_gain[0] == "Rijndael",
    }
    notes = ["The paper's multi-block RC6 encrypts three blocks at a time; ours takes two."]
    if runs.options.get("machine") or runs.options.get("set"):
        notes.append("The machine only runs the code: its timing and caches change no figure here.")
    return Findings(tables, claims, tuple(notes))


def _graph(runs: PaperRuns, workload: str, op: str) -> list[Node]:
    measured = runs.trace(workload, op=op, phase="block")
    assert measured.events is not None
    return build_graph(measured.events[0], measured.guest)
