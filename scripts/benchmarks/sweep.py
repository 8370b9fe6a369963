"""A break-even sweep with pollution: beside gem5, and at ten times the size."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import COLDCACHE, Row, Unavailable, call, is_quick, peak_mib, size

from coldcache.engines.gem5.process import has_gem5

# Ten kinds of pollution, each at as many fill costs as it takes to reach the size.
_STUDY = """
a = "aes-compact"
b = "aes-ttable"
trials = 16
max_blocks = 32
os = "fcse"
pollute_code = "16 KiB"

[grid]
pollute_data = ["2 KiB", "4 KiB", "8 KiB", "12 KiB", "16 KiB"]
switch_every = [2, 8]
memory.line_fill_cycles = {{ from = 40, to = {last_fill} }}
"""
_KINDS = 10


def measure() -> Iterator[Row]:
    call([*COLDCACHE, "breakeven", "aes-compact", "aes-ttable", "--switch-every", 2])  # compiles
    few, many = _KINDS * size(100), _KINDS * size(1000)
    (short, small), (long, large) = _sweep(few), _sweep(many)
    yield Row(
        "Time a point in a sweep of 10,000 points, over that in one of 1,000",
        (long / many) / (short / few),
        at_most=1.15,
        detail=f"{long:.1f} s and {short:.1f} s on all cores",
    )
    yield Row(
        "Peak memory of a sweep of 10,000 points, over that of one of 1,000",
        large / small,
        at_most=1.15,
        detail=f"{large:.0f} MiB and {small:.0f} MiB in the largest process",
    )
    if not has_gem5() or is_quick():
        raise Unavailable("the comparison needs gem5, and is too slow for --quick")
    on_gem5, _ = _sweep(_KINDS, "--engine", "gem5", "--cpu", "minor")
    yield Row(
        "Time for a 1,000-point sweep with pollution, over MinorCPU's for ten of its points",
        short / on_gem5,
        at_most=1,
        detail=f"{short:.1f} s and {on_gem5:.1f} s on all cores, with 16 trials a point",
    )


def _sweep(points: int, *options: str) -> tuple[float, float]:
    """Seconds and peak MiB of the whole command, from an empty store to a CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        study, store, table = (Path(folder, name) for name in ("s.toml", "s.sqlite", "s.csv"))
        study.write_text(_STUDY.format(last_fill=39 + points // _KINDS))
        start = time.perf_counter()
        peak = peak_mib([*COLDCACHE, "sweep", study, "--store", store, "--out", table, *options])
        seconds = time.perf_counter() - start
        if ",error," in table.read_text().partition("\n")[2]:
            raise RuntimeError("A point failed, so the time means nothing.")
        return seconds, peak
