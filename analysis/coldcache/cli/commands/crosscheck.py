from pathlib import Path
from typing import Annotated

import typer

from coldcache.analyses.crosscheck import OPEN_OPTIONS, crosscheck
from coldcache.analyses.crosscheck.checks import MISSES, SideBySide
from coldcache.analyses.crosscheck.result import Crosscheck
from coldcache.cli.options import AsJson, Jobs, Seed, with_options
from coldcache.cli.output import (
    EXIT_FOUND,
    check_plot,
    print_json,
    print_notes,
    print_table,
    progress_bar,
    save_plot,
    say,
)
from coldcache.experiments.options import Options
from coldcache.experiments.trials import DEFAULT_SEED

_MOST_EXCEPTIONS = 10


@with_options(only=OPEN_OPTIONS)
def command(
    workloads: Annotated[
        list[str] | None,
        typer.Argument(help="Built-in workloads or workload files. Default: every AES variant."),
    ] = None,
    *,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="Take gem5's side from the shipped recording.")
    ] = False,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write gem5's side as a new recording.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the gaps, as .png, .svg or .pdf.")
    ] = None,
    seed: Seed = DEFAULT_SEED,
    jobs: Jobs = None,
    as_json: AsJson = False,
    options: Options,
) -> None:
    """Run the same experiments on both engines. Exits with 1 if they disagree.

    Misses are compared on gem5's TimingSimpleCPU and cycles on its MinorCPU; --cpu picks just one.
    """
    check_plot(plot)
    with progress_bar() as progress:
        result = crosscheck(
            workloads or (),
            source="recording" if recorded else "gem5",
            record=record,
            seed=seed,
            jobs=jobs,
            progress=progress,
            **options,
        )
    save_plot(result.plot, plot)
    print_notes(result.notes)
    if as_json:
        print_json(result.to_dict())
    else:
        _print_cases(result)
        _print_checks(result)
    if not result.agrees:
        raise typer.Exit(EXIT_FOUND)


def _print_cases(result: Crosscheck) -> None:
    say(f"The built-in engine beside {result.provenance}", bold=True)
    say("Where two figures differ, the built-in engine's comes first.")
    fields = [("instructions", result.cpus[0])]
    fields += [(name, "timing") for name in MISSES if "timing" in result.cpus]
    headings = [name.replace("_misses", " misses") for name, _ in fields]
    rows = [[row.task.label, *(_pair(row, *field) for field in fields)] for row in result.cases]
    if "minor" in result.cpus:
        headings += ["cycles", "gap"]
        for cells, row in zip(rows, result.cases, strict=True):
            cells += [_pair(row, "cycles", "minor"), f"{row.cycle_gap:+.1%}"]
    print_table(["case", *headings], rows)
    if result.break_evens:
        say()
        break_evens = [
            (row.task.label, _pair(row, "break_even", "minor"), _pair(row, "crossing", "minor"))
            for row in result.break_evens
        ]
        print_table(["comparison", "break-even", "crossing"], break_evens)


def _pair(row: SideBySide, field: str, cpu: str) -> str:
    figures = dict.fromkeys([row.builtin[field], row.gem5[cpu][field]])
    return " / ".join("never" if figure is None else f"{figure:,}" for figure in figures)


def _print_checks(result: Crosscheck) -> None:
    say()
    for check in result.checks:
        say(f"{'ok  ' if check.passed else 'FAIL'} {check.name}: {check.summary}")
        for exception in check.exceptions[:_MOST_EXCEPTIONS]:
            say(f"       {exception}")
        if len(check.exceptions) > _MOST_EXCEPTIONS:
            say(f"       and {len(check.exceptions) - _MOST_EXCEPTIONS} more, which --json lists")
    say(f"The engines {'agree' if result.agrees else 'disagree'}.", bold=True)
