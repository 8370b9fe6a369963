"""What a tainted run is asked, and what it answers. docs/proofs.md gives the method."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from coldcache.errors import GuestError

Spans = Sequence[tuple[int, int]]  # addresses and sizes


class Sight(NamedTuple):
    """What an observer could tell runs apart by. With none of these, each access's line."""

    time: bool = False
    caches: bool = False  # hits, misses and what is left in them
    bytes: bool = False  # of each access, and the time of each instruction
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
    explores: bool  # the side of a secret branch that the run does not take
    has_timer: bool
    has_switches: bool
    line_bytes: int  # the shortest
    undisturbed_caches: Sequence[int]  # by a context switch
    constants: Spans  # in whole lines
    buffers: Spans
    peripherals: Spans  # that are plain memory here
    functions: Sequence[int]  # their entries, in order
    declassifiers: Sequence[Declassifier]
    markers: Mapping[int, bool]  # functions that make their arguments' bytes secret, or public


class Reach(NamedTuple):
    """An instruction under one chain of calls, and what it did."""

    kind: str
    pc: int
    calls: Sequence[int]  # the outermost first
    route: Sequence[int]  # the secret's address, and instructions that passed it on
    low: int  # the least and greatest address that it could use
    high: int
    address: int  # the first that it did; of an overrun, the buffer's
    turn: int  # the measured blocks before the first in which it was met
    compared: Sequence[tuple[int, int]]  # the operands of the tests that decided a branch
    # How often it ran, and a hash of what it did, by how many values had been declassified.
    history: Mapping[int, tuple[int, int]]

    @property
    def key(self) -> tuple[str, int, tuple[int, ...]]:
        return self.kind, self.pc, tuple(self.calls)


class Answer(NamedTuple):
    """Of one trial. It holds for every secret, public input and seed, but for its gaps."""

    reaches: Sequence[Reach]  # where the observer may see a secret
    gaps: Sequence[Reach]  # where other runs may go a way that this one did not follow
    overruns: Sequence[Reach]  # loads and stores beside a buffer
    losses: Sequence[Reach]  # where the taint could not be followed
    secrets_read: int  # by the measured calls: the bits of `Taint.secrets`
    unwritten: Collection[int]  # the buffers of which it read bytes that nothing had filled
    turns: int  # measured blocks that came to their end
    is_settled: bool  # another would meet nothing new
    steers_hardware: bool  # a secret reached a condition or an address, seen or not
    multiplies: bool  # a secret reached a multiply or a divide
    instructions: int  # unmeasured ones too
    declassified: Sequence[int]  # a hash of the values so far, after each
    functions_run: Collection[int]  # of the declassifiers and markers
    failure: GuestError | None = None  # which ended the trial
