"""The fields that every JSON document starts with."""

from collections.abc import Iterable, Mapping
from typing import Any

from coldcache import __version__
from coldcache.engines.measurements import Measurements

FORMAT = 1


def versions(measured: Iterable[Measurements]) -> dict[str, str]:
    """The versions of coldcache, and of the compilers and engines behind these measurements."""
    pairs = [(part.guest.image.compiler_version, part.engine_version) for part in measured]
    return {
        "coldcache": __version__,
        "compiler": "; ".join(dict.fromkeys(compiler for compiler, _ in pairs)),
        "engine": "; ".join(dict.fromkeys(engine for _, engine in pairs)),
    }


def header(
    experiment: object, seed: int | None, versions: Mapping[str, str], notes: Iterable[str] = ()
) -> dict[str, Any]:
    """`experiment` is `Experiment.to_dict()`, or a list or mapping of several."""
    return {
        "format": FORMAT,
        "experiment": experiment,
        "seed": seed,
        "versions": dict(versions),
        "notes": list(dict.fromkeys(notes)),
    }
