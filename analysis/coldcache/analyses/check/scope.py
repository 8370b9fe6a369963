"""What a proof covers, in words."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from coldcache.analyses.check.proof import Proof
from coldcache.analyses.leak.instructions import decision
from coldcache.analyses.leak.sampler import Sampler
from coldcache.analyses.tracking import declassifiers
from coldcache.experiments.guest import Guest
from coldcache.program.ownership import own_place, places

_MOST_NAMED = 5
_BOTH_WAYS = 3


def scope(proof: Proof, sampler: Sampler) -> str:
    return " ".join([*_inputs(proof, sampler), *_setting(sampler)])


def idle_declassifiers(proof: Proof, guest: Guest) -> Iterator[str]:
    ran = {entry for each in (proof.general, *proof.answers) for entry in each.declassifiers_run}
    for entry in sorted({each.function for each in declassifiers(guest)} - ran):
        yield (
            f"{guest.symbols.describe(entry & ~1)}, which `declassify` names, never returned. If "
            "the compiler inlined it, mark it noinline."
        )


def _inputs(proof: Proof, sampler: Sampler) -> Iterator[str]:
    guest, subject = sampler.pilot.guest, sampler.experiment
    names = ", ".join(dict.fromkeys(part.name for part in subject.contents.public))
    if proof.is_general:
        yield f"Every secret, and all public inputs ({names or 'there are none'})."
        return
    runs = len(proof.answers)
    yield f"Every secret, but only the public inputs and seeds of the {runs:,} runs that were made."
    ways: dict[int, int] = defaultdict(int)
    for answer in (proof.general, *proof.answers):
        for pc, way in answer.public_branches.items():
            ways[pc] |= way
    if partial := [decision(guest.image, pc) for pc, way in ways.items() if way != _BOTH_WAYS]:
        yield (
            "Not covered: paths that were never taken, where public or declassified values decide, "
            f"at {_lines(partial, guest)}."
        )
    found = {reach.pc for answer in proof.answers for reach in answer.reaches}
    if perhaps := {reach.pc for reach in proof.general.reaches} - found:
        yield f"With other public inputs, the secret may show at {_lines(perhaps, guest)}."


def _setting(sampler: Sampler) -> Iterator[str]:
    subject = sampler.experiment
    operation, scenario = subject.operation, subject.scenario
    calls = "One call" if sampler.blocks == 1 else f"{sampler.blocks:,} calls"
    key = f" with a {8 * subject.key_bytes}-bit key" if operation.is_cipher else ""
    yield (
        f"{calls}{key} from a {scenario.start} start; other buffers, lengths and arguments are as "
        "the workload has them."
    )
    if operation.setup and scenario.phase == "block":
        yield "The key setup is left out: --phase all takes it in."
    if scenario.phase == "setup":
        yield "Only the key setup is covered."


def _lines(pcs: Iterable[int], guest: Guest) -> str:
    frames = {pc: own_place(places(guest.image, pc)).frame for pc in sorted(pcs)}
    named = dict.fromkeys(
        f"{Path(at.file).name}:{at.line}"
        if at.file and at.line
        else guest.symbols.describe(pc & ~1)
        for pc, at in frames.items()
    )
    more = f" and {len(named) - _MOST_NAMED:,} more" if len(named) > _MOST_NAMED else ""
    return ", ".join(list(named)[:_MOST_NAMED]) + more
