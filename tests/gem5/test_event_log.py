"""Is gem5's debug output read as it means, and is one that has changed an error?

The traces are written out here, so these need no gem5.
"""

import importlib

import pytest

from coldcache.engines.gem5.process import CONFIGS

HIT = "hit state: 6 (E) writable: 1 readable: 1 dirty: 0 prefetched: 0"
# A pipelined CPU: it fetches a line that it never runs, loads from a wrong path, and commits a
# store before that reaches the cache.
TRACE = f"""\
     10: system.icache: access for ReadReq [1000:1003] IF miss
    410: system.icache: access for ReadReq [1020:1023] IF miss
    420: system.dcache: access for ReadReq [8000:8007] miss
    820: system.cpu: 0x1000. 0 :   ldr2_uop   r0,r1, [r2, #0] : MemRead :  D=0x01 A=0x8000
    820: system.cpu: 0x1000. 1 :   addi_uop   r2, r2, #8  : IntAlu :  D=0x8008
    825: system.dcache: access for ReadReq [8010:8010] {HIT}
    830: system.cpu: 0x1004    :   ldrbhi   r3, [r2, #8]    : MemRead : Predicated False
    840: system.cpu: 0x1008    :   strh   r0, [r4, #0]      : MemWrite :  D=0x01 A=0x9002
    850: system.dcache: access for WriteReq [9002:9003] miss
    860: system.cpu: 0x5000    :   mov   r0, r0             : IntAlu :  D=0x01
"""
TALLY = {"instructions": 3, "system.icache.accesses": 2, "system.icache.misses": 2}
TALLY |= {"system.dcache.accesses": 3, "system.dcache.misses": 2}
EXECUTE, SKIP, LOAD, STORE = range(4)


@pytest.fixture
def event_log(monkeypatch):
    monkeypatch.syspath_prepend(CONFIGS)
    return importlib.import_module("event_log")


def read(module, text):
    levels = {f"system.{n}".encode(): module.Level(n, n == "icache") for n in ("icache", "dcache")}
    setting = module.Setting(levels, b"system.cpu", 32, 10, range(0x5000, 0x6000), None, False)
    log = module.EventLog(setting)
    log.add(text.encode())
    log.finish(85, TALLY)
    words = log.events.tolist()
    rows = zip(*(words[at::4] for at in range(1, 4)), strict=True)
    return [(at, cycles, f & 0xFF, f >> 8 & 0xFF, bool(f >> 24)) for at, cycles, f in rows]


def test_each_miss_goes_to_its_access_and_the_rest_follow(event_log):
    assert read(event_log, TRACE) == [
        # address, cycles, kind, size, miss
        (0x1000, 82, EXECUTE, 0, True),
        (0x8000, 82, LOAD, 4, True),
        (0x8004, 0, LOAD, 4, False),
        (0x1004, 1, SKIP, 0, False),
        (0x1008, 2, EXECUTE, 0, False),
        (0x9002, 0, STORE, 2, True),
        (0x1020, 0, LOAD, 0, True),
        (0x8010, 0, LOAD, 0, False),
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("access for", "lookup of"),
        (" miss", " MISS"),
        ("writable", "write"),
        ("system.cpu: 0x", "system.cpu: T0 : 0x"),
        (" A=0x", " EA=0x"),
        ("MemWrite", "Store"),
        ("MemRead", "Load"),
        ("Predicated False", "skipped"),
    ],
)
def test_a_changed_format_is_an_error(event_log, old, new):
    with pytest.raises(event_log.OutputFault):
        read(event_log, TRACE.replace(old, new))
