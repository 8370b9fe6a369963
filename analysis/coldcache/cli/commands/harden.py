import shlex
from typing import Annotated

import typer

from coldcache.analyses.harden import harden
from coldcache.analyses.harden.countermeasure import LEAK_ON_SWITCH
from coldcache.analyses.harden.result import Hardening
from coldcache.analyses.leak.exact import probability_ruled_out
from coldcache.cli.options import (
    AsJson,
    Jobs,
    PlotPath,
    Secret,
    Seed,
    TrialCount,
    WorkloadArgument,
    with_options,
)
from coldcache.cli.output import (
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


@with_options(omit=("gem5", "cpu", "timeout"))
def command(
    workload: WorkloadArgument,
    *,
    blocks: Annotated[int, typer.Option(help="Blocks in the message that is timed.")] = 1,
    trials: TrialCount = None,
    secret: Secret = "key",
    plot: PlotPath = None,
    seed: Seed = DEFAULT_SEED,
    jobs: Jobs = None,
    as_json: AsJson = False,
    options: Options,
) -> None:
    """Try each countermeasure, and show what it costs and what it leaves exposed."""
    check_plot(plot)
    with progress_bar() as progress:
        result = harden(
            workload, blocks=blocks, trials=trials, secret=secret, seed=seed, jobs=jobs,
            progress=progress, **options,
        )  # fmt: skip
    save_plot(result.plot, plot)
    if as_json:
        print_json(result.to_dict())
    else:
        _print_result(result)
    print_notes(result.notes)


def _print_result(result: Hardening) -> None:
    subject, given = result.experiment, result.rows[0]
    say(
        f"{subject.workload.name} on {subject.machine.name}: cycles for {result.measured}",
        bold=True,
    )
    say()
    rows = [
        (
            f"{'*' if row.best else ' '} {row.name}",
            *row.outcomes.values(),
            round(row.cycles),
            f"{row.cycles / given.cycles - 1:+.0%}",
            row.bytes,
        )
        for row in result.rows
    ]
    columns = ["  Countermeasure", *given.outcomes, "Cycles", "Change", "Bytes"]
    print_table(columns, rows, text_columns=1 + len(given.outcomes))
    trials = min(row.trials for row in result.rows)
    say()
    say("* A best trade-off: no row beats it in cycles, bytes or exposure without losing in one.")
    say("'leak on switch' takes a context switch in mid-block.")
    say(
        f"Each verdict rests on {trials:,} trials or more, which rule out a leak in over "
        f"{100 * probability_ruled_out(trials):.2g}% of them. For source lines and witnesses:"
    )
    secret = [] if result.secret == "key" else ["--secret", result.secret]
    for row in result.rows:
        if row.best:
            needs_switch = LEAK_ON_SWITCH in row.outcomes.values()
            arguments = row.switch_arguments if needs_switch else row.arguments
            say(f"  {shlex.join(['coldcache', 'leak', *arguments, *secret])}")
