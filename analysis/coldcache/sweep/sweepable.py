"""The analyses that a study can name. Each is among the `ANALYSES` of a module in analyses/."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from coldcache.analyses.analysis import Analysis

_MODULES = ("breakeven.tabulate", "tabulate")

ANALYSES: dict[str, Analysis] = {
    analysis.name: analysis
    for name in _MODULES
    for analysis in import_module(f"coldcache.analyses.{name}").ANALYSES
}
DEFAULT_ANALYSIS = "breakeven"


def columns_of(analysis: Analysis) -> dict[str, str]:
    """Those that follow a study's axes."""
    kinds = {name: column.kind for name, column in analysis.columns.items()}
    return {"status": "string", **kinds, "notes": "string", "error": "string"}


def unit_of(table: Mapping[str, Any]) -> str:
    """What lengths count. A store's rows may say nothing, and then they count blocks."""
    return " or ".join(sorted({unit for unit in table.get("unit", ()) if unit})) or "block"
