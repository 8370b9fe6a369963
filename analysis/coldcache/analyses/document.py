"""The fields that every JSON document starts with."""

from collections.abc import Iterable, Mapping
from typing import Any

from coldcache import __version__
from coldcache.engines.measurements import Measurements

FORMAT = 1


def versions(measured: Iterable[Measurements]) -> dict[str, str]:
    """The versions of coldcache, and of the compilers and engines behind these measurements."""
    return joined(
        made_by(part.guest.image.compiler_version, part.engine_version) for part in measured
    )


def made_by(compiler: str, engine: str) -> dict[str, str]:
    return {"coldcache": __version__, "compiler": compiler, "engine": engine}


def joined(several: Iterable[Mapping[str, str]]) -> dict[str, str]:
    parts = list(several)
    return {key: "; ".join(dict.fromkeys(part[key] for part in parts)) for key in parts[0]}


def attributes(result: object, *names: str) -> dict[str, Any]:
    return {name: getattr(result, name) for name in names}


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
