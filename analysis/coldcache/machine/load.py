"""Finding a machine by name or path, following `extends`, and applying overrides."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from coldcache.errors import InputError
from coldcache.machine.caches import CACHE_NAMES
from coldcache.machine.model import Machine
from coldcache.machine.uncertain import entries, inherit
from coldcache.support.entry import entry_point
from coldcache.support.files import CONFIGS_FOLDER, PathLike, read_toml
from coldcache.support.names import choose
from coldcache.support.schema import field_name, fold_keys, without_format
from coldcache.support.scope import once

DEFAULT_MACHINE = "sa1110"

# Dotted fields with their values, or `KEY=VALUE` texts as `--set` takes them.
Overrides = Mapping[str, object] | str | Iterable[str]


@entry_point
def load_machine(
    machine: PathLike = DEFAULT_MACHINE,
    *,
    set: Overrides = (),
) -> Machine:
    """A built-in machine or a machine file, with the fields in `set` overridden."""
    path = locate_machine(machine, Path())
    fields = once(("machine file", path), lambda: _read(path, visited=()))
    origin = path.stem if path in _builtin_paths().values() else str(path)
    changes = parse_overrides(set)
    # This comes first, so that a fault in the file is not blamed on --set.
    unchanged = once(("machine", path), lambda: _checked(fields, origin, path))
    if not changes:
        return unchanged
    for dotted, value in changes.items():
        fields = _changed(fields, _nest(dotted, value))
    result = Machine.parse(fields, f"{origin} with --set")
    _refuse_idle_changes(result, changes)
    _check_uncertain(fields, changes.get("uncertain", {}), f"{origin} with --set")
    return result


def _checked(fields: Mapping[str, Any], origin: str, path: Path) -> Machine:
    machine = Machine.parse(fields, origin)
    if path not in _builtin_paths().values():
        _check_uncertain(fields, fold_keys(read_toml(path)).get("uncertain", {}), origin)
    return machine


def _check_uncertain(fields: Mapping[str, Any], own: object, origin: str) -> None:
    """An inherited value that no longer fits is passed over, but one's own is a mistake."""
    for path, values in entries(own).items():
        for value in values:
            Machine.parse(_changed(fields, _nest(path, value)), f"{origin}: uncertain {path}")


def builtin_machines() -> list[Machine]:
    return [load_machine(name) for name in _builtin_paths()]


def parse_overrides(overrides: Overrides) -> dict[str, object]:
    """Overrides as a mapping from known, normalised field paths to values."""
    if isinstance(overrides, Mapping):
        pairs = list(overrides.items())
    else:
        pairs = [
            _split(text) for text in ([overrides] if isinstance(overrides, str) else overrides)
        ]
    known = Machine.field_paths()
    changes: dict[str, object] = {}
    for key, value in pairs:
        field = choose("machine field", field_name(key), known)
        if field in changes and repr(changes[field]) != repr(value):
            raise InputError(f"--set {field} is given twice, with different values. Give one.")
        changes[field] = value
    return changes


def _split(assignment: str) -> tuple[str, object]:
    key, equals, text = assignment.partition("=")
    if not equals or not text.strip():
        raise InputError(f"--set '{assignment}' has no value. Write it like dcache.size=4k.")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text.strip()


@cache
def _builtin_paths() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in CONFIGS_FOLDER.glob("machines/*.toml")))


def locate_machine(machine: PathLike, relative_to: Path) -> Path:
    text = os.fspath(machine)
    builtin = _builtin_paths()
    path = relative_to / Path(text).expanduser()
    if text.strip().lower() not in builtin and (
        path.is_file() or os.sep in text or path.suffix.lower() == ".toml"
    ):
        return path
    return builtin[choose("machine", text, builtin)]


def _read(path: Path, visited: tuple[Path, ...]) -> dict[str, Any]:
    if path.resolve() in visited:
        raise InputError(f"{path}: 'extends' leads back to this file.")
    document = read_toml(path)
    try:
        own = {"name": path.stem, "description": "", **without_format(document)}
        parent = own.pop("extends", None)
        found = None if parent is None else locate_machine(str(parent), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    base = _read(found, (*visited, path.resolve())) if found else {}
    try:
        return _changed(base, own)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _changed(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return _merge(base, changes) | {"uncertain": inherit(base.get("uncertain", {}), changes)}


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in fold_keys(changes).items():
        below = merged.get(key)
        if isinstance(value, Mapping):
            value = _merge(below if isinstance(below, Mapping) else {}, value)
        merged[key] = value
    return merged


def _nest(dotted: str, value: object) -> dict[str, object]:
    head, _, rest = dotted.partition(".")
    return {head: _nest(rest, value) if rest else value}


def _refuse_idle_changes(machine: Machine, changes: Mapping[str, object]) -> None:
    switches = {name: f"{name}.size" for name in CACHE_NAMES if name not in machine.caches}
    switches |= {name: f"{name}.entries" for name in ("itlb", "dtlb") if name not in machine.tlbs}
    if not machine.accelerator.technique:
        switches["accelerator"] = "accelerator.technique"
    for dotted, value in changes.items():
        part, _, field = dotted.partition(".")
        if part in switches and field and switches[part] not in changes:
            cause = f"{machine.name} has no {part}. Set {switches[part]} too"
        elif dotted.startswith("core.float_") and machine.core.fpu == "none":
            cause = f"{machine.name} has no floating-point unit. Set core.fpu too"
        elif dotted == "memory.fill_buffers" and value and not machine.memory.overlaps:
            cause = "fills block the core. Set memory.fill too"
        elif dotted == "memory.fill" and machine.memory.overlaps and not machine.caches:
            cause = f"{machine.name} has no cache to fill"
        else:
            continue
        raise InputError(f"--set {dotted} would do nothing: {cause}.")
