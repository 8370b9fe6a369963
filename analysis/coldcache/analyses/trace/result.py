"""What a replay found."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

from coldcache import __version__
from coldcache.analyses.document import header
from coldcache.engines import _native
from coldcache.machine.model import Machine

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class CacheMisses:
    line_accesses: int  # An access that spans two lines counts twice.
    misses: int  # Line fills: the sum of the next three.
    compulsory: int
    capacity: int
    conflict: int
    write_arounds: int  # Stores that found no line, and filled none.

    @classmethod
    def of(cls, tally: _native.Tally) -> Self:
        causes = (tally.compulsory, tally.capacity, tally.conflict)
        return cls(tally.accesses, sum(causes), *causes, tally.write_arounds)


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
            "fetches": self.fetches,
            "loads": self.loads,
            "stores": self.stores,
            "icache_misses": misses.get("icache", 0),
            "dcache_misses": misses.get("dcache", 0),
        }

    def table(self) -> "pd.DataFrame":
        """One row for each cache."""
        import pandas as pd

        return pd.DataFrame([{"cache": name, **asdict(c)} for name, c in self.caches.items()])

    def to_dict(self) -> dict[str, Any]:
        subject = {
            "trace": self.name,
            "trace_format": self.trace_format,
            "machine": self.machine.model_dump(mode="json"),
        }
        versions = {
            "coldcache": __version__,
            "compiler": "none",
            "engine": f"builtin {__version__}",
        }
        return {
            **header(subject, self.seed, versions, self.notes),
            "total": self.total,
            "caches": {name: asdict(cache) for name, cache in self.caches.items()},
        }
