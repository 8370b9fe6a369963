"""Which built-in machine suits a program that is already linked."""

from typing import NamedTuple

from coldcache.machine.core import FEATURES
from coldcache.machine.load import DEFAULT_MACHINE, builtin_machines
from coldcache.machine.model import Machine
from coldcache.program.attributes import target_of
from coldcache.program.image import Image


class Fit(NamedTuple):
    machine: str | None  # None where the default will do, or no machine will
    notes: tuple[str, ...] = ()
    is_needed: bool = False  # or else the default will do with another core.isa


def fit(image: Image, origin: str) -> Fit:
    target = target_of(image, origin)
    if target is None:
        note = "It has Thumb code, and does not say for which core. Choose a --machine."
        return Fit(None, (note,) * image.has_thumb)
    if target.isa is None:
        return Fit(None, ("It was built for ARMv8 or later, which no machine here is.",))
    needed = {*FEATURES[target.isa], *["float"] * target.has_floats}
    if needed <= {"armv4t"} and not image.has_thumb:
        return Fit(None)
    machines = {each.name: each for each in builtin_machines()}
    able = [name for name, each in machines.items() if needed <= set(each.core.features)]
    # A Cortex-M has no ARM state.
    able = [n for n in able if machines[n].core.is_m_profile == ("m-profile" in needed)]
    if not able:
        return Fit(
            None, (f"It was built for {target.isa} with floating point: no machine has both.",)
        )
    best = max(able, key=lambda name: _merit(machines[name], image))
    built_for = target.isa + " with floating point" * target.has_floats
    notes = [f"It was built for {built_for}, which suits {best}."]
    if others := [name for name in able if name not in (best, DEFAULT_MACHINE)]:
        notes[0] += f" These can run it too: {', '.join(others)}."
    if target.has_neon:
        notes.append("It may hold NEON instructions, which only --engine gem5 runs.")
    return Fit(best, tuple(notes), image.has_thumb or "armv6" in needed)


def _merit(machine: Machine, image: Image) -> tuple[int, ...]:
    """Its addresses count first, and then having no more than the program needs."""
    variables = [each for each in image.segments if each.writable]
    return (
        machine.flash.span.holds(image.segments[0].address),
        all(any(ram.holds(each.end - 1) for ram in machine.map.all_ram) for each in variables),
        -len(machine.core.features),
    )
