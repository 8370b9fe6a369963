"""What a machine file holds. docs/machines.md describes each field."""

from collections.abc import Iterable
from enum import IntEnum
from functools import partial
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from coldcache.support.names import choose
from coldcache.support.schema import AnyCase, Integer, Schema, Size

MAX_CACHE_BYTES = 64 << 20
MAX_CACHE_LINES = 1 << 20
POLICIES = ("lru", "random", "round-robin")  # each is a file in engine/cache/policies


class CacheId(IntEnum):
    """The caches that a machine may have."""

    NONE = 0
    ICACHE = 1
    DCACHE = 2
    MINICACHE = 3


CACHE_NAMES = tuple(cache.name.lower() for cache in CacheId if cache)

Cycles = Annotated[Integer, Field(ge=1, le=255)]
Delay = Annotated[Integer, Field(ge=0, le=255)]
LongDelay = Annotated[Integer, Field(ge=0, le=1_000_000)]


class Core(Schema):
    """Instruction timing on cache hits. A delay stalls an instruction that uses the result next."""

    isa: Annotated[Literal["armv4", "armv4t", "armv5te"], AnyCase]
    clock_mhz: Annotated[Integer, Field(ge=1, le=100_000)] = 200  # only for a program's own clock
    alu_cycles: Cycles
    register_shift_cycles: Cycles
    shifted_operand_delay: Delay = 0
    skipped_cycles: Cycles
    load_cycles: Cycles
    word_load_delay: Delay
    byte_load_delay: Delay
    halfword_load_delay: Delay
    signed_load_delay: Delay
    store_cycles: Cycles
    ldm_extra_cycles: Delay
    stm_extra_cycles: Delay
    multiple_min_cycles: Cycles
    taken_branch_cycles: Cycles
    indirect_branch_cycles: Cycles
    load_pc_cycles: Cycles
    ldm_pc_extra_cycles: Delay
    branch_target_entries: Annotated[Integer, Field(ge=0, le=1 << 16)] = 0
    predicted_branch_cycles: Cycles = 1
    multiply_cycles: Cycles
    multiply_step_bits: tuple[Annotated[Integer, Field(ge=1, le=32)], ...]
    multiply_steps_confirmed: bool = False
    accumulate_extra_cycles: Delay
    long_multiply_extra_cycles: Delay
    multiply_delay: Delay
    aes_instructions: bool = False
    aes_cycles: Cycles = 1
    aes_delay: Delay = 0


class Cache(Schema):
    """A write-back cache. A size of 0 means that the machine has none."""

    size: Annotated[Size, Field(le=MAX_CACHE_BYTES)] = 0
    ways: Annotated[Integer, Field(ge=1)] = 1
    policy: Annotated[str, AfterValidator(partial(choose, "policy", known=POLICIES))] = (
        "round-robin"
    )
    write_allocate: bool = False

    @model_validator(mode="after")
    def _has_ways(self) -> Self:
        if self.size and "ways" not in self.model_fields_set:
            raise ValueError("a cache with a size needs 'ways' too")
        return self


class MainCache(Cache):
    lock_ways: Annotated[Integer, Field(ge=0)] = 0
    lock_step: Annotated[Literal["line", "way"], AnyCase] = "line"

    @property
    def lockable_ways(self) -> int:
        """One way of each set always stays free, or nothing else could be cached."""
        return min(self.lock_ways, self.ways - 1) if self.size else 0


class MiniCache(Cache):
    locked: bool = False
    buffers_stores: bool = True


class Memory(Schema):
    line_fill_cycles: LongDelay
    transfer_cycles: LongDelay | None = None

    @property
    def transfer_cost(self) -> int:
        """Cycles for one uncached access or write-buffer entry: half a fill unless given."""
        return self.line_fill_cycles // 2 if self.transfer_cycles is None else self.transfer_cycles


class WriteBuffer(Schema):
    entries: Annotated[Integer, Field(ge=0, le=1024)] = 0
    entry_bytes: Annotated[Size, Field(ge=4)] = 16


class Linux(Schema):
    """What Linux does to the caches each time it changes address space."""

    flush_cycles: LongDelay = 0
    dirty_line_cycles: LongDelay = 0
    flushes_minicache: bool = True


class Machine(Schema):
    name: str
    description: str = ""
    line_bytes: Annotated[Size, Field(ge=4, le=1024)]
    core: Core
    memory: Memory
    icache: MainCache = Field(default_factory=MainCache)
    dcache: MainCache = Field(default_factory=MainCache)
    minicache: MiniCache = Field(default_factory=MiniCache)
    write_buffer: WriteBuffer = Field(default_factory=WriteBuffer)
    linux: Linux = Field(default_factory=Linux)

    @property
    def caches(self) -> dict[str, Cache]:
        """The caches that this machine has, by field name."""
        return {name: cache for name in CACHE_NAMES if (cache := getattr(self, name)).size}

    def sets(self, cache: Cache) -> int:
        return cache.size // (cache.ways * self.line_bytes)

    def lines(self, address: int, size: int) -> range:
        """The address of each line that `size` bytes at `address` cover."""
        return range(address - address % self.line_bytes, address + size, self.line_bytes)

    def spans(self, lines: Iterable[int]) -> list[list[int]]:
        """Each run of neighbouring lines, as its first address and the one after its last."""
        spans: list[list[int]] = []
        for line in lines:
            if spans and spans[-1][1] == line:
                spans[-1][1] += self.line_bytes
            else:
                spans.append([line, line + self.line_bytes])
        return spans

    @model_validator(mode="after")
    def _possible_geometry(self) -> Self:
        if self.line_bytes.bit_count() != 1:
            raise ValueError(f"line_bytes must be a power of two, not {self.line_bytes}")
        for name, cache in self.caches.items():
            set_bytes = cache.ways * self.line_bytes
            if cache.size % set_bytes:
                raise ValueError(
                    f"{name}.size ({cache.size}) must be a multiple of {name}.ways x line_bytes "
                    f"({cache.ways} x {self.line_bytes} = {set_bytes}). Change one of the three"
                )
            if cache.size // self.line_bytes > MAX_CACHE_LINES:
                raise ValueError(f"{name}.size is over the limit of {MAX_CACHE_LINES:,} lines")
        return self
