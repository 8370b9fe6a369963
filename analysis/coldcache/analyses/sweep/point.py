"""One point of a sweep, as a worker computes it."""

from functools import lru_cache
from typing import Any, TypeGuard

from coldcache.analyses.breakeven import breakeven
from coldcache.analyses.breakeven.result import BreakEven
from coldcache.analyses.sweep.fingerprint import Digests, engine_digest, inputs_digest
from coldcache.analyses.sweep.grid import Point
from coldcache.analyses.sweep.settings import machine_fields
from coldcache.errors import ColdcacheError
from coldcache.support.scope import Scope, once, within
from coldcache.workload.catalog import load_workload
from coldcache.workload.spec import Workload

Row = dict[str, Any]

# The columns that follow a study's axes, with their pandas types. docs/sweeps.md describes them.
COLUMNS = {
    "status": "string",
    "break_even": "Int64",
    "crossing": "Float64",
    "crossing_low": "Float64",
    "crossing_high": "Float64",
    "predicted_crossing": "Float64",
    "extrapolated": "boolean",
    "crosses_again": "boolean",
    "block_bytes": "Int64",
    "a_fixed_cycles": "Float64",
    "b_fixed_cycles": "Float64",
    "a_block_cycles": "Float64",
    "b_block_cycles": "Float64",
    "a_block_minicache_misses": "Float64",
    "b_block_minicache_misses": "Float64",
    "notes": "string",
    "error": "string",
    "undecided": "boolean",
}
_TYPES: dict[str, Any] = {"string": str, "Int64": int, "Float64": int | float, "boolean": bool}

_DECIMALS = 6  # hosts may round the last bits of a sum differently


def solve(point: Point, expected: Digests) -> Row:
    """Never raises on account of the point: a failure is a row with its error."""
    machine = {name: value for name, value in point.items() if name in machine_fields()}
    options = {name: value for name, value in point.items() if name not in machine}
    try:
        with within(_scope(expected)):
            if engine_digest(point) != expected.engine:
                return failure(
                    "The engine on this worker differs from the one where the sweep began. Install "
                    "one wheel of coldcache, and one gem5, on all hosts, and run the sweep again."
                )
            a, b = (_workload(options.pop(side)) for side in "ab")
            result = breakeven(a, b, **options, set=machine or None, jobs=1)
            ran = [(curve.experiment.workload, curve.image) for curve in (result.a, result.b)]
            if inputs_digest(point, ran) == expected.inputs:
                return _summarise(result)
        _scope.cache_clear()
        return failure(
            "A workload, the machine or coldcache itself differs from when the sweep began, or "
            "differs on this worker. Make them the same, and run the sweep again."
        )
    except ColdcacheError as error:
        _scope.cache_clear()  # what it holds has not been checked against the digests
        return failure(str(error))
    except Exception as error:
        return failure(f"A bug in coldcache: {error!r}. `coldcache breakeven` can repeat it.")


@lru_cache(maxsize=16)
def _scope(digests: Digests) -> Scope:
    """A worker reads and builds once for each version of the inputs, and not for each point."""
    return Scope()


def _workload(reference: str) -> Workload:
    return once(("workload", reference), lambda: load_workload(reference))


def is_whole(row: object) -> TypeGuard[Row]:
    """Whether a stored row has every column of a point that did not fail, with its type."""
    if not isinstance(row, dict) or not isinstance(row.get("versions"), dict):
        return False
    return all(
        name in row and isinstance(row[name], _TYPES[kind] | None)
        for name, kind in COLUMNS.items()
        if name != "error"
    ) and row["status"] in ("ok", "never")


def failure(message: str) -> Row:
    return {"status": "error", "error": message}


def _summarise(result: BreakEven) -> Row:
    row = {
        "status": "never" if result.break_even is None else "ok",
        "break_even": result.break_even,
        "crossing": result.crossing,
        "crossing_low": result.interval[0],
        "crossing_high": result.interval[1],
        "predicted_crossing": result.predicted.at if result.predicted else None,
        "undecided": result.undecided,
        "extrapolated": result.extrapolated,
        "crosses_again": len(result.crossings) > 1,
        "block_bytes": result.block_bytes,
        "notes": " ".join(result.notes) or None,
        "versions": result.versions,
    }
    for index, (side, curve) in enumerate({"a": result.a, "b": result.b}.items()):
        row[f"{side}_fixed_cycles"] = curve.fixed_cycles
        row[f"{side}_block_cycles"] = result.per_block()[index]
        row[f"{side}_block_minicache_misses"] = result.per_block("minicache_misses")[index]
    return {name: round(v, _DECIMALS) if isinstance(v, float) else v for name, v in row.items()}
