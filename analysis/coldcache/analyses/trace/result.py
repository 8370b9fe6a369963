"""What a replay found."""

from dataclasses import asdict, dataclass
from typing import Any

from coldcache import __version__
from coldcache.analyses.document import attributes, header, made_by
from coldcache.machine.model import Machine
from coldcache.support.lazy import DataFrame, data_frame


@dataclass(frozen=True)
class CacheMisses:
    line_accesses: int  # An access that spans two lines counts twice.
    misses: int  # Line fills: the sum of the next three.
    compulsory: int
    capacity: int
    conflict: int
    write_arounds: int  # Stores that found no line, and filled none.


@dataclass(frozen=True)
class TraceResult:
    name: str
    trace_format: str
    machine: Machine
    seed: int
    fetches: int
    loads: int
    stores: int
    caches: dict[str, CacheMisses]  # `icache`, `dcache` and `l2`, where the machine has them.
    notes: tuple[str, ...]
    tlb_misses: int = 0
    prefetches: int = 0

    @property
    def total(self) -> dict[str, int]:
        misses = {name: cache.misses for name, cache in self.caches.items()}
        return {
            "accesses": self.fetches + self.loads + self.stores,
            **attributes(self, "fetches", "loads", "stores"),
            **{f"{name}_misses": misses.get(name, 0) for name in ("icache", "dcache", "l2")},
            **attributes(self, "tlb_misses", "prefetches"),
        }

    @property
    def versions(self) -> dict[str, str]:
        return made_by("none", f"builtin {__version__}")

    def table(self) -> DataFrame:
        """One row for each cache."""
        return data_frame([{"cache": name, **asdict(c)} for name, c in self.caches.items()])

    def to_dict(self) -> dict[str, Any]:
        subject = {
            "trace": self.name,
            "trace_format": self.trace_format,
            "machine": self.machine.model_dump(mode="json"),
        }
        return {
            **header(subject, self.seed, self.versions, self.notes),
            "total": self.total,
            "caches": {name: asdict(cache) for name, cache in self.caches.items()},
        }
