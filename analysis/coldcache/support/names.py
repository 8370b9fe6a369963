"""Looking up names that people type."""

import difflib
from collections.abc import Iterable

from coldcache.errors import InputError

_MOST_LISTED = 12


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or all of them when they are few."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    if 0 < len(by_folded) <= _MOST_LISTED:
        return f"Choose from: {', '.join(by_folded.values())}."
    return ""


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The known name that `name` spells, in any letter case."""
    candidates = list(known)
    if name in candidates:
        return name
    for candidate in candidates:
        if candidate.casefold() == name.strip().casefold():
            return candidate
    raise InputError(f"Unknown {kind} '{name}'. {suggestion(name, candidates)}".rstrip())
