"""Replaying an address trace through a machine's main caches and TLBs."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from coldcache.analyses.trace.messages import bad_line_error, check_base, no_access_error, notes
from coldcache.analyses.trace.pieces import read_pieces
from coldcache.analyses.trace.result import CacheMisses, TraceResult
from coldcache.engines import _native
from coldcache.engines.builtin.hierarchy import level
from coldcache.errors import InputError
from coldcache.experiments.trials import DEFAULT_SEED, check_seed
from coldcache.machine.caches import CacheId
from coldcache.machine.load import DEFAULT_MACHINE, Overrides, load_machine
from coldcache.support.entry import entry_point
from coldcache.support.files import PathLike
from coldcache.support.progress import Progress, core_count


@entry_point
def trace(
    source: PathLike | BinaryIO,
    *,
    machine: PathLike = DEFAULT_MACHINE,
    set: Overrides = (),
    seed: int = DEFAULT_SEED,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> TraceResult:
    """Replays a din, extended din, Lackey, Pin or two-column trace, from empty caches.

    `source` is a path or an open binary file, and may be compressed. `seed` drives random
    replacement and keyed indexes. With more than one job, one thread reads and another replays.
    """
    check_seed(seed)
    model = load_machine(machine, set=set)
    if model.flash.size:
        raise InputError(
            f"{model.name} caches only its flash, and a trace does not say which accesses go "
            "there. Use `profile` on the program itself."
        )
    is_path = isinstance(source, str | os.PathLike)
    name = str(source if is_path else getattr(source, "name", "<stream>"))
    reader = _native.TraceReader()
    first_level = level(model, CacheId.ICACHE), level(model, CacheId.DCACHE)
    l2 = level(model, CacheId.L2) if model.l2.size else None
    replay = _native.Replay(model, *first_level, l2, seed)

    def use(piece: str) -> None:
        if bad_line := reader.read(piece, replay):
            raise bad_line_error(name, reader, *bad_line)

    _for_each(read_pieces(source, name, progress), use, overlap=core_count(jobs) > 1)
    accesses = replay.fetches + replay.loads + replay.stores
    if reader.format is None or not accesses:
        raise no_access_error(name, reader)
    check_base(name, reader, accesses)
    caches = [name for name in model.caches if name != "minicache"]
    return TraceResult(
        name=name,
        trace_format=reader.format,
        machine=model,
        seed=seed,
        fetches=replay.fetches,
        loads=replay.loads,
        stores=replay.stores,
        caches={cache: CacheMisses(**replay.tally(cache)) for cache in caches},
        notes=tuple(notes(model, reader, replay)),
        tlb_misses=replay.count("tlb_misses"),
        prefetches=replay.count("prefetches"),
    )


def _for_each(pieces: Iterable[str], use: Callable[[str], None], *, overlap: bool) -> None:
    """Uses the pieces in order. With `overlap`, each is in use while the next is read."""
    with ThreadPoolExecutor(1) as worker:
        pending = worker.submit(lambda: None)
        for piece in pieces:
            pending.result()
            pending = worker.submit(use, piece)
            if not overlap:
                pending.result()
        pending.result()
