"""The gem5 engine: hands a job to configs/gem5/run_job.py in the user's gem5, and reads it back."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from coldcache.engines.gem5.failure import explain
from coldcache.engines.gem5.job_file import write_job
from coldcache.engines.gem5.limits import departures, refuse_impossible, version_notes
from coldcache.engines.gem5.process import Failure, find_gem5, run_job
from coldcache.engines.job import Job
from coldcache.engines.measurements import ACCESSES, APART, COUNTS, Measurements

_FIELDS = (*COUNTS, *ACCESSES, *APART)


def run(job: Job, jobs: int, advance: Callable[[int], None]) -> Measurements:
    refuse_impossible(job)
    choice = job.experiment.engine
    gem5 = find_gem5(choice.gem5)
    with tempfile.TemporaryDirectory(prefix="coldcache-gem5-") as scratch:
        folder = Path(scratch)
        write_job(job, jobs, folder)
        try:
            results = run_job(gem5, folder, len(job.seeds), choice.timeout, advance)
        except Failure as failure:
            notes = version_notes(_about(folder).get("version"))
            raise explain(failure, job, gem5, notes) from None
        about = _about(folder)

    counts = np.zeros((len(results), job.plan.rows), [(name, np.int64) for name in _FIELDS])
    for trial, result in zip(counts, results, strict=True):
        for index, row in enumerate(result["rows"][: job.plan.rows]):
            trial[index] = tuple(row.get(name, 0) for name in _FIELDS)
    outputs = np.array([list(bytes.fromhex(result["output"])) for result in results], np.uint8)
    return Measurements(
        guest=job.guest,
        counts=counts,
        outputs=outputs.reshape(len(results), -1, job.experiment.workload.block_bytes),
        engine_version=f"gem5 {about['version']}",
        notes=(
            *job.guest.notes,
            *version_notes(about["version"]),
            *departures(job, about["has_tracing"]),
        ),
    )


def _about(folder: Path) -> dict[str, Any]:
    """What gem5 says of itself, if it got that far."""
    path = folder / "about.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}
