"""A cache for what is built from coldcache's own files with its own compiler.

Users' code never comes here. A compiler does not report all that it read, still less what it looked
for and did not find, so only compiling again is sound.

An entry is put in place by renaming and ends with its digest, so processes need no lock.
"""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from coldcache.errors import BuildError
from coldcache.program.compiler import zig_folder

_DIGEST_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    if chosen := os.environ.get("COLDCACHE_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "coldcache"


def cached(recipe: Sequence[str], folders: Sequence[Path], build: Callable[[], bytes]) -> bytes:
    """What `build` makes of `recipe`, from the files in `folders` of the package as they are."""
    rules = Path(__file__).parent
    inputs = list(_states([*folders, rules, zig_folder()]))
    folder = cache_folder()
    path = folder / f"{hashlib.sha256(json.dumps([*recipe, *inputs]).encode()).hexdigest()}.build"
    with suppress(OSError):
        entry = path.read_bytes()
        if hashlib.sha256(entry[:-_DIGEST_BYTES]).digest() == entry[-_DIGEST_BYTES:]:
            return entry[:-_DIGEST_BYTES]
    product = build()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as scratch:
            draft = Path(scratch, path.name)
            draft.write_bytes(product + hashlib.sha256(product).digest())
            draft.replace(path)
    except OSError as error:
        raise BuildError(
            f"Cannot use the build cache in {folder}: {error.strerror}. "
            "Set COLDCACHE_CACHE to a folder that you can write."
        ) from None
    return product


def _states(folders: Sequence[Path]) -> Iterator[tuple[str, int, int]]:
    """No edit can keep a file's change time, as one can its modification time."""
    for folder in folders:
        with os.scandir(folder) as entries:
            files = sorted((entry.path, entry.stat()) for entry in entries if entry.is_file())
        yield from ((path, status.st_size, status.st_ctime_ns) for path, status in files)
