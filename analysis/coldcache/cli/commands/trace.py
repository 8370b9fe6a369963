"""`coldcache trace`."""

import sys
from dataclasses import astuple
from typing import Annotated, Any

import typer

from coldcache.analyses.trace import trace
from coldcache.cli.options import AsJson, Jobs, Seed, with_options
from coldcache.cli.output import print_json, print_notes, print_table, progress_bar, say
from coldcache.errors import InputError
from coldcache.experiments.trials import DEFAULT_SEED

_COLUMNS = ("Line accesses", "Misses", "Compulsory", "Capacity", "Conflict", "Write-arounds")


@with_options(only=("machine", "set"))
def command(
    file: Annotated[
        str, typer.Argument(help="A din, extended din or Lackey trace, or - for standard input.")
    ] = "-",
    seed: Seed = DEFAULT_SEED,
    jobs: Jobs = None,
    as_json: AsJson = False,
    *,
    options: dict[str, Any],
) -> None:
    """Replay an address trace through a machine's caches."""
    if file == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Name a trace file, or pipe a trace in.")
    source = sys.stdin.buffer if file == "-" else file
    with progress_bar() as progress:
        result = trace(source, seed=seed, jobs=jobs, progress=progress, **options)
    if as_json:
        print_json(result.to_dict())
    else:
        say(f"{result.name} ({result.trace_format}) on {result.machine.name}", bold=True)
        say(
            f"{result.total['accesses']:,} accesses: {result.fetches:,} fetches, "
            f"{result.loads:,} loads and {result.stores:,} stores."
        )
        if result.caches:
            say()
            rows = [(name, *astuple(cache)) for name, cache in result.caches.items()]
            print_table(("Cache", *_COLUMNS), rows)
            say()
            say("A miss is a line fill. A write-around is a store that misses and fills nothing.")
    print_notes(result.notes)
