"""A finding as a row of a table."""

from pathlib import Path

from coldcache.analyses.evidence.findings import Finding


def finding_row(finding: Finding, remark: str) -> list[str]:
    where = f"{Path(finding.file).name}:{finding.line}" if finding.file else finding.location
    more = f" (and {len(finding.addresses) - 1} more)" if len(finding.addresses) > 1 else ""
    return [
        where,
        f"{finding.function}, in {finding.stack[0].function}" if finding.call else finding.function,
        ", ".join(finding.kinds),
        ", ".join(finding.symbols),
        remark,
        f"{finding.address:#x}: {finding.instruction}{more}",
    ]
