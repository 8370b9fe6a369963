"""`profile` against Cachegrind on the same C, and its memory at ten times the run.

Each runs a whole program that is built from that C: Cachegrind the host's, and `profile` ARM's.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import COLDCACHE, Row, call, peak_mib, require, seconds_each, size

import coldcache

SOURCE = Path(__file__).with_name("mixed.c")
KINDS = {"hash": 6000, "sort": 400, "matrix": 400}  # each with its rounds
LIMIT = 1 << 40


def measure() -> Iterator[Row]:
    require("valgrind")
    with tempfile.TemporaryDirectory() as scratch:
        host, guest = Path(scratch, "host"), Path(scratch, "guest")
        call([require("cc"), "-O2", "-g", SOURCE, "-o", host])
        call([require("arm-linux-gnueabi-gcc"), "-static", "-O2", "-g", SOURCE, "-o", guest])
        for kind, rounds in KINDS.items():
            yield _speed(host, guest, kind, size(rounds))
        command = [
            *COLDCACHE,
            "profile",
            str(guest),
            "--machine=xscale",
            f"--max-instructions={LIMIT}",
        ]
        small, large = (peak_mib([*command, "sort", size(200) * times]) for times in (1, 10))
    detail = f"{large:.0f} MiB and {small:.0f} MiB"
    yield Row(
        "Peak memory of `profile` at ten times the run", large / small, at_most=1.1, detail=detail
    )


def _speed(host: Path, guest: Path, kind: str, rounds: int) -> Row:
    def profile(count: int) -> coldcache.Profile:
        options = {"core.isa": "armv5te"}
        return coldcache.profile(guest, [kind, str(count)], set=options, max_instructions=LIMIT)

    found = profile(rounds)
    if found.stdout.decode() != call([host, kind, rounds]):
        raise RuntimeError(f"The two builds disagree on `{kind}`.")
    cachegrind = [
        "valgrind",
        "--tool=cachegrind",
        "--cache-sim=yes",
        f"--cachegrind-out-file={host}.out",
    ]
    ours, theirs = seconds_each(
        (profile, rounds), (lambda count: call([*cachegrind, host, kind, count]), rounds)
    )
    rate = found.total["instructions"] / rounds / ours / 1e6
    detail = f"{rate:,.0f} million ARM instructions a second"
    return Row(
        f"`profile` against Cachegrind, on `{kind}`", theirs / ours, at_least=1, detail=detail
    )
