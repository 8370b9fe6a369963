"""The result of `leak` as a SARIF log."""

from typing import Any

from coldcache.analyses.evidence.exact import INCONCLUSIVE, LEAK, NONE_SEEN
from coldcache.analyses.evidence.sarif import UNLOCATED, finding_result, log_of, plain_result
from coldcache.analyses.leak.figures import Exposure, LeakFigures


def sarif_log(result: LeakFigures) -> dict[str, Any]:
    located = {name for finding in result.findings for name in finding.observers}
    results = [finding_result(each, result.experiment.workload) for each in result.findings]
    # A log with no results reads as a clean bill, so any other verdict must leave one.
    results += [
        _observer_result(exposure, result)
        for name, exposure in result.observers.items()
        if name not in located and (exposure.verdict == LEAK or not result.findings)
        if exposure.verdict != NONE_SEEN
    ]
    properties = {"experiment": result.experiment.arguments(), "verdicts": result.verdicts}
    return log_of(results, result.notes, properties)


def _observer_result(exposure: Exposure, result: LeakFigures) -> dict[str, Any]:
    rule, level = (UNLOCATED, "error") if exposure.verdict == LEAK else (INCONCLUSIVE, "warning")
    commands = [exposure.caveat or "", *(run.command for run in exposure.witness or ())]
    return plain_result(rule, level, exposure.name, commands, result.experiment.workload)
