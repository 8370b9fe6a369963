"""The pydantic base of every user file, and its errors as one readable message."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from coldcache.errors import InputError
from coldcache.support.names import suggestion
from coldcache.support.units import parse_size

FILE_FORMAT = 1


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("expected a number, not true or false")
    return value


def field_name(key: str) -> str:
    """The field that a typed key means: `Line-Bytes` is `line_bytes`."""
    return key.strip().lower().replace("-", "_")


def fold_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    folded: dict[str, Any] = {}
    for key, value in table.items():
        if field_name(key) in folded:
            raise InputError(f"'{key}' is given twice.")
        folded[field_name(key)] = value
    return folded


def without_format(table: Mapping[str, Any]) -> dict[str, Any]:
    """A user's file with folded keys, less its optional `format`, which must be one we read."""
    rest = fold_keys(table)
    if str(version := rest.pop("format", FILE_FORMAT)) != str(FILE_FORMAT):
        raise InputError(
            f"it has format {version}, and only {FILE_FORMAT} is known. Use a newer coldcache."
        )
    return rest


Size = Annotated[int, BeforeValidator(parse_size)]
Integer = Annotated[int, BeforeValidator(_not_boolean)]
Address = Annotated[Size, Field(lt=1 << 32)]
# Annotates a Literal of lower-case, hyphenated words, so that it takes any letter case.
AnyCase = BeforeValidator(
    lambda word: field_name(word).replace("_", "-") if isinstance(word, str) else word
)


class Schema(BaseModel):
    """An immutable record whose keys may be in any letter case, and must all be known."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        folded = fold_keys(data)
        for key in folded:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(key, cls.field_paths())}")
        return folded

    def changed_fields(self) -> list[str]:
        """Those that differ from their defaults."""
        return [name for name, value in self._defaults().items() if getattr(self, name) != value]

    @classmethod
    @cache
    def _defaults(cls) -> dict[str, Any]:
        fields = cls.model_fields.items()
        return {name: field.get_default(call_default_factory=True) for name, field in fields}

    @classmethod
    @cache
    def field_paths(cls) -> tuple[str, ...]:
        """Every field that holds a value, as a dotted path such as `dcache.size`."""
        paths = []
        for name, field in cls.model_fields.items():
            kinds = (field.annotation, *get_args(field.annotation))
            tables = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Schema)]
            paths += [f"{name}.{path}" for table in tables for path in table.field_paths()]
            paths.append(name)
        return tuple(paths)

    @classmethod
    def parse(cls, data: Mapping[str, Any], origin: str = "") -> Self:
        """Validates `data`; `origin` names its file or option in the error."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(f"{origin}: " * bool(origin) + _describe(error)) from None


def _describe(error: ValidationError) -> str:
    first = error.errors()[0]
    where = ".".join(str(part) for part in first["loc"])
    if first["type"] == "missing":
        return f"'{where}' is missing."
    if first["type"] == "value_error":
        problem = str(first["ctx"]["error"])
    else:
        problem = f"{first['msg'].replace('Input should', 'it must')}, not {first['input']!r}"
    sentence = f"{where}: {problem}" if where else problem
    return sentence.rstrip() if sentence.rstrip().endswith((".", "?")) else f"{sentence}."
