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
    """Those that follow a study's axes. The doubt came after the others were released."""
    kinds = {name: column.kind for name, column in analysis.columns.items()}
    doubt = {analysis.doubt: kinds.pop(analysis.doubt)} if analysis.doubt else {}
    return {"status": "string", **kinds, "notes": "string", "error": "string", **doubt}
