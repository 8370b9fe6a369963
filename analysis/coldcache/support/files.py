"""Reading the files that people save, and writing ours without losing anything."""

import codecs
import os
import shutil
import tomllib
import uuid
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

from coldcache.errors import InputError
from coldcache.support.scope import current_scope

PathLike = str | os.PathLike[str]

BUILTIN_FOLDER = Path(str(files("coldcache.workloads"))).resolve()
CONFIGS_FOLDER = Path(str(files("coldcache.configs")))

_MAX_TEXT_BYTES = 16 << 20
_LONGEST_SUFFIX = 16


def _overwriting(output: PathLike, input: PathLike) -> InputError:
    return InputError(
        f"Cannot write {output}: it would overwrite {input}, an input of this command. "
        "Name another file."
    )


def file_identity(path: PathLike) -> Hashable:
    """The same for every name and link of one file, whether or not it exists yet."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def note_input(path: PathLike) -> None:
    """Keeps the current command from writing over a file that it reads."""
    if scope := current_scope():
        identity = file_identity(path)
        scope.inputs[identity] = Path(path)
        if identity in scope.outputs:
            raise _overwriting(scope.outputs[identity], path)


def user_path(path: PathLike) -> Path:
    """With `~` as a shell reads it: that of an unknown user stays, and so names no file."""
    return Path(os.path.expanduser(path))  # noqa: PTH111, as Path's raises on such a user


def readable_path(path: PathLike) -> Path:
    """A file or folder that is there, with its links followed."""
    found = Path(os.path.realpath(path))
    if not os.fspath(path) or not os.access(found, os.R_OK):
        raise InputError(f"Cannot read '{path}': it is missing, or not readable.")
    if not (found.is_file() or found.is_dir()):
        raise InputError(f"Cannot read {path}: it is not a regular file or a folder.")
    note_input(found)
    return found


def encoding_of(start: bytes) -> str:
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_text(path: PathLike) -> str:
    """A text file in UTF-8, or in UTF-16 with its byte-order mark, with any line endings."""
    note_input(path)
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(raw) > _MAX_TEXT_BYTES:
        raise InputError(f"{path} is over the limit of {_MAX_TEXT_BYTES >> 20} MiB for text files.")
    try:
        text = raw.decode(encoding_of(raw))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: PathLike) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except InputError:
        raise
    except (ValueError, RecursionError) as error:  # an integer may have too many digits
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def check_writable(path: PathLike) -> None:
    """Refuses an output path before the work that would fill it is done."""
    target = Path(os.path.realpath(path))
    try:
        if target.is_dir():
            raise InputError(f"Cannot write {path}: it is a folder. Name a file.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
        if os.path.lexists(target):
            if not target.is_file():
                raise InputError(f"Cannot write {path}: it is not a regular file.")
            if not os.access(target, os.W_OK):
                raise InputError(f"Cannot write {path}: it is read-only. Name another file.")
        # Only trying tells of a read-only mount, or of a folder such as /proc.
        _scratch_for(target, path).unlink()
    except OSError as error:
        raise _unwritable(path, error) from None
    if scope := current_scope():
        identity = file_identity(path)
        scope.outputs[identity] = Path(path)
        if identity in scope.inputs:
            raise _overwriting(path, scope.inputs[identity])


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which replaces `path` if the block succeeds."""
    check_writable(path)
    target = Path(os.path.realpath(path))
    try:
        scratch = _scratch_for(target, path)
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from None


def _scratch_for(target: Path, named: PathLike) -> Path:
    """An empty file beside it. It has the mode and owner from the start, as it may be private."""
    scratch = target.with_name(f".{uuid.uuid4().hex}{Path(named).suffix[:_LONGEST_SUFFIX]}")
    scratch.touch(exist_ok=False)
    with suppress(FileNotFoundError, PermissionError):  # only root may give a file away
        status = target.stat()
        shutil.copymode(target, scratch)
        os.chown(scratch, -1, status.st_gid)
        os.chown(scratch, status.st_uid, -1)
    return scratch


def _unwritable(path: PathLike, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}.")


def write_text(path: PathLike, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
