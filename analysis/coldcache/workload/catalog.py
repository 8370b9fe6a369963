"""Finding a workload by its built-in name or by the path of its file."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coldcache.errors import InputError
from coldcache.program.file_kinds import SAMPLE_BYTES, records_advice
from coldcache.support.files import BUILTIN_FOLDER, PathLike
from coldcache.support.names import choose, suggestion
from coldcache.support.scope import once
from coldcache.workload.calls import FunctionCall
from coldcache.workload.spec import Operation, Workload
from coldcache.workload.workload_file import read_workload

_CODE_SUFFIXES = (".c", ".s")


def _builtin_files() -> dict[str, Path]:
    paths = sorted(BUILTIN_FOLDER.glob("*/*.toml"), key=lambda path: path.stem)
    return {path.stem: path for path in paths}


def builtin_workloads() -> list[Workload]:
    return [load_workload(name) for name in _builtin_files()]


def load_workload(name_or_path: PathLike | Workload) -> Workload:
    if isinstance(name_or_path, Workload):
        return name_or_path
    text = os.fspath(name_or_path)
    builtins = _builtin_files()
    name = text.strip().lower().replace("_", "-")
    if isinstance(name_or_path, str) and name in builtins:
        return read_workload(builtins[name], name=name, reference=name)
    file, _, call = text.rpartition(":")
    if file.lower().endswith(".toml") and not os.access(text, os.F_OK):
        whole = load_workload(file)
        call = choose("call", call, whole.names)
        chosen = tuple(each for each in whole.operations if each.name == call)
        return replace(whole, name=call, reference=text, operations=chosen)
    path = Path(text)
    if not (path.suffix or os.sep in text or os.access(path, os.F_OK)) or not text:
        hint = suggestion(name, builtins) or "`coldcache list` shows the built-in ones."
        raise InputError(f"Unknown workload '{text}'. {hint}")
    _refuse_code(path)
    return read_workload(path, name=path.stem, reference=text)


def load_runnable(name_or_path: PathLike | Workload, arguments: Sequence[str] = ()) -> Workload:
    """A workload, or an executable as one whose only call is its start-up code."""
    if isinstance(name_or_path, Workload) or not _is_elf(path := Path(name_or_path)):
        workload = load_workload(name_or_path)
        if arguments:
            raise InputError("Only an executable takes arguments. A workload file gives its own.")
        return workload
    text = os.fspath(name_or_path)
    whole = Operation("program", FunctionCall("", ()), command=(text, *arguments))
    return Workload(path.name, text, "", path.absolute(), (whole,), elf=path.absolute())


def load_polluter(reference: str) -> Workload:
    return once(("polluter", reference), lambda: load_runnable(reference))


def _refuse_code(path: Path) -> None:
    if path.suffix.lower() in _CODE_SUFFIXES:
        raise InputError(
            f"{path} is source code. Name it under `sources` in a workload file, and pass that."
        )
    if _is_elf(path):
        raise InputError(
            f"{path} is an ELF, not a workload file. `coldcache inspect` drafts one, and "
            "`coldcache profile` runs the whole program."
        )
    if path.suffix.lower() != ".toml" and (advice := records_advice(_start_of(path))):
        raise InputError(f"{path} {advice}")


def _is_elf(path: Path) -> bool:
    return _start_of(path).startswith(b"\x7fELF")


def _start_of(path: Path) -> bytes:
    try:
        if not path.is_file():  # Reading a pipe would use it up.
            return b""
        with path.open("rb") as file:
            return file.read(SAMPLE_BYTES)
    except OSError:
        return b""
