"""Findings as SARIF 2.1.0, which code-scanning services read."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from coldcache import __version__
from coldcache.analyses.leak.causes import ADDRESS, BRANCH, DIVIDE, MULTIPLY
from coldcache.analyses.leak.exact import INCONCLUSIVE, NONE_SEEN
from coldcache.analyses.leak.figures import Exposure, LeakFigures
from coldcache.analyses.leak.findings import Finding
from coldcache.program.source_lines import Frame

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_UNLOCATED = "unlocated"


class _Rule(NamedTuple):
    summary: str
    description: str
    help: str


_RULES = {
    ADDRESS: _Rule(
        "A secret decides which memory is read or written.",
        "Two runs that differ only in the secret load or store at different addresses here, and an "
        "observer of the cache or of the time can tell them apart.",
        "Compute the value, or read the whole table and select with a mask. `coldcache harden` "
        "shows what preloading, routing or locking the table costs, and what each leaves exposed.",
    ),
    BRANCH: _Rule(
        "A secret decides which instructions run.",
        "Two runs that differ only in the secret take different paths here, or in a library "
        "routine that this line calls, and an observer can tell them apart.",
        "Compute both outcomes and select with a mask. Replace a division by a multiplication, and "
        "a comparison that ends early by one that reads every byte.",
    ),
    MULTIPLY: _Rule(
        "A secret decides how early a multiplication ends.",
        "This core's multiplier ends early when an operand is narrow, and the secret decides how "
        "narrow it is here.",
        "Keep the secret out of the operand that ends the multiplication, or force its top bits.",
    ),
    DIVIDE: _Rule(
        "A secret decides how long a division takes.",
        "This core's divider takes longer for a longer quotient, and the secret decides its length "
        "here.",
        "Use a multiplication and a shift instead, and check that the compiler keeps them.",
    ),
    _UNLOCATED: _Rule(
        "An observer can tell two secrets apart, but no source line was blamed.",
        "Two runs that differ only in the secret look different. The message gives both commands.",
        "Run `coldcache leak` on the built-in engine, which finds the line.",
    ),
    INCONCLUSIVE: _Rule(
        "There is no verdict: too few trials, or a call that did not do what is expected.",
        "No two runs looked different, but the sample does not rule a leak out.",
        "Run `coldcache leak` again with more --trials, or with input that the call accepts.",
    ),
}


def sarif_log(result: LeakFigures) -> dict[str, Any]:
    located = {name for finding in result.findings for name in finding.observers}
    results = [_finding_result(finding, result) for finding in result.findings]
    # A log with no results reads as a clean bill, so any other verdict must leave one.
    results += [
        _observer_result(exposure, result)
        for name, exposure in result.observers.items()
        if exposure.verdict != NONE_SEEN and name not in located
    ]
    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.description},
            "help": {"text": rule.help},
        }
        for name, rule in _RULES.items()
    ]
    notes = [{"level": "note", "message": _message(note)} for note in dict.fromkeys(result.notes)]
    run = {
        "tool": {"driver": {"name": "coldcache", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
        "properties": {"experiment": result.experiment.arguments(), "verdicts": result.verdicts},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _finding_result(finding: Finding, result: LeakFigures) -> dict[str, Any]:
    workload = result.experiment.workload
    place = _location(finding.file or workload.elf or workload.path, finding.line)
    place["physicalLocation"]["address"] = {"absoluteAddress": finding.address}
    place["logicalLocations"] = [{"name": finding.function, "kind": "function"}]
    table = f" It indexes {', '.join(finding.symbols)}." if finding.symbols else ""
    text = (
        f"{_RULES[finding.kind].summary}{table} The instruction is `{finding.instruction}` at "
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
        "stacks": [{"frames": [{"location": _frame(frame)} for frame in finding.stack]}],
        "properties": {"observers": list(finding.observers), "symbols": list(finding.symbols)},
    }


def _frame(frame: Frame) -> dict[str, Any]:
    function = {"logicalLocations": [{"name": frame.function, "kind": "function"}]}
    return function | (_location(frame.file, frame.line) if frame.file else {})


def _observer_result(exposure: Exposure, result: LeakFigures) -> dict[str, Any]:
    rule = _UNLOCATED if exposure.witness else INCONCLUSIVE
    commands = [run.command for run in exposure.witness or ()] or [exposure.caveat or ""]
    return {
        "ruleId": rule,
        "level": "error" if exposure.witness else "warning",
        "message": _message(
            "\n".join([f"{exposure.name}: {_RULES[rule].summary}", *commands]).strip()
        ),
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
