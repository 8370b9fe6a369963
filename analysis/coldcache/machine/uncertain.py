"""A machine's `uncertain` table: other values that the real chip may have."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from coldcache.errors import InputError
from coldcache.support.schema import fold_keys

STEP_BITS = "core.multiply_step_bits"

_UNCONFIRMED_STEPS = ([8, 16, 24],)  # what `multiply_steps_confirmed = false` stands for


def dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its path, whether or not TOML's dotted key was in quotes."""
    for key, value in fold_keys(table).items():
        if isinstance(value, Mapping):
            yield from dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def entries(table: object) -> dict[str, Any]:
    if not isinstance(table, Mapping):
        raise InputError('`uncertain` must be a table, like { "memory.fill" = ["early-restart"] }.')
    return {
        field: values if isinstance(values, list | tuple) else [values]
        for field, values in dotted(table)
    }


Uncertain = Annotated[dict[str, tuple[Any, ...]], BeforeValidator(entries)]


def inherit(earlier: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The table once a file, or `--set`, has made these changes. An empty one clears it."""
    changed = dict(dotted({key: each for key, each in changes.items() if key != "uncertain"}))
    own = entries(changes.get("uncertain", {}))
    kept = {} if changes.get("uncertain") == {} else dict(earlier)
    kept = {field: values for field, values in kept.items() if field not in changed}
    if (is_confirmed := changed.get("core.multiply_steps_confirmed")) is not None:
        kept[STEP_BITS] = () if is_confirmed else kept.get(STEP_BITS, _UNCONFIRMED_STEPS)
    return {field: values for field, values in (kept | own).items() if values}
