"""Trace replay against pycachesim, and its memory on a trace ten times as long."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from common import COLDCACHE, Row, Unavailable, call, peak_mib, require, seconds, size

from coldcache.analyses.trace import trace
from coldcache.machine.load import load_machine

_DIN_LABELS = {"L": "0", "S": "1", "I": "2", "M": "01"}

# Fetches, and data accesses as (loads, then stores) runs: pycachesim's fastest way in.
Parsed = tuple[list[int], list[tuple[list[int], list[int]]]]


def measure() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.din"), Path(folder, "long.din")
        text = _real_trace(Path(folder, "lackey.log"), size(2_000_000))
        short.write_text(text)
        yield from _speed(short)
        with long.open("w") as file:
            file.writelines([text] * 10)
        small, large = (peak_mib([*COLDCACHE, "trace", path]) for path in (short, long))
    detail = f"{large:.0f} MiB against {small:.0f} MiB"
    yield Row("Peak memory at ten times the length", large / small, at_most=1.1, detail=detail)


def _real_trace(log: Path, accesses: int) -> str:
    """`ls -l` under Lackey, as din, repeated up to this length."""
    lackey = [require("valgrind"), "--tool=lackey", "--trace-mem=yes", f"--log-file={log}"]
    call([*lackey, "ls", "-l", log.parent])
    records = re.findall(r"([ILSM]) +(\w+),\d+\n", log.read_text())
    lines = [f"{label} {address}\n" for kind, address in records for label in _DIN_LABELS[kind]]
    return "".join((lines * (accesses // len(lines) + 1))[:accesses])


def _speed(path: Path) -> Iterator[Row]:
    total, parsed = trace(path).total, _parse(path)
    if (misses := _pycachesim(parsed)) != (total["icache_misses"], total["dcache_misses"]):
        raise RuntimeError(f"pycachesim counts {misses} misses, and we count {total}.")
    ours, parsing, replaying = seconds(
        lambda: trace(path, jobs=1), lambda: _parse(path), lambda: _pycachesim(parsed)
    )

    def row(what: str, theirs: float, at_least: float | None) -> Row:
        rates = [total["accesses"] / elapsed / 1e6 for elapsed in (ours, theirs)]
        detail = "{:.1f} million accesses a second against {:.1f}, with equal misses".format(*rates)
        return Row(what, theirs / ours, at_least=at_least, detail=detail)

    yield row("Replay of a din file against pycachesim", parsing + replaying, 3)
    yield row("The same, if only pycachesim gets its trace already parsed", replaying, None)


def _parse(path: Path) -> Parsed:
    fetches: list[int] = []
    runs: list[tuple[list[int], list[int]]] = [([], [])]
    with path.open() as file:
        for line in file:
            label, address = line[0], int(line[2:], 16)
            if label == "2":
                fetches.append(address)
            elif label == "1":
                runs[-1][1].append(address)
            elif runs[-1][1]:
                runs.append(([address], []))
            else:
                runs[-1][0].append(address)
    return fetches, runs


def _pycachesim(parsed: Parsed) -> tuple[int, int]:
    (icache, fetcher), (dcache, accessor) = _simulator("icache"), _simulator("dcache")
    fetcher.load(parsed[0])
    accessor.loadstore(parsed[1])
    return icache.MISS_count, dcache.MISS_count


def _simulator(name: str) -> tuple[Any, Any]:
    try:
        import cachesim  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError:
        raise Unavailable("needs pycachesim, from the benchmark extra") from None
    machine = load_machine()
    config = machine.caches[name]
    shape = (machine.sets(config), config.ways, machine.line_bytes)
    # It allocates on loads only if it also writes through, which changes no line fill.
    cache = cachesim.Cache(name, *shape, "FIFO", write_back=False, write_allocate=False)
    memory = cachesim.MainMemory()
    memory.load_to(cache)
    memory.store_from(cache)
    return cache, cachesim.CacheSimulator(cache, memory)
