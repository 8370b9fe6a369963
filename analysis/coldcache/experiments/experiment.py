"""An experiment: one workload on one machine in one scenario, as an immutable value."""

import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, Unpack

from pydantic import Field, model_validator

from coldcache.errors import InputError
from coldcache.experiments.options import Options, as_flags
from coldcache.experiments.scenario import Scenario
from coldcache.machine.load import DEFAULT_MACHINE, load_machine, parse_overrides
from coldcache.machine.model import Machine
from coldcache.program.compiler import Compiler
from coldcache.program.image import Image
from coldcache.support.entry import checked, entry_point
from coldcache.support.files import PathLike
from coldcache.support.names import choose
from coldcache.support.schema import AnyCase, Integer, Schema
from coldcache.workload.block_cipher import DIRECTIONS
from coldcache.workload.catalog import load_workload
from coldcache.workload.loading import load_image
from coldcache.workload.spec import Operation, Workload

DEFAULT_MAX_INSTRUCTIONS = 100_000_000


class EngineChoice(Schema):
    engine: Annotated[Literal["builtin", "gem5"], AnyCase] = "builtin"
    gem5: str | None = None
    cpu: Annotated[Literal["minor", "timing"], AnyCase] = "minor"
    timeout: Annotated[float, Field(gt=0)] | None = None
    max_instructions: Annotated[Integer, Field(ge=1, le=1 << 60)] = DEFAULT_MAX_INSTRUCTIONS

    @property
    def is_default(self) -> bool:
        return self.engine == EngineChoice().engine

    @model_validator(mode="after")
    def _gem5_options_need_gem5(self) -> Self:
        for name in ("gem5", "cpu", "timeout"):
            if name in self.model_fields_set and self.engine != "gem5":
                raise ValueError(f"--{name} applies to gem5 only. Add --engine gem5")
        return self


@dataclass(frozen=True)
class Experiment:
    """Made by `experiment()`. Any analysis takes one in place of a workload."""

    workload: Workload
    machine: Machine
    scenario: Scenario
    op: str
    key_bytes: int
    compiler: Compiler
    engine: EngineChoice
    options: Mapping[str, Any] = field(compare=False, repr=False)  # as given, without defaults

    @property
    def operation(self) -> Operation:
        operation = self.workload.find(self.op, self.key_bytes)
        assert operation is not None
        return operation

    def arguments(self) -> list[str]:
        """The workload and flags that give this experiment on the command line."""
        return [self.workload.reference, *as_flags(self.options)]

    def to_dict(self) -> dict[str, Any]:
        engine_fields = {"engine"} if self.engine.is_default else {"engine", "cpu"}
        return {
            "workload": self.workload.reference,
            "op": self.op,
            "key_bits": 8 * self.key_bytes,
            "cc": self.compiler.cc,
            "cflags": self.compiler.cflags,
            **self.engine.model_dump(include=engine_fields),
            "scenario": self.scenario.model_dump(mode="json"),
            "machine": self.machine.model_dump(mode="json"),
        }


Subject = PathLike | Workload | Experiment


def image_of(subject: Experiment) -> Image:
    return load_image(subject.workload, subject.compiler, subject.machine.core.isa)


@entry_point
def experiment(workload: Subject, **options: Unpack[Options]) -> Experiment:
    """Checks `options` and binds them to a workload's name or file.

    Given an experiment, it returns a copy with those options changed: None puts one back to its
    default, and `set` adds to the earlier overrides.
    """
    if not isinstance(workload, Experiment):
        loaded, given = load_workload(workload), _combine({}, options)
    elif options:
        loaded, given = workload.workload, _combine(workload.options, options)
    else:
        return workload
    machine = load_machine(given.get("machine", DEFAULT_MACHINE), set=given.get("set", ()))
    result = Experiment(
        workload=loaded,
        machine=machine,
        scenario=Scenario.parse(_pick(given, Scenario), "Bad option"),
        op=choose("operation", given.get("op", "encrypt"), DIRECTIONS),
        key_bytes=_key_bytes(loaded, given.get("key_bits")),
        compiler=Compiler(given.get("cc"), given.get("cflags")),
        engine=EngineChoice.parse(_pick(given, EngineChoice), "Bad option"),
        options=given,
    )
    _check_workload_fits(result)
    return result


def on_default_engine(subject: Experiment, **options: Unpack[Options]) -> Experiment:
    """For a part of an analysis that not every engine can do."""
    cleared: Options = {"engine": None, "gem5": None, "cpu": None, "timeout": None}
    return experiment(subject, **(cleared | options))


def _combine(earlier: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    given = dict(earlier)
    for name, value in options.items():
        name = choose("option", name, Options.__annotations__)
        if name not in (*Scenario.model_fields, *EngineChoice.model_fields):  # those check theirs
            value = checked(name, value, Options.__annotations__[name])
        if value is None:
            given.pop(name, None)
        elif name == "set":
            given[name] = {**given.get(name, {}), **parse_overrides(value)}
        elif isinstance(value, os.PathLike):
            given[name] = os.fspath(value)
        else:
            is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
            given[name] = tuple(value) if is_list else value
    return given


def _pick(given: Mapping[str, Any], schema: type[Schema]) -> dict[str, Any]:
    return {name: value for name, value in given.items() if name in schema.model_fields}


def _key_bytes(workload: Workload, key_bits: int | None) -> int:
    if key_bits is None:
        return workload.key_bytes[0]
    offered = [8 * size for size in workload.key_bytes]
    if key_bits not in offered:
        sizes = ", ".join(map(str, offered))
        raise InputError(f"{workload.name} has no {key_bits}-bit key. Its key bits: {sizes}.")
    return int(key_bits) // 8


def _check_workload_fits(result: Experiment) -> None:
    workload = result.workload
    if workload.find(result.op) is None:
        other = workload.operations[0].name
        raise InputError(f"{workload.name} cannot {result.op}. Use --op {other}.")
    if result.scenario.phase == "setup" and result.operation.setup is None:
        raise InputError(f"{workload.name} has no setup call for --phase setup to measure.")
    for required in workload.requires:
        path = choose("machine field", required, Machine.field_paths())
        if not operator.attrgetter(path)(result.machine):
            raise InputError(
                f"{workload.name} needs the machine field {path}, which {result.machine.name} "
                f"lacks. Add --set {path}=true, on the built-in engine."
            )
