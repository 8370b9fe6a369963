"""The analyses that a study can name. Each is the `ANALYSIS` of a module in analyses/."""

from importlib import import_module

from coldcache.analyses.analysis import Analysis

_MODULES = ("breakeven.tabulate",)

ANALYSES: dict[str, Analysis] = {
    analysis.name: analysis
    for analysis in (import_module(f"coldcache.analyses.{name}").ANALYSIS for name in _MODULES)
}
DEFAULT_ANALYSIS = "breakeven"


def columns_of(analysis: Analysis) -> dict[str, str]:
    """Those that follow a study's axes. An analysis may say where the last two go."""
    return {"status": "string", **analysis.columns, "notes": "string", "error": "string"}
