"""Measures speed and memory, and prints each figure beside its target.

Exits with 1 if a target was missed. Use an idle machine.
"""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from common import QUICK_VARIABLE, Row, Unavailable, is_quick

from coldcache import __version__
from coldcache.support.progress import core_count

# A topic is a module here with `measure() -> Iterator[Row]`.
TOPICS = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"common"})


def main() -> int:
    topics = _read_arguments()
    print(f"coldcache {__version__} on {_processor()}, {core_count(None)} cores")
    all_met = True
    for topic in topics:
        print(f"\n{topic}", flush=True)
        try:
            for row in import_module(topic).measure():
                print(_describe(row), flush=True)
                all_met &= row.is_met
        except Unavailable as reason:
            print(f"  skipped  {reason}")
    return 0 if all_met or is_quick() else 1


def _read_arguments() -> list[str]:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument(
        "--quick", action="store_true", help="only check that they run: the figures mean nothing"
    )
    arguments = parser.parse_args()
    for topic in arguments.topics:
        if topic not in TOPICS:
            parser.error(f"There is no topic '{topic}'. Choose from {', '.join(TOPICS)}.")
    if arguments.quick:
        os.environ[QUICK_VARIABLE] = "1"
    return list(arguments.topics or TOPICS)


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def _describe(row: Row) -> str:
    verdict = "" if is_quick() or not row.target else "met" if row.is_met else "MISSED"
    target = f" (target: {row.target})" if row.target else ""
    detail = f"\n{'':11}{row.detail}" if row.detail else ""
    return f"  {verdict:<9}{row.what}: {row.value:,.2f} {row.unit}{target}{detail}"


if __name__ == "__main__":
    sys.exit(main())
