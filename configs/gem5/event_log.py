"""From the debug output of one call to the events of coldcache.engines.measurements.

The `Exec` lines give the instructions that committed, and their loads and stores. The `Cache`
lines say which of those missed. What a cache saw and no such instruction asked for is speculative,
and follows the call's last instruction.
"""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from faults import OutputFault

FLAGS = (
    *("Cache", "ExecEnable", "ExecUser", "ExecMicro", "ExecOpClass", "ExecEffAddr", "ExecResult"),
    "CommitRate",  # O3CPU dates an instruction by its fetch. This shows the time as it commits
)
ACCESS_KINDS = ("ReadReq", "WriteReq", "SwapReq", "LoadLockedReq", "StoreCondReq", "SoftPFReq")
FILL_KINDS = ("ReadSharedReq", "ReadCleanReq", "ReadExReq")  # what one cache asks of the next

# An event is four words. The last holds its kind, size, cache and miss, a byte each.
_EXECUTE, _SKIP, _LOAD, _STORE, _MULTIPLY, _DIVIDE = range(6)
_CODE, _DATA, _MISS = 1 << 16, 2 << 16, 1 << 24
_CYCLES, _FACTS, _WORDS = 2, 3, 4

_LINE = re.compile(
    rb"^ *(\d+): ([\w.]+): (?:"
    rb"0x(\w+)(?:\. ?(\d+))? +: +(.*?) : (\w+) : (Predicated False)?(?: D=(\S+))?(?: A=0x(\w+))?$"
    rb"|access for (\w+) \[(\w+):(\w+)\].*? (?:(miss)$|hit .*?writable: (\d) readable: (\d))"
    rb"|\w+ (coalescing) MSHR"
    rb"|\w+: MSHR HardPFReq \[(\w+):"
    rb")?",
    re.MULTILINE,
)
_READS = {b"ReadReq", b"LoadLockedReq", b"SoftPFReq"}
_ACCESSES, _FILLS = ({kind.encode() for kind in kinds} for kinds in (ACCESS_KINDS, FILL_KINDS))
_CONDITION = "(?:eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_SIZES = {  # of a transfer, by its disassembly. Any other is a word
    1: rf"(?:(?:ld|st)(?:r|a|l)(?:ex)?s?bt?|swpb|tbb|pl[di]w?){_CONDITION}\b",
    2: rf"(?:(?:ld|st)(?:r|a|l)(?:ex)?s?ht?|tbh){_CONDITION}\b",
    8: rf"ldr2_uop|(?:ld|st)(?:r|a|l)(?:ex)?d{_CONDITION}\b|v(?:ld|st)r\S* +d",
}
_OVERLAP_CYCLES = 8  # for so long after a data miss, a pipeline is still catching up


class Level(NamedTuple):
    """A cache, by what it counts as."""

    role: str
    holds_code: bool


class Setting(NamedTuple):
    levels: Mapping[bytes, Level]  # by their names in the output
    cpu: bytes
    line_bytes: int
    cycle_ticks: int
    driver: range  # instructions there are not the call's,
    until: int | None  # nor is this one
    fetches_last: bool  # an instruction ends as the next one's fetch begins


