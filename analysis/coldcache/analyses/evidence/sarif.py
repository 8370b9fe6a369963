"""Findings as SARIF 2.1.0, which code-scanning services read."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from coldcache import __version__
from coldcache.analyses.evidence.causes import ADDRESS, BRANCH, DIVIDE, MULTIPLY
from coldcache.analyses.evidence.exact import INCONCLUSIVE
from coldcache.analyses.evidence.findings import Finding
from coldcache.analyses.proof.coverage import PARTIAL
from coldcache.program.source_lines import Frame
from coldcache.workload.spec import Workload

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
UNLOCATED = "unlocated"


class _Rule(NamedTuple):
    summary: str
    description: str
    help: str


_RULES = {
    ADDRESS: _Rule(
        "A secret decides which memory is read or written.",
        "The address of this load or store depends on the secret, in a way that an observer of the "
        "cache or of the time may see.",
        "Compute the value, or read the whole table and select with a mask. `coldcache harden` "
        "shows what preloading, routing or locking the table costs, and what each leaves exposed.",
    ),
    BRANCH: _Rule(
        "A secret decides which instructions run.",
        "The path that is taken here, or in a library routine that this line calls, depends on the "
        "secret in a way that an observer may see.",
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
        "A divider takes longer for some operands than for others, and the secret decides which it "
        "gets here.",
        "Use a multiplication and a shift instead, and check that the compiler keeps them.",
    ),
    "assertion": _Rule(
        "The code asserts that a secret is public.",
        "A VALGRIND_CHECK_ request here was given bytes that depend on the secret.",
        "Keep the secret out of those bytes, or declassify them first.",
    ),
    PARTIAL: _Rule(
        "Nothing was found here, but some inputs or calls were not covered.",
        "A proof follows one path, and a sample of the others is no proof.",
        "Review the paths that were left out, and accept the gap with --update-baseline.",
    ),
    UNLOCATED: _Rule(
        "An observer can tell two secrets apart, but no source line was blamed.",
        "Two runs that differ only in the secret look different. The message gives both commands.",
        "Run `coldcache leak` on the built-in engine, which finds the line.",
    ),
    INCONCLUSIVE: _Rule(
        "There is no verdict: too few trials, a limit, or a call that did not do what is expected.",
        "What was run does not rule a leak out.",
        "Run it again with more --trials, or with input that the call accepts.",
    ),
}


def log_of(
    results: list[dict[str, Any]], notes: Iterable[str], properties: dict[str, Any]
) -> dict[str, Any]:
    rules = [
        {
            "id": name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.description},
            "help": {"text": rule.help},
        }
        for name, rule in _RULES.items()
    ]
    said = [{"level": "note", "message": _message(note)} for note in dict.fromkeys(notes)]
    run = {
        "tool": {"driver": {"name": "coldcache", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": said}],
        "results": results,
        "properties": properties,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def finding_result(finding: Finding, workload: Workload, remark: str = "") -> dict[str, Any]:
    place = _location(finding.file or workload.elf or workload.path, finding.line)
    place["physicalLocation"]["address"] = {"absoluteAddress": finding.address}
    place["logicalLocations"] = [{"name": finding.function, "kind": "function"}]
    table = f" It indexes {', '.join(finding.symbols)}." if finding.symbols else ""
    text = (
        f"{_RULES[finding.kind].summary}{table} The instruction is `{finding.instruction}` at "
        f"{finding.offset}. Seen by: {', '.join(finding.observers)}.{remark}"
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
        "stacks": [{"frames": [{"location": frame_location(frame)} for frame in finding.stack]}],
        "properties": {"observers": list(finding.observers), "symbols": list(finding.symbols)},
    }


def frame_location(frame: Frame) -> dict[str, Any]:
    function = {"logicalLocations": [{"name": frame.function, "kind": "function"}]}
    return function | (_location(frame.file, frame.line) if frame.file else {})


def plain_result(
    rule: str,
    level: str,
    title: str,
    lines: Iterable[str],
    workload: Workload,
    at: Frame | None = None,
) -> dict[str, Any]:
    """One that has no instruction."""
    return {
        "ruleId": rule,
        "level": level,
        "message": _message("\n".join(filter(None, [f"{title}: {_RULES[rule].summary}", *lines]))),
        "locations": [
            _location(at.file, at.line) if at and at.file else _location(workload.path, None)
        ],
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
