"""From blamed instructions to findings, one for each source line."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from coldcache.analyses.leak.causes import Site
from coldcache.analyses.leak.tables import Regions, Table
from coldcache.analyses.observers import OBSERVERS
from coldcache.experiments.guest import Guest
from coldcache.workload.disassembly import disassemble
from coldcache.workload.source_lines import Frame, source_frames


@dataclass(frozen=True)
class Finding:
    """A source line. Without debug information: a function's uses of one table, or its branches.

    `address`, `instruction`, `kind` and `symbol` are of the instruction that most observers see.
    The fields in the plural are of all that were blamed.
    """

    address: int
    function: str
    file: str | None
    line: int | None
    symbol: str | None
    observers: tuple[str, ...]
    kind: str
    instruction: str
    offset: str  # such as aes_encrypt+0x4c
    inlined_in: tuple[Frame, ...]  # the calls that it was inlined through, innermost first
    addresses: tuple[int, ...]
    kinds: tuple[str, ...]
    symbols: tuple[str, ...]

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.offset


def describe(
    blamed: Mapping[str, set[Site]], regions: Regions, guest: Guest
) -> tuple[tuple[Finding, ...], tuple[Table, ...]]:
    """The findings and the tables for the sites that each observer sees, the most seen first."""

    def seen_by(sites: Iterable[Site]) -> tuple[str, ...]:
        chosen = set(sites)
        return tuple(name for name in OBSERVERS if chosen & blamed.get(name, set()))

    sites = sorted(
        set().union(*blamed.values()),
        key=lambda site: (-len(seen_by([site])), site.pc, site.region or 0),
    )
    indexed = {site.region for site in sites if site.region is not None}
    tables = {region: regions.table(region) for region in indexed}
    frames = {site.pc: _frames(guest, site.pc) for site in sites}
    by_line: dict[object, list[Site]] = defaultdict(list)
    by_table: dict[Table, list[Site]] = defaultdict(list)
    for site in sites:
        frame = frames[site.pc][0]
        place = (frame.file, frame.line) if frame.line else (frame.function, site.kind, site.region)
        by_line[place].append(site)
        if site.region is not None:
            by_table[tables[site.region]].append(site)
    findings = [
        _finding(group, seen_by(group), frames[group[0].pc], tables, guest)
        for group in by_line.values()
    ]
    findings.sort(
        key=lambda item: (-len(item.observers), item.file or "", item.line or 0, item.address)
    )
    seen_tables = [replace(table, observers=seen_by(uses)) for table, uses in by_table.items()]
    return tuple(findings), tuple(seen_tables)


def _frames(guest: Guest, pc: int) -> list[Frame]:
    """A compiler gives no line to an instruction that it merged from two; its caller has one."""
    symbol = guest.symbols.at(pc)
    located = [frame for frame in source_frames(guest.image, pc) if frame.file and frame.line]
    return located or [Frame(symbol.name if symbol else f"{pc:#x}", None, None)]


def _finding(
    sites: Sequence[Site],
    observers: tuple[str, ...],
    frames: Sequence[Frame],
    tables: Mapping[int, Table],
    guest: Guest,
) -> Finding:
    symbols = tuple(
        dict.fromkeys(tables[site.region].symbol for site in sites if site.region is not None)
    )
    return Finding(
        address=sites[0].pc,
        function=frames[0].function,
        file=frames[0].file,
        line=frames[0].line,
        symbol=next(iter(symbols), None),
        observers=observers,
        kind=sites[0].kind,
        instruction=disassemble(guest.image, sites[0].pc),
        offset=guest.symbols.describe(sites[0].pc),
        inlined_in=tuple(frames[1:]),
        addresses=tuple(sorted({site.pc for site in sites})),
        kinds=tuple(dict.fromkeys(site.kind for site in sites)),
        symbols=symbols,
    )
