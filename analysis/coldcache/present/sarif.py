"""Findings as SARIF 2.1.0, which code-scanning services read."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from coldcache import __version__
from coldcache.analyses.leak.causes import ADDRESS, BRANCH, MULTIPLY
from coldcache.analyses.leak.exact import INCONCLUSIVE, NONE_SEEN
from coldcache.analyses.leak.findings import Finding
from coldcache.analyses.leak.result import Exposure, Leakage

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_UNLOCATED = "unlocated"
_RULES = {
    ADDRESS: "A secret decides which memory is read or written.",
    BRANCH: "A secret decides which instructions run.",
    MULTIPLY: "A secret decides how early a multiplication ends.",
    _UNLOCATED: "An observer can tell two secrets apart, but no source line was blamed.",
    INCONCLUSIVE: "The trials were too few for a verdict.",
}


def sarif_log(result: Leakage) -> dict[str, Any]:
    located = {name for finding in result.findings for name in finding.observers}
    results = [_finding_result(finding, result) for finding in result.findings]
    # A log with no results reads as a clean bill, so any other verdict must leave one.
    results += [
        _observer_result(exposure, result)
        for name, exposure in result.observers.items()
        if exposure.verdict != NONE_SEEN and name not in located
    ]
    rules = [{"id": rule, "shortDescription": {"text": text}} for rule, text in _RULES.items()]
    notes = [{"level": "note", "message": _message(note)} for note in dict.fromkeys(result.notes)]
    run = {
        "tool": {"driver": {"name": "coldcache", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
        "properties": {"experiment": result.experiment.arguments(), "verdicts": result.verdicts},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _finding_result(finding: Finding, result: Leakage) -> dict[str, Any]:
    workload = result.experiment.workload
    place = _location(finding.file or workload.elf or workload.path, finding.line)
    place["physicalLocation"]["address"] = {"absoluteAddress": finding.address}
    place["logicalLocations"] = [{"name": finding.function, "kind": "function"}]
    table = f" It indexes {', '.join(finding.symbols)}." if finding.symbols else ""
    text = (
        f"{_RULES[finding.kind]}{table} The instruction is `{finding.instruction}` at "
        f"{finding.offset}. Seen by: {', '.join(finding.observers)}."
    )
    callers = [
        {"id": number, "message": _message(f"Inlined in {frame.function}.")}
        | _location(frame.file or workload.path, frame.line)
        for number, frame in enumerate(finding.inlined_in)
    ]
    return {
        "ruleId": finding.kind,
        "level": "error",
        "message": _message(text),
        "locations": [place],
        "relatedLocations": callers,
        "properties": {"observers": list(finding.observers), "symbols": list(finding.symbols)},
    }


def _observer_result(exposure: Exposure, result: Leakage) -> dict[str, Any]:
    rule = _UNLOCATED if exposure.witness else INCONCLUSIVE
    commands = [run.command for run in exposure.witness or ()]
    return {
        "ruleId": rule,
        "level": "error" if exposure.witness else "warning",
        "message": _message("\n".join([f"{exposure.name}: {_RULES[rule]}", *commands])),
        "locations": [_location(result.experiment.workload.path, None)],
    }


def _location(file: str | Path, line: int | None) -> dict[str, Any]:
    """Relative to the current folder where possible, as services need to match a repository."""
    path = Path(file)
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix())
    region = {"region": {"startLine": line}} if line else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder."""
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}
