"""Reading and checking a workload file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    field_validator,
    model_validator,
)

from coldcache.ciphers import CIPHERS
from coldcache.errors import InputError
from coldcache.program.flags import anchor_paths, split_words
from coldcache.support.files import read_toml
from coldcache.support.names import choose
from coldcache.support.schema import Schema, Size, without_format
from coldcache.workload.block_cipher import (
    DIRECTIONS,
    SIZE_ARGUMENTS,
    STANDARD_BUFFERS,
    cipher_operation,
)
from coldcache.workload.calls import FunctionCall, parse_call
from coldcache.workload.spec import Operation, Workload

MAX_BUFFER_BYTES = 16 << 20
MAX_KEY_BYTES = 4096
MAX_BLOCK_BYTES = 64 << 10


def _call(value: object) -> FunctionCall:
    if not isinstance(value, str):
        raise ValueError('expected a call in quotes, like "encrypt(ctx, input, output)"')
    return parse_call(value)


_Call = Annotated[FunctionCall, PlainValidator(_call)]
_KeySize = Annotated[Size, Field(gt=0, le=MAX_KEY_BYTES)]
_OneOrMore = BeforeValidator(lambda value: value if isinstance(value, list) else [value])
_Words = BeforeValidator(lambda value: split_words(value) if isinstance(value, str) else value)


class _OperationTable(Schema):
    setup: _Call | None = None
    block: _Call
    result: str = "output"


class _WorkloadFile(Schema):
    description: str = ""
    elf: str | None = None
    sources: Annotated[tuple[str, ...], _OneOrMore] = ()
    cflags: Annotated[tuple[str, ...], _Words] = ()
    cipher: Annotated[str, AfterValidator(partial(choose, "cipher", known=CIPHERS))] | None = None
    key_bytes: Annotated[tuple[_KeySize, ...], _OneOrMore] = (16,)
    block_bytes: Annotated[Size, Field(gt=0, le=MAX_BLOCK_BYTES)] = 16
    buffers: dict[str, Annotated[Size, Field(gt=0)]] = Field(default_factory=dict)
    init: Annotated[tuple[_Call, ...], _OneOrMore] = ()
    stubs: Annotated[tuple[str, ...], _OneOrMore] = ()
    encrypt: _OperationTable | None = None
    decrypt: _OperationTable | None = None
    route: Annotated[tuple[str, ...], _OneOrMore] = ()
    requires: Annotated[tuple[str, ...], _OneOrMore] = ()

    @field_validator("buffers")
    @classmethod
    def _check_buffers(cls, buffers: dict[str, Any]) -> dict[str, Any]:
        for name in buffers:
            if not re.fullmatch(r"[^\W\d]\w*", name) or name == "NULL":
                raise ValueError(f"{name!r} cannot name a buffer. Use letters, digits and _")
            if name.lower() in STANDARD_BUFFERS + SIZE_ARGUMENTS:
                raise ValueError(f"'{name.lower()}' always exists. Choose another name")
        if sum(buffers.values()) > MAX_BUFFER_BYTES:
            raise ValueError(f"together they are over the limit of {MAX_BUFFER_BYTES >> 20} MiB")
        return buffers

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if (self.elf is None) == (not self.sources):
            raise ValueError('give either elf = "app.elf" or sources = ["cipher.c"]')
        if self.elf is not None and self.cflags:
            raise ValueError("cflags cannot change an ELF that is already linked. Remove them")
        if not self.encrypt and not self.decrypt:
            raise ValueError("add an [encrypt] or a [decrypt] table that gives the block call")
        if not self.key_bytes:
            raise ValueError("key_bytes is empty. Give at least one size")
        if self.cipher:
            CIPHERS[self.cipher].check_sizes(self.key_bytes, self.block_bytes)
        return self


def read_workload(path: Path, *, name: str, reference: str) -> Workload:
    document, folder = read_toml(path), path.absolute().parent
    try:
        file = _WorkloadFile.parse(without_format(document))
        return Workload(
            name=name,
            reference=reference,
            description=file.description,
            path=path.absolute(),
            elf=None if file.elf is None else _existing_file(folder, file.elf),
            sources=tuple(_existing_file(folder, source) for source in file.sources),
            cflags=anchor_paths(file.cflags, folder),
            cipher=file.cipher,
            buffers=tuple(file.buffers.items()),
            init=tuple(_spell_buffers(call, file) for call in file.init),
            stubs=file.stubs,
            operations=tuple(_operations(file)),
            route=file.route,
            requires=file.requires,
        )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _existing_file(folder: Path, name: str) -> Path:
    for spelling in (name, name.strip().replace("\\", "/")):
        try:
            if (path := folder / Path(spelling).expanduser()).is_file():
                return path  # A link stays one: a compiler looks for headers beside the link.
        except (OSError, RuntimeError):  # Too long a name, or an unknown user's home.
            continue
    raise InputError(f"there is no file {folder / name}. Paths are relative to the workload file.")


def _operations(file: _WorkloadFile) -> Iterator[Operation]:
    for name in DIRECTIONS:
        if (table := getattr(file, name)) is None:
            continue
        result = choose("result buffer", table.result, ["input", "output", *file.buffers])
        if file.buffers.get(result, file.block_bytes) < file.block_bytes:
            raise InputError(f"the result buffer '{result}' is smaller than a block. Enlarge it.")
        setup = _spell_buffers(table.setup, file) if table.setup else None
        block = _spell_buffers(table.block, file)
        for size in dict.fromkeys(file.key_bytes):
            yield cipher_operation(name, setup, block, result, size, file.block_bytes)


def _spell_buffers(call: FunctionCall, file: _WorkloadFile) -> FunctionCall:
    """Gives the file's own names their declared letter case. They hide the ELF's symbols."""
    names = (*STANDARD_BUFFERS, *SIZE_ARGUMENTS, *file.buffers)
    by_folded = {name.casefold(): name for name in names}

    def spell(argument: int | str) -> int | str:
        if isinstance(argument, int) or argument in names:
            return argument
        return by_folded.get(argument.casefold(), argument)

    return replace(call, arguments=tuple(map(spell, call.arguments)))
