"""What a proof costs: beside the plain stepper, in memory, and beside Memcheck on the same C."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from cachegrind import build_for_host
from common import COLDCACHE, Row, call, peak_mib, require, seconds, seconds_each, size

import coldcache
from coldcache.analyses.proof.tracking import track
from coldcache.engines import builtin
from coldcache.engines._native import Method
from coldcache.observers import OBSERVERS

WORKLOAD = "aes-bitsliced"
_LONG_CALL = """void f(volatile unsigned* key, unsigned rounds) {
    for (unsigned i = 0; i < rounds; i++) key[i & 3] += key[(i + 1) & 3] >> 3;
}"""


def measure() -> Iterator[Row]:
    yield _against_the_stepper(WORKLOAD, "exact")
    yield _against_the_stepper("aes-compact", "time")
    short, long = (_peak_mib(size(rounds)) for rounds in (500_000, 5_000_000))
    yield Row(
        "Peak memory of `check` on a call that is ten times as long",
        long / short,
        at_most=1.1,
        detail=f"{short:,.0f} and {long:,.0f} MiB",
    )
    yield from _against_memcheck()


def _peak_mib(rounds: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "long.c").write_text(_LONG_CALL)
        (path := Path(scratch, "long.toml")).write_text(
            'sources = ["long.c"]\nbuffers = { key = 16 }\n'
            f'[calls.f]\nsecret = ["key"]\ncall = "f(key, {rounds})"\n'
        )
        coldcache.run(path)  # so that the compiler's first start does not set the peak
        return peak_mib([*COLDCACHE, "check", path])


def _tracked(workload: str, observer: str, blocks: int) -> None:
    subject = coldcache.experiment(workload)
    trial = coldcache.draw_trials(subject, 1, blocks=blocks)
    track(subject, OBSERVERS[observer], trial, 1)


def _against_the_stepper(workload: str, observer: str) -> Row:
    def plain(blocks: int) -> None:
        subject = coldcache.experiment(workload)
        with patch.object(builtin, "METHOD", Method.STEPPER):
            coldcache.simulate(subject, coldcache.draw_trials(subject, 1, blocks=blocks), jobs=1)

    tainted, stepped = seconds_each(
        (lambda blocks: _tracked(workload, observer, blocks), size(2000)), (plain, size(2000))
    )
    return Row(
        f"A tainted run of `{workload}` for `{observer}`, over the stepper's",
        tainted / stepped,
        at_most=3,
        detail=f"{1e6 * tainted:,.0f} and {1e6 * stepped:,.0f} µs a block",
    )


def _against_memcheck() -> Iterator[Row]:
    memcheck = [require("valgrind"), "--tool=memcheck", "--error-exitcode=1"]
    with tempfile.TemporaryDirectory() as scratch:
        program = build_for_host(
            WORKLOAD, Path(scratch), "-Daes_expand_key=aes_expand_key_bitsliced"
        )
        coldcache.check(WORKLOAD, op="encrypt")
        theirs, function, command = seconds(
            lambda: call([*memcheck, program, 1]),
            lambda: coldcache.check(WORKLOAD, op="encrypt"),
            lambda: call([*COLDCACHE, "check", WORKLOAD, "--op", "encrypt"]),
        )
        ours_each, theirs_each = seconds_each(
            (lambda blocks: _tracked(WORKLOAD, "exact", blocks), size(2000)),
            (lambda blocks: call([*memcheck, program, blocks]), size(50_000)),
        )
    what = f"Memcheck's time for the key set-up and a block of `{WORKLOAD}`, over that of"
    yield Row(f"{what} `check()`", theirs / function, at_least=1, detail=f"{theirs:.2f} s")
    yield Row(f"{what} the command, with Python's start", theirs / command)
    yield Row("The same for each further block", theirs_each / ours_each)
