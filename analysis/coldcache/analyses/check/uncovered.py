"""A proof's gaps as a baseline can accept them: one for each source line and kind."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from coldcache.analyses.check.identity import Way, code_of, fingerprint, names_of, ways_to
from coldcache.analyses.proof.gaps import Gap
from coldcache.analyses.proof.places import stack_of
from coldcache.experiments.guest import Guest
from coldcache.program.ownership import own_place
from coldcache.program.source_lines import Frame, file_and_line

_NOWHERE = Frame("", None, None)


@dataclass(frozen=True)
class Uncovered:
    what: str
    function: str  # empty, with no file or line, if it lies at no one place
    file: str | None
    line: int | None
    fingerprint: str
    ways: tuple[Way, ...]
    known: bool = False  # to the baseline

    @property
    def place(self) -> str:
        return file_and_line(self.file, self.line) or self.function or self.what


def uncovered(gaps: Iterable[Gap], guest: Guest) -> tuple[Uncovered, ...]:
    subject = guest.experiment
    groups: dict[str, list[tuple[Gap, Frame]]] = defaultdict(list)
    for gap in gaps:
        at = own_place(stack_of(gap.reach, guest)).frame if gap.reach else _NOWHERE
        facts = (gap.kind, gap.subject, *names_of(at), code_of(at).hex())
        groups[fingerprint(subject.workload.path.stem, subject.op, *facts)].append((gap, at))
    found = []
    for name, own in groups.items():
        gap, at = own[0]
        ways = ways_to(((each.reach, False) for each, _ in own if each.reach), guest)
        found.append(Uncovered(gap.what, at.function, at.file, at.line, name, ways))
    return tuple(found)
