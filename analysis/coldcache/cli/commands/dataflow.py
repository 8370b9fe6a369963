from typing import Any

from coldcache.analyses.dataflow import OPEN_OPTIONS, Dataflow, dataflow
from coldcache.cli.analysis_command import analysis_command
from coldcache.cli.options import WorkloadArgument
from coldcache.cli.output import print_table, say


def _show(result: Dataflow) -> None:
    subject = result.experiment
    is_block = subject.scenario.phase == "block"
    call = f"{subject.op} {subject.block_bytes} bytes" if is_block else "key set-up"
    call = f"{call}, {8 * subject.key_bytes}-bit key" if subject.operation.is_cipher else subject.op
    say(f"{subject.workload.name}: {call}", bold=True)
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


@analysis_command(_show, only=OPEN_OPTIONS)
def command(workload: WorkloadArgument, **shared: Any) -> Dataflow:
    """Bound one call's cycles on an ideal machine with eight units.

    The call is the block, or with `--phase setup` the key set-up. It may run a million
    instructions, unless `--max-instructions` allows more.
    """
    return dataflow(workload, **shared)
