"""The way into the Python API: its arguments are checked, and it gets a scope of its own."""

import functools
import inspect
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import UnionType
from typing import Any, BinaryIO, ParamSpec, TypeVar, Union, get_args, get_origin

from coldcache.errors import InputError
from coldcache.support.scope import Scope, current_scope, within

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_WORDS = {
    "int": "a whole number",
    "float": "a number",
    "str": "text",
    "bytes": "bytes",
    "bool": "True or False",
    "PathLike": "a path",
    "Callable": "a function",
    "BinaryIO": "a binary file",
    "Mapping": "a dictionary with text for keys",
    "NoneType": "None",
}


def entry_point(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Marks a public function. Called by coldcache itself, it is the plain function."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def enter(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        if current_scope() is not None:
            return function(*arguments, **keywords)
        try:
            bound = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind == parameter.VAR_POSITIONAL:
                bound.arguments[name] = [checked(name, v, parameter.annotation) for v in value]
            elif parameter.kind != parameter.VAR_KEYWORD and name != "self":
                bound.arguments[name] = checked(name, value, parameter.annotation)
        try:
            with within(Scope()):
                return function(*bound.args, **bound.kwargs)
        except OSError as error:
            if error.filename is None:
                raise
            raise InputError(f"Cannot use {error.filename}: {error.strerror}.") from None

    return enter


def checked(name: str, value: Any, hint: Any) -> Any:
    """`value` as the type that `hint` names, where it is another spelling of one: 1e4 is 10000."""
    try:
        return _converted(value, hint)
    except (TypeError, OverflowError):
        raise InputError(f"{name} must be {_in_words(hint)}, not {reprlib.repr(value)}.") from None


def _converted(value: Any, hint: Any) -> Any:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        for part in parts:
            with suppress(TypeError):
                return _converted(value, part)
    elif kind in (int, float):
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if is_number and (kind is float or value % 1 == 0):
            return kind(value)
    elif kind is bool:
        if isinstance(value, numbers.Integral) or getattr(value, "shape", None) == ():
            return bool(value)
    elif kind is str:
        if isinstance(value, str) and "\0" not in value:
            return value
    elif kind is bytes:
        if isinstance(value, bytes | bytearray | memoryview):
            return bytes(value)
    elif kind is BinaryIO:
        if hasattr(value, "read") and not hasattr(value, "encoding"):
            return value
    elif kind is Mapping:
        if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
            return value
    elif kind in (Sequence, Iterable):
        if not isinstance(value, str | bytes):
            return tuple(_converted(item, parts[0]) for item in value)
    elif isinstance(value, kind):
        return value
    raise TypeError


def _in_words(hint: Any) -> str:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind in (Union, UnionType):
        return " or ".join(map(_in_words, parts))
    if kind in (Sequence, Iterable):
        return f"a list of {_in_words(parts[0])}"
    return _WORDS.get(kind.__name__, f"a coldcache {kind.__name__}")
