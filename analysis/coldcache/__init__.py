"""Cold-cache cycles and cache-timing leakage of ARM code on StrongARM-like machines.

The names below are the public API; docs/api.md describes them. Submodules are internal. Each
name is imported when it is first used, which keeps the command line quick to start.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    pass

_HOMES = {
    "BuildError": "errors",
    "ColdcacheError": "errors",
    "EngineError": "errors",
    "GuestError": "errors",
    "InputError": "errors",
    "Experiment": "experiments.experiment",
    "experiment": "experiments.experiment",
    "Trials": "experiments.trials",
    "draw_trials": "experiments.trials",
    "load_machine": "machine.load",
    "builtin_machines": "machine.load",
    "builtin_workloads": "workload.catalog",
    "simulate": "engines.simulate",
    "Measurements": "engines.measurements",
    "read_stats": "engines.gem5.stats",
    "run": "analyses.run",
    "breakeven": "analyses.breakeven",
    "reproduce": "analyses.reproduce",
    "crosscheck": "analyses.crosscheck",
    "sweep": "analyses.sweep",
    "predict": "analyses.predict",
    "leak": "analyses.leak",
    "harden": "analyses.harden",
    "compare": "analyses.compare",
    "dataflow": "analyses.dataflow",
    "inspect": "analyses.inspect",
    "trace": "analyses.trace",
    "study": "analyses.study",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'coldcache' has no attribute {name!r}")
    return getattr(import_module(f"coldcache.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
