"""The main job as a new user meets it: on two cores, with nothing compiled yet."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import COLDCACHE, Row, call, is_quick, seconds

_QUICK_FLAGS = ("--machine", "arm7tdmi", "--trials", "2", "--max-blocks", "2")


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.html"
        flags = ("--jobs", "2", "--out", str(report), *(_QUICK_FLAGS if is_quick() else ()))
        command = ["env", f"COLDCACHE_CACHE={folder}/cache", *COLDCACHE, "study", *flags]
        first, again = (seconds(lambda: call(command), repeats=1)[0] for _ in range(2))
        yield Row(
            "`coldcache study --jobs 2`, with an empty build cache",
            first,
            unit="s",
            at_most=30,
            detail=f"{again:.1f} s once compiled; the report has {report.stat().st_size >> 10} KiB",
        )
