"""What one command, or one call of the Python API, remembers until it ends."""

import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

_Value = TypeVar("_Value")


@dataclass
class Scope:
    made: dict[Hashable, Any] = field(default_factory=dict)
    # Both by the file's identity, so that a link or another spelling is the same file.
    inputs: dict[Hashable, Path] = field(default_factory=dict)
    outputs: dict[Hashable, Path] = field(default_factory=dict)
    processes: dict[Hashable, Any] = field(default_factory=dict)  # idle, and ended by `close()`
    folder: Path | None = None  # where a guest's relative paths start, if not where ours do


_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def current_scope() -> Scope | None:
    return _current.get()


def guest_folder() -> Path:
    return (current_scope() or Scope()).folder or Path(os.path.realpath(os.curdir))


@contextmanager
def within(scope: Scope) -> Iterator[None]:
    token = _current.set(scope)
    try:
        yield
    finally:
        _current.reset(token)
        while scope.processes:
            scope.processes.popitem()[1].close()


def once(key: Hashable, make: Callable[[], _Value]) -> _Value:
    """What `make` gave for `key` earlier in this scope, so that all its parts see one value."""
    made = (current_scope() or Scope()).made
    if key not in made:
        made[key] = make()
    return cast(_Value, made[key])
