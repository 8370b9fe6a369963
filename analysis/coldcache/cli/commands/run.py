from dataclasses import astuple
from pathlib import Path
from typing import Any

import typer

from coldcache.analyses.run import Run, run
from coldcache.cli.analysis_command import analysis_command
from coldcache.cli.options import WorkloadArgument, flag
from coldcache.cli.output import print_table, say

_MOST_SYMBOLS = 8


def _show(result: Run) -> None:
    _print_counts(result)
    _print_causes(result)
    for seen in result.observations.values():
        say(f"\n{seen.to_text()}")


def _print_counts(result: Run) -> None:
    bound = result.experiment
    say(
        f"{bound.workload.name} on {bound.machine.name}: {bound.op}, {8 * bound.key_bytes}-bit "
        f"key, {bound.scenario.start} start",
        bold=True,
    )
    for label, data in (("key", result.key), ("input", result.input), ("output", result.output)):
        say(f"{label:<7}{data.hex()}")
    say()
    message = "1 block" if result.block_count == 1 else f"{result.block_count:,} blocks"
    rows = {
        "all": [("set-up", result.setup), (message, result.blocks), ("total", result.total)],
        "setup": [("set-up", result.setup)],
        "block": [(message, result.blocks)],
    }[bound.scenario.phase]
    print_table(
        ["", "Cycles", "Instructions", "I-cache misses", "D-cache misses", "Mini-cache misses"],
        [(label, *astuple(counts)) for label, counts in rows],
    )


def _print_causes(result: Run) -> None:
    say()
    if result.cycles_by_cause is not None:
        causes = result.cycles_by_cause.items()
        say("Cycles: " + ", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in causes))
    for cache, misses in (result.misses_by_symbol or {}).items():
        parts = [f"{name} {count:,}" for name, count in misses.items()]
        if len(parts) > _MOST_SYMBOLS:
            parts[_MOST_SYMBOLS:] = [f"and {len(parts) - _MOST_SYMBOLS} more (see --json)"]
        say(f"Misses in {cache}: {', '.join(parts)}")
    if result.switches:
        say(
            f"Not counted above: switches {result.switches:,}, polluter cycles "
            f"{result.polluter_cycles:,}, kernel cycles {result.kernel_cycles:,}"
        )


@analysis_command(_show)
def command(
    workload: WorkloadArgument,
    *,
    blocks: int = typer.Option(1, help="Blocks in the message."),
    key: str | None = flag("HEX", "Default: drawn."),
    input: str | None = flag("HEX", "The first block. Default: drawn."),
    observer: list[str] | None = flag("NAME", "Print what time, misses, state or address sees."),
    trace_out: Path | None = flag("FILE", "Write every access as a din trace."),
    **shared: Any,
) -> Run:
    """Run a key set-up and some blocks, and count cycles and misses."""
    given: dict[str, Any] = {"key": key, "input": input, "trace_out": trace_out}
    return run(workload, blocks=blocks, observers=observer or (), **given, **shared)
