"""One call of a workload on a TMS320C6201, Texas Instruments' DSP with eight units.

    ARM call -> unroll -> graph -> lowering -> operations -> scheduler -> listing -> simulator

The simulator sees only the listing's text, and its memory must end as the ARM code's does.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from coldcache.c6201.isa import PROGRAM_BYTES, STORES, NotLoweredError, StrayAccessError
from coldcache.c6201.layout import Layout, check_fits
from coldcache.c6201.listing import write_listing
from coldcache.c6201.lowering import lower
from coldcache.c6201.memory import merged
from coldcache.c6201.result import C6201Run
from coldcache.c6201.scheduler import cached_schedule, schedule
from coldcache.c6201.simulator import Outcome, simulate
from coldcache.c6201.snapshots import RETURNED, Snapshots, take_snapshots
from coldcache.c6201.unroll import Unrolled, unroll
from coldcache.engines.measurements import Measurements
from coldcache.errors import GuestError
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import Guest
from coldcache.experiments.trials import Trials, draw_unpinned, pin
from coldcache.support.files import BUILTIN_FOLDER
from coldcache.support.progress import Progress, core_count
from coldcache.support.text import counted
from coldcache.support.units import format_size

__all__ = ["C6201Run", "NotLoweredError", "run_on_c6201"]

MAX_INSTRUCTIONS = 100_000
KEYS = 100  # the trials with the given input, which come first
TRIALS = 200


def run_on_c6201(
    measured: Measurements, trial: Trials, jobs: int | None, progress: Progress | None
) -> C6201Run:
    """`measured` is that one trial's call on ARM, with its events. Raises NotLoweredError."""
    guest, subject = measured.guest, measured.guest.experiment
    if (count := int(measured.total("instructions")[0])) > MAX_INSTRUCTIONS:
        raise NotLoweredError(f"its {count:,} instructions pass the limit of {MAX_INSTRUCTIONS:,}")
    assert measured.events is not None
    trials, cores = _with_others(subject, trial), core_count(jobs)
    try:
        call = unroll(guest, measured.events[0], trials, cores, progress)
        outputs = _outputs(guest, call)
        layout = Layout([*outputs, *(access.span for access in call.accesses.values())])
        arm = take_snapshots(guest, trials, layout.spans, cores)
    except GuestError as error:
        raise NotLoweredError(f"the ARM code fails on other data. {error}".rstrip(".")) from None
    is_builtin = subject.workload.path.is_relative_to(BUILTIN_FOLDER)
    scheduler = cached_schedule if is_builtin else schedule
    made = scheduler(lower(call, layout), layout.size // 4, progress)
    check_fits(4 * made.data_words)
    assumptions = tuple(_assumptions(guest, call))
    listing = write_listing(guest, layout, made, assumptions)
    found = _run_and_compare(listing, made.data_words, layout, arm, call.scratch)
    by_key = found.bank_stalls[:KEYS]
    return C6201Run(
        output=found.memory[0, layout.columns(outputs)].tobytes(),
        issue_cycles=found.issue_cycles,
        bank_stalls=int(by_key[0]),
        bank_stalls_by_key=(int(by_key.min()), int(by_key.max())),
        keys=KEYS,
        mean_bank_stalls=float(found.bank_stalls.mean()),
        trials=TRIALS,
        spills=made.spills,
        code_bytes=found.code_bytes,
        data_bytes=4 * made.data_words,
        listing=listing,
        notes=(*assumptions, *_size_notes(found)),
    )


def _run_and_compare(
    listing: str, data_words: int, layout: Layout, arm: Snapshots, scratch: range
) -> Outcome:
    columns = layout.columns(layout.spans)
    memory = np.zeros((len(arm.before), 4 * data_words), np.uint8)
    memory[:, columns] = arm.before
    is_kept = [place not in scratch for span in layout.spans for place in span]
    with suppress(StrayAccessError):
        found = simulate(listing, memory)
        if (found.memory[:, columns] == arm.after)[:, is_kept].all():
            return found
    raise NotLoweredError(
        "its listing does not always give the ARM code's results, as when the data decides which "
        "object a pointer is in"
    )


def _with_others(subject: Experiment, trial: Trials) -> Trials:
    others = draw_unpinned(subject, range(1, TRIALS), 1, int(trial.seeds[0]))
    pin(subject, others, secrets=False)
    others.inputs[: KEYS - 1] = trial.inputs[0]
    return Trials.join([trial, others])


def _outputs(guest: Guest, call: Unrolled) -> list[range]:
    """As for `run`, but a key set-up's output is all that it stores."""
    subject = guest.experiment
    if subject.scenario.phase == "setup":
        stored = (at.span for node, at in call.accesses.items() if node.kind in STORES)
        return merged(span for span in stored if span.start not in call.scratch)
    if subject.operation.result is None:
        return [RETURNED]
    start = guest.resolve(subject.operation.result).address
    return [range(start, start + subject.block_bytes)]


def _assumptions(guest: Guest, call: Unrolled) -> Iterator[str]:
    symbols = Counter(guest.symbols.at(place) for place in call.assumed)
    named = [f"{counted(n, 'byte')} of {x.name if x else 'RAM'}" for x, n in symbols.items()]
    if named:
        yield (
            f"The C6201 listing has as constants what all {TRIALS} trials agree on: "
            f"{', '.join(named)}. It holds only for those values."
        )


def _size_notes(found: Outcome) -> Iterator[str]:
    if found.code_bytes > PROGRAM_BYTES:
        yield (
            f"Unrolled, the C6201 listing has {found.code_bytes:,} bytes, and the chip holds "
            f"{format_size(PROGRAM_BYTES)}. Its cycles assume that no fetch waits."
        )
