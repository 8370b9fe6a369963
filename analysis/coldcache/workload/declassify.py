"""The `declassify` key of a call: what becomes public when a function returns."""

import re
from typing import NamedTuple

from coldcache.errors import InputError
from coldcache.support.units import parse_size

MOST_ARGUMENTS = 32

_RULE = re.compile(r"(.+?)\s*:\s*(?:return|arg\s*(\d+)\s*\[([^:\]]*):([^:\]]+)\])", re.IGNORECASE)


class Declassification(NamedTuple):
    function: str
    argument: int | None = None  # that points to the bytes. None is the result
    start: int = 0
    stop: int = 0


def parse_declassification(text: str) -> Declassification:
    if not (match := _RULE.fullmatch(text.strip())):
        raise InputError(f"cannot declassify {text!r}. Write it like f:return, or f:arg0[0:32].")
    if match[2] is None:
        return Declassification(match[1])
    start, stop = (parse_size(each.strip() or 0) for each in match.group(3, 4))
    if int(match[2]) >= MOST_ARGUMENTS or not start < stop <= 1 << 24:
        raise InputError(
            f"{text!r} must name one of the first {MOST_ARGUMENTS} arguments, and from 1 byte to "
            "16 MiB of what it points to."
        )
    return Declassification(match[1], int(match[2]), start, stop)
