"""Reading a machine file inside gem5, whose Python cannot import coldcache.

It checks little. `coldcache run aes-compact --machine FILE` checks a file thoroughly.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

MACHINES = Path(__file__).resolve().parent.parent / "machines"
CACHES = ("icache", "dcache", "minicache")
POLICIES = {"round-robin": "FIFORP", "lru": "LRURP", "random": "RandomRP"}  # gem5's classes

_NO_CACHE = {"size": 0, "ways": 1, "policy": "round-robin"}
_DEFAULTS = {
    "core": {"branch_target_entries": 0},
    "memory": {"transfer_cycles": None},
    **dict.fromkeys(CACHES, _NO_CACHE),
}


def read_machine(name_or_path: str) -> dict[str, Any]:
    """The file's fields, with `extends` followed and sizes in bytes."""
    machine = _merge(_DEFAULTS, _read(name_or_path, Path()))
    machine["line_bytes"] = _bytes(machine["line_bytes"])
    for name in CACHES:
        machine[name] = {**machine[name], "size": _bytes(machine[name]["size"])}
    return machine


def _read(name_or_path: str, folder: Path) -> dict[str, Any]:
    import tomllib  # Python 3.11. coldcache hands over JSON instead, so it suits older builds too.

    built_in = MACHINES / f"{name_or_path}.toml"
    path = built_in if built_in.is_file() else folder / name_or_path
    fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    return _merge(_read(fields["extends"], path.parent), fields) if "extends" in fields else fields


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        name = key.lower().replace("-", "_")
        merged[name] = _merge(base.get(name, {}), value) if isinstance(value, dict) else value
    return merged


def _bytes(size: int | str) -> int:
    match = re.fullmatch(r"(\d+)\s*([km]?)(?:i?b)?", str(size).strip().lower())
    if match is None:
        raise ValueError(f"'{size}' is not a size. Write it like 8 KiB")
    return int(match[1]) << {"": 0, "k": 10, "m": 20}[match[2]]
