"""The built-in engine, compiled from engine/."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np
from numpy.typing import NDArray

COUNT_NAMES: list[str]
MAX_TRACE_ACCESS_BYTES: int
MAX_TRACE_LINE_BYTES: int
POLICIES: list[str]

class Fault:
    cause: str
    address: int
    pc: int
    last_branch: int

class Method(Enum):
    STEPPER = ...
    BLOCKS = ...
    HOST_CODE = ...

def decode(word: int) -> dict[str, Any]: ...

class Job:
    def __init__(self, job: object, hierarchy: object, method: Method) -> None: ...
    def cancel(self) -> None: ...

class Runner:
    def __init__(
        self,
        job: Job,
        listener: Callable[[NDArray[np.void], NDArray[np.int64]], None] | None,
    ) -> None: ...
    def run(
        self,
        seeds: NDArray[np.uint64],
        data: NDArray[np.uint8],
        outputs: NDArray[np.uint8],
        counts: NDArray[np.int64],
        lost_lines: NDArray[np.uint32],
    ) -> Fault | None: ...
    def visited(self) -> set[int]: ...
    def fills(self) -> dict[tuple[int, int], int]: ...
    def saw_unaligned_word(self) -> bool: ...

class Replay:
    fetches: int
    loads: int
    stores: int
    flushes: int
    def __init__(self, icache: object, dcache: object, seed: int) -> None: ...
    def tally(self, cache: str) -> dict[str, int]: ...

class TraceReader:
    format: str | None
    output_lines: int
    has_banner: bool
    ends_with_remark: bool
    def read(self, text: str, replay: Replay) -> tuple[str, int, bytes] | None: ...
