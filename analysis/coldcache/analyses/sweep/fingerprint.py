"""Digests of everything that a point's result depends on."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import coldcache
from coldcache.analyses.sweep.grid import Point
from coldcache.engines.gem5.process import find_gem5
from coldcache.machine.load import DEFAULT_MACHINE, load_machine
from coldcache.workload.catalog import load_workload
from coldcache.workload.compiler import Compiler
from coldcache.workload.image import Image, load_image
from coldcache.workload.spec import Workload

Program = tuple[Workload, Image]

# The settings that name something whose content can change.
FILE_SETTINGS = ("a", "b", "cc", "cflags", "machine", "core.isa", "engine", "gem5")

_PACKAGES = (
    *("workload", "machine", "experiments", "engines", "support"),
    *("analyses/curve", "analyses/breakeven", "analyses/predict", "analyses/sweep"),
)


class Digests(NamedTuple):
    inputs: str
    engine: str


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def load_programs(point: Point) -> list[Program]:
    compiler = Compiler(point.get("cc"), point.get("cflags"))
    workloads = [load_workload(point[side]) for side in "ab"]
    changes = {name: point[name] for name in ["core.isa"] if name in point}
    isa = load_machine(point.get("machine", DEFAULT_MACHINE), set=changes).core.isa
    return [(w, load_image(w, Compiler() if w.elf else compiler, isa)) for w in workloads]


def inputs_digest(point: Point, programs: Iterable[Program]) -> str:
    """The workloads, the machine and coldcache's source: the same on any host that has them."""
    machine = load_machine(point.get("machine", DEFAULT_MACHINE)).model_dump(mode="json")
    return digest([_program_digest(*program) for program in programs], machine, _source())


def engine_digest(point: Point) -> str:
    """This host's build of each engine that the point uses."""
    if point.get("engine", "").strip().lower() != "gem5":
        return _builtin_engine()
    gem5 = find_gem5(point.get("gem5"))
    return digest(_builtin_engine(), _gem5_digest(gem5, gem5.stat().st_ctime_ns))


@lru_cache(maxsize=16)
def _gem5_digest(path: Path, changed: int) -> str:
    """Read once for each time that it `changed`, since it may have a gigabyte."""
    return _file_digest(path)


@lru_cache(maxsize=16)
def _program_digest(workload: Workload, image: Image) -> str:
    anywhere = replace(workload, path=Path(), elf=None, sources=(), cflags=())
    return digest(anywhere, image.digest, image.compiler_version, image.symbols.symbols)


@cache
def _source() -> str:
    """A version number would not notice an edited checkout."""
    root = Path(coldcache.__file__).parent
    paths = [
        *(path for name in _PACKAGES for path in (root / name).rglob("*.py")),
        *(Path(str(files("coldcache.configs"))) / "gem5").rglob("*.py"),
        *(Path(str(files("coldcache.workloads"))) / "harness").glob("*.S"),
    ]
    return digest(sorted(map(_file_digest, paths)))


@cache
def _builtin_engine() -> str:
    spec = find_spec("coldcache.engines._native")
    assert spec is not None and spec.origin is not None
    return _file_digest(Path(spec.origin))


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
