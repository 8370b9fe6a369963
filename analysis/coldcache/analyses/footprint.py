"""The bytes that one direction of a workload needs, whatever else its image holds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coldcache.engines.measurements import EventKind
from coldcache.engines.simulate import simulate
from coldcache.experiments.experiment import EngineChoice, Experiment, experiment
from coldcache.experiments.guest import Guest
from coldcache.experiments.options import Options
from coldcache.experiments.scenario import Scenario
from coldcache.experiments.trials import DEFAULT_SEED, draw_trials
from coldcache.workload.spec import STANDARD_BUFFERS
from coldcache.workload.symbols import Symbol

_TRIALS = 8
_WORD_BYTES = 4


@dataclass(frozen=True)
class Footprint:
    """Whole symbols that the key set-up or a block reaches. The stack is left out."""

    code_bytes: int
    table_bytes: int  # read-only data
    ram_bytes: int  # writable data and the workload's own buffers, such as the key schedule


def footprint(subject: Experiment, seed: int = DEFAULT_SEED) -> Footprint:
    """Always from the built-in engine, since it takes the addresses of a few runs."""
    dropped = {*Scenario.model_fields, *EngineChoice.model_fields} - {"max_instructions"}
    options: Options = dict.fromkeys(dropped)  # type: ignore[assignment]
    plain = experiment(subject, **options)
    measured = simulate(plain, draw_trials(plain, _TRIALS, seed=seed), events=True, jobs=1)
    assert measured.events is not None
    log, guest = measured.events.log, measured.guest
    code = _symbols(log["pc"], guest)
    data = _symbols(log["address"][np.isin(log["kind"], (EventKind.LOAD, EventKind.STORE))], guest)
    shared = {symbol.address for symbol in (guest.stack, *map(guest.resolve, STANDARD_BUFFERS))}
    data = {symbol for symbol in data - code if symbol.address not in shared}
    writable = {symbol for symbol in data if _is_writable(symbol, guest)}
    return Footprint(*(sum(s.size for s in part) for part in (code, data - writable, writable)))


def _symbols(addresses: NDArray[np.uint32], guest: Guest) -> set[Symbol]:
    """Where the image has no symbol, each word that was reached stands for itself."""
    return {
        guest.symbols.at(address) or Symbol("", address & -_WORD_BYTES, _WORD_BYTES, False)
        for address in np.unique(addresses).tolist()
    }


def _is_writable(symbol: Symbol, guest: Guest) -> bool:
    return any(s.writable and s.address <= symbol.address < s.end for s in guest.segments)
