"""From the instructions that a secret reaches to findings: one for each source line and kind."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from coldcache.analyses.check.proof import Proof
from coldcache.analyses.check.witnesses import key_of, witnessed
from coldcache.analyses.leak.causes import ADDRESS, BRANCH, Site
from coldcache.analyses.leak.exact import LEAK
from coldcache.analyses.leak.findings import Finding, by_line
from coldcache.analyses.leak.instructions import decision
from coldcache.analyses.leak.sampler import Sampler
from coldcache.analyses.leak.tables import Regions
from coldcache.analyses.leak.witness import WitnessRun, witness
from coldcache.engines.taint import Reach
from coldcache.experiments.guest import Guest
from coldcache.observers.base import Observer
from coldcache.program.ownership import own_place, places
from coldcache.program.source_lines import Frame

SUSPECT = "suspect"


@dataclass(frozen=True)
class CheckFinding(Finding):
    """A finding of `check`. It is a `leak` if it has a witness, and else a `suspect`."""

    status: str
    secret: str  # the bytes at which `route` starts
    route: tuple[Frame, ...]  # one way by which they came here
    witness: tuple[WitnessRun, WitnessRun] | None
    fingerprint: str = ""
    known: bool = False  # to the baseline


def find(proof: Proof, sampler: Sampler, observer: Observer) -> list[CheckFinding]:
    guest = sampler.pilot.guest
    reaches = {key_of(each): each for answer in proof.answers[::-1] for each in answer.reaches}
    shown = witnessed(proof, sampler, observer)
    pairs = {id(pair): pair for pair in shown.values()}
    replay = cache(lambda which: witness(sampler, observer, pairs[which]))
    frame_at = cache(lambda pc: own_place(places(guest.image, pc)).frame)
    found = []
    for finding, behind in _located(list(reaches.values()), guest, observer):
        reach = min(behind, key=lambda each: (key_of(each) not in shown, len(each.route)))
        pair = shown.get(key_of(reach))
        source, *steps = reach.route
        found.append(
            CheckFinding(
                **vars(finding),
                status=SUSPECT if pair is None else LEAK,
                secret=guest.symbols.describe(source),
                route=tuple(frame for frame, _ in groupby(map(frame_at, (*steps, reach.pc)))),
                witness=None if pair is None else replay(id(pair)),
            )
        )
    return sorted(found, key=lambda each: (each.file or "", each.line or 0, each.address))


def _located(
    reaches: Sequence[Reach], guest: Guest, observer: Observer
) -> Iterator[tuple[Finding, list[Reach]]]:
    regions = Regions(guest, guest.experiment.machine)
    chains = {calls: i for i, calls in enumerate(sorted({tuple(each.calls) for each in reaches}))}
    kinds: Mapping[str, dict[Site, list[Reach]]] = defaultdict(lambda: defaultdict(list))
    for reach in reaches:
        pc = decision(guest.image, reach.pc) if reach.kind == BRANCH else reach.pc
        region = None
        if reach.kind == ADDRESS:
            regions.reach(span := np.array([reach.address, reach.low, reach.high], np.uint32))
            region = int(regions.of(span)[0])
        kinds[reach.kind][Site(reach.kind, pc, chains[tuple(reach.calls)], region)].append(reach)
    for sites in kinds.values():
        for finding, group in by_line({observer.name: set(sites)}, list(chains), regions, guest):
            yield finding, [reach for site in group for reach in sites[site]]
