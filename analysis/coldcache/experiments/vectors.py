"""A Cortex-M program's vector table, and the start that it gives."""

import struct
from typing import NamedTuple

from coldcache.experiments.experiment import Experiment
from coldcache.experiments.memory_map import ram_at
from coldcache.machine.chip import Span
from coldcache.machine.model import Machine
from coldcache.program.image import Image
from coldcache.program.symbols import Symbol

_USUAL_RAM = Span(0x2000_0000, 16 << 20)  # of any Cortex-M
_OFFSETS = (0, 0x100, 0x200, 0x400)  # past the RP2040's boot loader, or an image's header


class Vectors(NamedTuple):
    address: int
    stack_pointer: int
    reset: int


def vectors_of(image: Image, machine: Machine) -> Vectors | None:
    """The start of the vector table, if the program has one."""
    segments = image.own_segments if machine.core.is_m_profile else ()
    for address in (each.address + offset for each in segments[:1] for offset in _OFFSETS):
        found = Vectors(address, *struct.unpack("<II", image.read(address, 8).ljust(8, b"\0")))
        is_code = any(s.executable and s.address <= found.reset < s.end for s in segments)
        top = found.stack_pointer - 1
        is_stack = top % 4 == 3 and (ram_at(machine, top) or _USUAL_RAM.holds(top))
        if found.reset & 1 and is_code and is_stack and _is_table(image, address):
            return found
    return None


def _is_table(image: Image, address: int) -> bool:
    """A function's literals may look like one."""
    symbol = image.symbols.at(address)
    return symbol is None or symbol.address == address or symbol.size_is_inferred


def calls_reset(experiment: Experiment, image: Image, vectors: Vectors | None) -> bool:
    if vectors is None or experiment.operation.command is not None:
        return vectors is not None
    calls = (*experiment.workload.init, experiment.operation.block)
    return any(image.symbols.code_address(call.function) | 1 == vectors.reset for call in calls)


def own_stack(machine: Machine, image: Image, vectors: Vectors) -> Symbol:
    """From the last variable below it."""
    top = vectors.stack_pointer
    ram = ram_at(machine, top - 1) or _USUAL_RAM
    ends = [each.end for each in image.symbols if ram.address <= each.end < top]
    bottom = max(ends, default=ram.address)
    return Symbol("stack", bottom, top - bottom, is_function=False)