class EventLog:
    def __init__(self, setting: Setting) -> None:
        self.events = array("I")
        self.others: Counter[tuple[int, str]] = Counter()  # counts that no event holds, by pc
        self._setting = setting
        self._tally: Counter[str] = Counter()  # as `Caches.tally` and the CPU count them
        self._now = self._charged = self._last_data_miss = 0  # in cycles
        self._pc, self._instruction = 0, -1  # the last, and the place of its event
        self._has_just_committed = False
        self._unplaced: list[str] = []  # of `others`, for the next instruction
        self._last_prefetch = b""
        self._missed_lines: set[int] = set()
        # What a cache has seen before its instruction has committed, and the other way round.
        self._fetches: dict[int, int] = {}  # by line, the pc at the time
        self._accesses: dict[tuple[int, int], deque[list[int]]] = defaultdict(deque)
        self._stores: dict[int, deque[int]] = defaultdict(deque)
        self._speculative = array("I")

    def resume(self, tick: int) -> None:
        self._now = self._charged = tick // self._setting.cycle_ticks

    def add(self, text: bytes) -> None:
        levels, cpu, ticks = self._setting.levels, self._setting.cpu, self._setting.cycle_ticks
        lines = _LINE.findall(text)
        for index, line in enumerate(lines):
            self._now = max(self._now, int(line[0]) // ticks)
            if line[2] and line[1] == cpu:
                self._commit(*line[2:9])
            elif level := levels.get(line[1]):
                if line[9]:
                    is_merged = index + 1 < len(lines) and bool(lines[index + 1][15])
                    self._access(line[1], level, is_merged, *line[9:15])
                elif not level.holds_code:
                    self._last_data_miss = self._now
                if line[16] and line[16] != self._last_prefetch:  # or it is only sent again
                    self._last_prefetch = line[16]
                    self._unplaced.append("prefetches")

    def finish(self, cycles: int, tally: Mapping[str, int]) -> None:
        """Checks what was read against gem5's statistics, and makes it add up to `cycles`."""
        for name, count in tally.items():
            if self._tally[name] != count:
                raise OutputFault(f"{name} is {count:,}, but the output has {self._tally[name]:,}")
        events = self.events
        starts = [at for at in range(0, len(events), _WORDS) if events[at + _FACTS] & 0xFF <= _SKIP]
        # The driver's share of the pipeline's start and end is known only in all.
        rest = cycles - sum(events[at + _CYCLES] for at in starts)
        while rest and starts:
            own = events[(at := starts.pop()) + _CYCLES]
            events[at + _CYCLES] = max(own + rest, 0)
            rest -= events[at + _CYCLES] - own
        for line in list(self._fetches):
            self._give_up_fetch(line)
        events.extend(self._speculative)
        for (_, address), waiting in sorted(self._accesses.items()):
            for pc, miss in waiting:
                events.extend((pc, address, 0, _LOAD | _DATA | miss))

    def _charge(self) -> int:
        cycles, self._charged = self._now - self._charged, self._now
        if self._instruction >= 0:
            self.events[self._instruction + _CYCLES] += cycles
        return cycles

    def _commit(
        self,
        at: bytes,
        step: bytes,
        text: bytes,
        kind: bytes,
        is_skipped: bytes,
        result: bytes,
        address: bytes,
    ) -> None:
        pc, events, setting = int(at, 16), self.events, self._setting
        if pc in setting.driver or pc == setting.until:
            self._instruction, self._charged = -1, self._now
            return
        if step in (b"", b"0"):
            self._begin(pc, _SKIP if is_skipped else _EXECUTE)
        began, cycles = self._charged, self._charge()
        self._has_just_committed = True
        if is_skipped:
            return
        if (b"Mem" in kind) != bool(address):
            raise OutputFault(f"{text.decode()!r} is a {kind.decode()} with address {address!r}")
        if address:
            self._transfer(_STORE if b"Write" in kind else _LOAD, int(address, 16), text, cycles)
        elif kind in (b"IntMult", b"IntDiv"):
            is_hidden = began - self._last_data_miss < _OVERLAP_CYCLES
            is_hidden |= bool(events[self._instruction + _FACTS] & _MISS)
            own = _MULTIPLY if kind == b"IntMult" else _DIVIDE
            events.extend((pc, 0, 0 if is_hidden or setting.fetches_last else cycles, own))
        elif kind.endswith((b"FloatDiv", b"FloatSqrt")):  # its result stands for its operands
            word = int.from_bytes(result, "little") % 0x1F_FFF7
            events.extend((pc, word << 10 | 1 << 31, 1, _DIVIDE))

    def _begin(self, pc: int, kind: int) -> None:
        facts = kind | _CODE
        if self._fetches:
            for half in (pc, pc + 2):  # a Thumb instruction may span two lines
                if self._fetches.pop(half & -self._setting.line_bytes, None) is not None:
                    facts |= _MISS
                    break
        while self._unplaced:
            self.others[pc, self._unplaced.pop()] += 1
        self._pc, self._instruction = pc, len(self.events)
        self.events.extend((pc, pc, 0, facts))
        self._tally["instructions"] += 1

    def _transfer(self, kind: int, start: int, text: bytes, cycles: int) -> None:
        for address, size in self._words(start, _size(text)):
            miss = 0
            if waiting := self._accesses.get((kind, address)):
                miss = waiting.popleft()[1]
            elif kind == _STORE:
                self._stores[address].append(len(self.events))
            stall = cycles if miss else 0
            self.events.extend((self._pc, address, stall, kind | size << 8 | _DATA | miss))

    def _access(
        self,
        name: bytes,
        level: Level,
        is_merged: bool,
        command: bytes,
        first: bytes,
        last: bytes,
        is_absent: bytes,
        writable: bytes,
        readable: bytes,
    ) -> None:
        start = int(first, 16)
        line = start & -self._setting.line_bytes
        if command not in _ACCESSES:
            if command in _FILLS and is_absent and not is_merged and line in self._missed_lines:
                self._unplaced.append(f"{level.role}_misses")
            return
        kind = _LOAD if command in _READS else _STORE
        is_miss = bool(is_absent) or (readable if kind == _LOAD else writable) == b"0"
        self._tally[_named(name, "accesses")] += 1
        if is_miss:
            self._tally[_named(name, "misses")] += 1
            self._missed_lines.add(line)
        miss = _MISS if is_miss and not is_merged else 0
        if level.holds_code:
            if self._has_just_committed and self._setting.fetches_last:
                self._charge()
            self._has_just_committed = False
            if miss:
                self._give_up_fetch(line)
                self._fetches[line] = self._pc
            return
        for address, _ in self._words(start, int(last, 16) + 1 - start):
            if kind == _STORE and (waiting := self._stores.get(address)):
                self.events[waiting.popleft() + _FACTS] |= miss
            else:
                self._accesses[kind, address].append([self._pc, miss])
            miss = 0

    def _give_up_fetch(self, line: int) -> None:
        if (pc := self._fetches.pop(line, None)) is not None:
            self._speculative.extend((pc, line, 0, _LOAD | _CODE | _MISS))

    def _words(self, address: int, size: int) -> Iterator[tuple[int, int]]:
        """gem5 moves up to 16 bytes at once, and the cores that coldcache models a word."""
        line = self._setting.line_bytes
        while size:
            piece = min(size, 4, line - address % line)
            yield address, piece
            address, size = address + piece, size - piece


@lru_cache(maxsize=None)  # noqa: UP033 (Python 3.8)
def _named(cache: bytes, count: str) -> str:
    return f"{cache.decode()}.{count}"


@lru_cache(maxsize=1 << 14)
def _size(disassembly: bytes) -> int:
    text = disassembly.decode()
    if neon := re.match(r"(?:ld|st)rneon(\d+)", text):
        return int(neon[1])
    return next((size for size, pattern in _SIZES.items() if re.match(pattern, text)), 4)
