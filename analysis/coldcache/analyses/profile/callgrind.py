"""Costs in Callgrind's format, which callgrind_annotate and KCachegrind read."""

import shlex
from itertools import groupby

import numpy as np

from coldcache import __version__
from coldcache.analyses.profile.costs import FIELDS, UNKNOWN, Costs
from coldcache.experiments.experiment import Experiment
from coldcache.support.text import printable


def callgrind_text(subject: Experiment, costs: Costs) -> str:
    summary = np.sum([*costs.values()], axis=0)
    events = [name.title().replace("_", "") for name in FIELDS[: len(summary)]]
    command = shlex.join(subject.operation.command or [subject.workload.reference])
    lines = ["# callgrind format", "version: 1", f"creator: coldcache {__version__}"]
    lines += [f"cmd: {_one_line(command)}", f"desc: Machine: {_one_line(subject.machine.name)}"]
    lines += ["positions: line", f"events: {' '.join(events)}"]
    lines.append(f"summary: {' '.join(map(str, summary))}")
    numbers: dict[str, int] = {}

    def named(name: str) -> str:
        """With a number first, so that a name which starts with `(` is not taken for one."""
        return f"({numbers.setdefault(name, len(numbers) + 1)}) {_one_line(name)}"

    for function, group in groupby(sorted(costs), lambda place: place.function):
        places = list(group)
        known = [place for place in places if place.file != UNKNOWN] or places
        home = max(known, key=lambda place: costs[place][0]).file
        lines += ["", f"fl={named(home)}", f"fn={named(function)}"]
        for file, own in groupby(places, lambda place: place.file):
            lines.append(f"{'fe' if file == home else 'fi'}={named(file)}")
            lines += [" ".join(map(str, [place.line, *costs[place]])) for place in own]
    return "\n".join(lines) + "\n"


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")
