"""A cache of built files, keyed by the content of everything that went into them.

A recipe names a manifest, which lists the digest of every input and of the product. Both files
are put in place by renaming, and a product is named after its content, so processes need no lock.
"""

import hashlib
import json
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from coldcache.errors import BuildError


@dataclass(frozen=True)
class Product:
    path: Path
    compiler_version: str
    inputs: tuple[Path, ...] = ()


def cache_folder() -> Path:
    if chosen := os.environ.get("COLDCACHE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "coldcache"


def cached(recipe: Sequence[str], build: Callable[[Path], Product]) -> Product:
    """The product of `recipe`. On a miss, `build` makes it in the scratch folder it is given."""
    folder = cache_folder()
    manifest = folder / f"{hashlib.sha256(json.dumps(list(recipe)).encode()).hexdigest()}.json"
    if product := _look_up(manifest):
        return product
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as scratch:
            return _build_and_store(manifest, build, Path(scratch).resolve())
    except OSError as error:
        raise BuildError(
            f"Cannot use the build cache in {folder}: {error.strerror}. "
            "Set COLDCACHE_CACHE to a folder that you can write."
        ) from None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _look_up(manifest: Path) -> Product | None:
    try:
        entry = json.loads(manifest.read_bytes())
        path = manifest.with_name(entry["product"])
        digests = {**entry["inputs"], path: path.stem}
        if all(_digest(Path(file)) == digest for file, digest in digests.items()):
            return Product(path, entry["compiler_version"], tuple(map(Path, entry["inputs"])))
    except (OSError, ValueError, KeyError, TypeError):
        pass  # A missing or damaged entry is a miss.
    return None


def _build_and_store(manifest: Path, build: Callable[[Path], Product], scratch: Path) -> Product:
    started = time.time_ns()
    built = build(scratch)
    inputs = [path for path in built.inputs if not path.is_relative_to(scratch)]
    path = built.path.replace(manifest.with_name(_digest(built.path) + built.path.suffix))
    entry = {
        "product": path.name,
        "compiler_version": built.compiler_version,
        "inputs": {str(file): _digest(file) for file in inputs},
    }
    # A file saved during the build may not be the one that the compiler read.
    if all(not started < file.stat().st_ctime_ns <= time.time_ns() for file in inputs):
        draft = scratch / manifest.name
        draft.write_text(json.dumps(entry), encoding="ascii")
        draft.replace(manifest)
    return Product(path, built.compiler_version, tuple(inputs))
