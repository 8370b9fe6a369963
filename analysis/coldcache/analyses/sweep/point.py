"""One point of a sweep, as a worker computes it."""

from functools import lru_cache
from typing import Any

from coldcache.analyses.breakeven import breakeven
from coldcache.analyses.breakeven.result import BreakEven
from coldcache.analyses.sweep.fingerprint import inputs_digest
from coldcache.analyses.sweep.grid import Point
from coldcache.analyses.sweep.settings import machine_fields
from coldcache.errors import ColdcacheError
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
}

_DECIMALS = 6  # hosts may round the last bits of a sum differently


def solve(point: Point, expected_inputs: str) -> Row:
    """Never raises on account of the point: a failure is a row with its error."""
    machine = {name: value for name, value in point.items() if name in machine_fields()}
    options = {name: value for name, value in point.items() if name not in machine}
    try:
        a, b = (_workload(options.pop(side), expected_inputs) for side in "ab")
        result = breakeven(a, b, **options, set=machine or None, jobs=1)
        ran = [(curve.experiment.workload, curve.image) for curve in (result.a, result.b)]
        if inputs_digest(point, ran) != expected_inputs:
            _workload.cache_clear()
            return failure(
                "A workload, the machine or coldcache itself differs from when the sweep began, or "
                "differs on this worker. Make them the same, and run the sweep again."
            )
        return _summarise(result)
    except ColdcacheError as error:
        return failure(str(error))
    except Exception as error:
        return failure(f"A bug in coldcache: {error!r}. `coldcache breakeven` can repeat it.")


@lru_cache(maxsize=16)
def _workload(reference: str, inputs: str) -> Workload:
    """Read once for each version of the inputs, since reading takes as long as a small point."""
    return load_workload(reference)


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
