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
    caches: dict[str, CacheMisses]  # `icache` and `dcache`, where the machine has them.
    notes: tuple[str, ...]

    @property
    def total(self) -> dict[str, int]:
        misses = {name: cache.misses for name, cache in self.caches.items()}
        return {
            "accesses": self.fetches + self.loads + self.stores,
            **attributes(self, "fetches", "loads", "stores"),
            "icache_misses": misses.get("icache", 0),
            "dcache_misses": misses.get("dcache", 0),
        }

    def table(self) -> DataFrame:
        """One row for each cache."""
        return data_frame([{"cache": name, **asdict(c)} for name, c in self.caches.items()])

    def to_dict(self) -> dict[str, Any]:
        subject = {
            "trace": self.name,
            "trace_format": self.trace_format,
            "machine": self.machine.model_dump(mode="json"),
        }
        versions = made_by("none", f"builtin {__version__}")
        return {
            **header(subject, self.seed, versions, self.notes),
            "total": self.total,
            "caches": {name: asdict(cache) for name, cache in self.caches.items()},
        }
