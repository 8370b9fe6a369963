"""`breakeven` as a row of a sweep's table. docs/sweeps.md describes the columns."""

from coldcache.analyses.analysis import Analysis, Row
from coldcache.analyses.breakeven import breakeven
from coldcache.analyses.breakeven.result import BreakEven


def _row(result: BreakEven) -> Row:
    row: Row = {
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
    }
    for index, (side, curve) in enumerate({"a": result.a, "b": result.b}.items()):
        row[f"{side}_fixed_cycles"] = curve.fixed_cycles
        row[f"{side}_block_cycles"] = result.per_block()[index]
        row[f"{side}_block_minicache_misses"] = result.per_block("minicache_misses")[index]
    return row


ANALYSIS = Analysis(
    "breakeven",
    breakeven,
    workloads=("a", "b"),
    settings={"max_blocks": int, "trials": int, "seed": int},
    columns={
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
    },
    row=_row,
    headline="Where {1} overtakes {0}",
    shown={
        "break_even": "Break-even",
        "crossing": "Crossing",
        "predicted_crossing": "Closed form",
        "a_block_cycles": "A a block",
        "b_block_cycles": "B a block",
        "a_block_minicache_misses": "A's mini-cache misses a block",
    },
)
