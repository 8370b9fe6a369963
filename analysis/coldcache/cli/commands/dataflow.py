from coldcache.analyses.dataflow import OPEN_OPTIONS, dataflow
from coldcache.cli.options import AsJson, Jobs, Seed, WorkloadArgument, with_options
from coldcache.cli.output import print_json, print_notes, print_table, progress_bar, say
from coldcache.experiments.options import Options
from coldcache.experiments.trials import DEFAULT_SEED


@with_options(only=OPEN_OPTIONS)
def command(
    workload: WorkloadArgument,
    *,
    seed: Seed = DEFAULT_SEED,
    jobs: Jobs = None,
    as_json: AsJson = False,
    options: Options,
) -> None:
    """Bound one call's cycles on an ideal machine with eight units.

    The call is the block, or with `--phase setup` the key set-up. It may run a million
    instructions, unless `--max-instructions` allows more.
    """
    with progress_bar() as progress:
        result = dataflow(workload, seed=seed, jobs=jobs, progress=progress, **options)
    print_notes(result.notes)
    if as_json:
        print_json(result.to_dict())
        return
    subject = result.experiment
    is_block = subject.scenario.phase == "block"
    call = f"{subject.op} {subject.workload.block_bytes} bytes" if is_block else "key set-up"
    say(f"{subject.workload.name}: {call}, {8 * subject.key_bytes}-bit key", bold=True)
    kinds = ", ".join(
        f"{count:,} {kind.replace('_', ' ')}" for kind, count in result.operations.items() if count
    )
    say(f"{result.instructions:,} ARM instructions make these operations: {kinds}.")
    say()
    rows = [
        ("Critical path", "the longest chain of results", result.critical_path),
        ("Unit bound", "the work of the busiest units", result.unit_bound),
        ("Bound", "the larger of the two: no schedule is shorter", result.bound),
        ("Scheduled", "a schedule that keeps to both limits", result.scheduled),
    ]
    print_table(["", "", "Cycles"], rows, text_columns=2)
