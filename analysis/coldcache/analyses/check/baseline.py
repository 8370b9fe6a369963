"""Findings that were accepted, known by what they are and not by where."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from coldcache.analyses.check.findings import CheckFinding
from coldcache.errors import InputError
from coldcache.support.files import PathLike, check_writable, read_text, write_text
from coldcache.support.schema import FILE_FORMAT, Schema, without_format
from coldcache.support.scope import Scope, within

_COMMENT_OR_SPACE = re.compile(rb"//.*|/\*.*?(\*/|$)|\s")


class Checked(Schema):
    """What one verdict is of."""

    workload: str
    call: str
    machine: str
    observer: str


class Entry(Checked):
    """Only the fingerprint is matched. The rest is for whoever reviews the file."""

    fingerprint: str
    function: str
    file: str | None
    kind: str


class _File(Schema):
    findings: tuple[Entry, ...]


def read_baseline(path: PathLike, *, to_update: bool) -> tuple[Entry, ...]:
    if not to_update:
        if not os.path.lexists(path):
            raise InputError(f"There is no baseline {path}. --update-baseline makes one.")
        return _parsed(read_text(path), path)
    check_writable(path)
    with within(Scope()):  # this once, an output is also an input
        return _parsed(read_text(path), path) if Path(path).exists() else ()


def _parsed(text: str, path: PathLike) -> tuple[Entry, ...]:
    try:
        data = json.loads(text if text.strip() else '{"findings": []}')
        fields = without_format(data if isinstance(data, dict) else {})
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{path} is not a baseline: {str(error).rstrip('.')}.") from None
    return _File.parse(fields, f"{path} is not a baseline").findings


def write_baseline(path: PathLike, entries: Iterable[Entry]) -> None:
    """In an order that moved lines do not change."""
    rows = sorted((each.model_dump() for each in set(entries)), key=json.dumps)
    write_text(path, json.dumps({"format": FILE_FORMAT, "findings": rows}, indent=2) + "\n")


def entry_of(finding: CheckFinding, checked: Checked) -> Entry:
    file = finding.file and Path(finding.file).name
    own = {"fingerprint": finding.fingerprint, "function": finding.function, "kind": finding.kind}
    return Entry(**checked.model_dump(), file=file, **own)


def fingerprinted(findings: Sequence[CheckFinding], checked: Checked) -> Iterator[CheckFinding]:
    """Findings that are alike in all but their line number are counted in their order."""
    lines_of = cache(_source_lines)
    seen: Counter[str] = Counter()
    for each in findings:
        lines = lines_of(each.file) if each.file and each.line else []
        line = b"".join(lines[(each.line or 1) - 1 :][:1])
        # A compiler numbers its copies of a function or a static table: f.constprop.0.
        tables = [name.split(".")[0] for name in each.symbols if not name.startswith("0x")]
        what = _COMMENT_OR_SPACE.sub(b"", line).hex() or sorted(tables)
        where = [Path(each.file or "").name, each.function.split(".")[0]]
        identity = json.dumps([checked.workload, checked.call, *where, each.kind, what])
        seen[identity] += 1
        digest = hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()
        yield replace(each, fingerprint=digest[:16])


def _source_lines(file: str) -> list[bytes]:
    """None, for an ELF that was built elsewhere."""
    is_there = Path(file).is_file() and os.access(file, os.R_OK)
    return Path(file).read_bytes().splitlines() if is_there else []
