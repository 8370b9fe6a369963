"""The options that every analysis shares. Each is a keyword in Python and a flag in the CLI."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from coldcache.errors import InputError
from coldcache.machine.load import Overrides
from coldcache.support.files import PathLike
from coldcache.support.names import choose


class Options(TypedDict, total=False):
    """An option that is left out, or is None, takes its default. See docs/commands.md."""

    machine: PathLike | None
    set: Overrides | None
    engine: str | None
    gem5: PathLike | None
    cpu: str | None
    timeout: float | None
    gem5_out: PathLike | None
    gem5_script: PathLike | None
    gem5_arg: str | Sequence[str] | None
    max_instructions: int | None
    cc: str | None
    cflags: str | None
    op: str | None
    call: str | None
    key_bits: int | None
    buffer: Mapping[str, bytes | str] | str | Sequence[str] | None
    draw: str | Sequence[str] | None
    length: int | str | None
    heap: int | str | None
    read: PathLike | Sequence[PathLike] | None
    message: str | None
    start: str | None
    phase: str | None
    route: str | Sequence[str] | None
    no_route: bool | None
    lock: str | Sequence[str] | None
    preload: str | Sequence[str] | None
    ram: str | Sequence[str] | None
    map: str | Sequence[str] | None
    switch_every: int | None
    quantum: int | None
    pollute_code: int | str | None
    pollute_data: int | str | None
    pollute_writes: float | None
    pollute_pattern: str | None
    polluter: PathLike | None
    polluter_slice: int | None
    os: str | None


GEM5_OPTIONS = ("gem5", "cpu", "timeout", "gem5_out", "gem5_script", "gem5_arg")


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """Options as the command-line arguments that mean the same, not yet quoted for a shell."""
    arguments: list[str] = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            arguments.append(flag)
        elif value is not False and value is not None:
            for text in _texts(value):
                arguments += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return arguments


def _texts(value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [
            f"{key}={item if isinstance(item, str) else _as_toml(item)}"
            for key, item in value.items()
        ]
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)]


def _as_toml(value: object) -> str:
    if not isinstance(value, Mapping):
        return json.dumps(value, default=str, separators=(",", ":"))
    return (
        "{" + ",".join(f"{json.dumps(key)}={_as_toml(each)}" for key, each in value.items()) + "}"
    )


def refuse_others(options: Mapping[str, Any], allowed: Sequence[str], why: str) -> None:
    """`why` has a place for the flag."""
    for name, value in options.items():
        if choose("option", name, Options.__annotations__) not in allowed and value is not None:
            raise InputError(why.format("--" + name.replace("_", "-")))
