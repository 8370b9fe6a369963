"""What a tainted run is asked, and what it answers. docs/proofs.md gives the method."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Sight(NamedTuple):
    """What an observer could tell runs apart by. With none of these, each access's line."""

    time: bool = False
    caches: bool = False  # hits, misses and what is left in them
    bytes: bool = False  # of each access, and the time of each multiply and divide
    constants: bool = False  # which read-only lines were ever touched

    @property
    def has_memory(self) -> bool:
        """Whether what an access shows depends on those before it."""
        return self.time or self.caches or self.constants


class Declassifier(NamedTuple):
    function: int  # its entry
    argument: int  # that points to the bytes, or -1 for the result
    start: int
    size: int


class Question(NamedTuple):
    sight: Sight
    varies_inputs: bool  # or else the answer is for the trial's own public inputs
    has_timer: bool
    has_switches: bool
    line_bytes: int  # the shortest
    undisturbed_caches: Sequence[int]  # by a context switch
    seeded_caches: Sequence[int]  # whose victims depend on the seed
    constants: Sequence[tuple[int, int]]  # addresses and sizes, in whole lines
    functions: Sequence[int]  # their entries, in order
    declassifiers: Sequence[Declassifier]


class Reach(NamedTuple):
    """An instruction that a secret reaches, in a way that the observer may see."""

    kind: str  # of finding
    pc: int
    calls: Sequence[int]  # the outermost first
    route: Sequence[int]  # the secret's address, and instructions that passed it on
    low: int  # the least and greatest address that it could use
    high: int
    address: int  # the first that it did
    compared: Sequence[tuple[int, int]]  # the operands of the tests that decided a branch
    # How often it ran, and a hash of what it did, by how many values had been declassified.
    history: Mapping[int, tuple[int, int]]


class Answer(NamedTuple):
    """Of one trial."""

    reaches: Sequence[Reach]
    public_branches: Mapping[int, int]  # by pc: 1 if it has been skipped, 2 if taken, 3 if both
    is_general: bool  # with `varies_inputs`: it holds for all public inputs and seeds
    reads_secret: bool  # in a measured call
    lost: str  # why the taint could not be followed, or empty
    lost_at: int
    declassified: Sequence[int]  # a hash of the values so far, after each
    declassifiers_run: Sequence[int]
