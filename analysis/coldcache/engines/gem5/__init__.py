"""The gem5 engine: hands a job to configs/gem5/run_job.py in the user's gem5, and reads it back."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from coldcache.engines.gem5.failure import explain
from coldcache.engines.gem5.job_file import write_job
from coldcache.engines.gem5.limits import departures, refuse_impossible, version_notes
from coldcache.engines.gem5.output import choose_folder, flags_for, keep, lost_trace_notes
from coldcache.engines.gem5.process import Failure, find_gem5, run_job
from coldcache.engines.job import Abilities, Job
from coldcache.engines.measurements import ACCESSES, APART, COUNTS, Measurements
from coldcache.experiments.experiment import EngineChoice

_FIELDS = (*COUNTS, *ACCESSES, *APART)


def abilities(options: EngineChoice) -> Abilities:
    return Abilities(
        "gem5",
        logs_events=False,
        primes=False,
        follows_machine=False,
        is_slow=True,
        draws=False,
    )


def executable(options: EngineChoice) -> Path:
    return find_gem5(options.gem5)


def run(job: Job, jobs: int, advance: Callable[[int], None]) -> Measurements:
    refuse_impossible(job)
    gem5, flags, kept = executable(job.options), flags_for(job), choose_folder(job)
    with tempfile.TemporaryDirectory(prefix="coldcache-gem5-") as scratch:
        folder = Path(scratch)
        write_job(job, jobs, folder)
        try:
            results = run_job(gem5, folder, len(job.seeds), job.options.timeout, advance, flags)
        except Failure as failure:
            notes = version_notes(_about(folder).get("version"))
            raise explain(failure, job, gem5, notes) from None
        finally:
            if kept:
                keep(folder, kept)
        about, lost = _about(folder), [] if kept else lost_trace_notes(folder)

    counts = np.zeros((len(results), job.plan.rows), [(name, np.int64) for name in _FIELDS])
    for trial, result in zip(counts, results, strict=True):
        for index, row in enumerate(result["rows"][: job.plan.rows]):
            trial[index] = tuple(row.get(name, 0) for name in _FIELDS)
    outputs = np.array([list(bytes.fromhex(result["output"])) for result in results], np.uint8)
    return Measurements(
        guest=job.guest,
        counts=counts,
        outputs=outputs,
        reached=frozenset(address for result in results for address in result["reached"]),
        engine_version=f"gem5 {about['version']}",
        notes=(
            *job.guest.notes,
            *version_notes(about["version"]),
            *departures(job, about["has_tracing"]),
            *lost,
            *_added_cache_notes(results),
        ),
    )


def _added_cache_notes(results: Sequence[dict[str, Any]]) -> Iterator[str]:
    """No column holds the misses of a cache that a script has added under a name of its own."""
    totals: Counter[str] = Counter()
    for row in (row for result in results for row in result["rows"]):
        totals.update({name: row[name] for name in row.keys() - {*_FIELDS}})
    for name, misses in sorted(totals.items()):
        yield (
            f"The script's cache `{name.removesuffix('_misses')}` missed "
            f"{misses / len(results):,.1f} times a trial. Name it l2 to have that among the counts."
        )


def _about(folder: Path) -> dict[str, Any]:
    """What gem5 says of itself, if it got that far."""
    path = folder / "about.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}
