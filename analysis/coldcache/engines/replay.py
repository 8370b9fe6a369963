"""One trial's events as an iterator, so that two long runs can be read side by side."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from queue import Queue
from threading import Event

from coldcache.engines.measurements import Events, Log
from coldcache.engines.simulate import stream_events
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.trials import Trials


class _AbandonedError(Exception):
    """The reader wants no more."""


def replay(subject: Experiment, trial: Trials, *, prime: bool) -> Generator[Log, None, None]:
    """The engine runs at most two pieces ahead of the reader."""
    pieces: Queue[Log | None] = Queue(1)
    abandoned = Event()

    def hear(_: int, events: Events) -> None:
        if abandoned.is_set():
            raise _AbandonedError
        pieces.put(events.log)

    def run() -> None:
        try:
            stream_events(subject, trial, hear, prime=prime, jobs=1)
        finally:
            pieces.put(None)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(copy_context().run, run)
        piece = pieces.get()
        try:
            while piece is not None:
                yield piece
                piece = pieces.get()
        finally:
            abandoned.set()
            while piece is not None:
                piece = pieces.get()
        running.result()
