"""The guest: a workload's image with its stack, buffers and harness, at their final addresses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coldcache.errors import InputError
from coldcache.experiments.experiment import Experiment, image_of
from coldcache.experiments.harness import Preloader, add_polluter, add_preloader, polluter_notes
from coldcache.experiments.layout import Layout
from coldcache.experiments.placement import Placement, place
from coldcache.experiments.steps import Call
from coldcache.program.image import Image
from coldcache.program.segment import Segment
from coldcache.program.symbols import Symbol, SymbolTable
from coldcache.workload.loading import start_up_notes
from coldcache.workload.spec import Workload

STACK_BYTES = 1 << 20


@dataclass(frozen=True)
class Guest:
    workload: Workload
    image: Image
    segments: tuple[Segment, ...]  # the image's, then those added here
    symbols: SymbolTable  # the image's and those added here, for naming addresses
    nameable: SymbolTable  # the image's and the buffers, which are what users can name
    stack: Symbol
    buffers: dict[str, Symbol]
    placement: Placement
    preloader: Preloader | None
    polluter: Call | None
    notes: tuple[str, ...]  # assumptions and warnings that belong beside any result

    def resolve(self, name: str) -> Symbol:
        return self.nameable.resolve(name)


def supplied_notes(names: Sequence[str], *, is_certain: bool = True) -> Iterator[str]:
    if names:
        yield (
            f"The measured code {'ran' if is_certain else 'may have run'} routines that coldcache "
            f"supplies, and that are not your toolchain's: {', '.join(names)}. Yours will differ "
            "in time, and may differ in what they leak. To measure yours, add their source, or "
            "link an ELF."
        )


def build_guest(experiment: Experiment) -> Guest:
    workload, machine = experiment.workload, experiment.machine
    image = image_of(experiment)
    layout = Layout(image.segments, machine.line_bytes)
    stack = layout.add("stack", STACK_BYTES)
    sizes = experiment.operation.buffers + workload.buffers
    buffers = {name: layout.add(name, size) for name, size in sizes}
    nameable = image.symbols.with_symbols(buffers.values())

    def resolve_sized(name: str) -> Symbol:
        symbol = nameable.resolve(name)
        if not symbol.size:
            raise InputError(f"The symbol '{name}' has no size. Give its address range instead.")
        return symbol

    placement = place(experiment, resolve_sized, image.symbols)
    preloader = add_preloader(layout, machine, placement.preloaded)
    polluter = add_polluter(layout, machine, experiment.scenario)
    notes = (
        *start_up_notes(workload, image),
        *placement.notes,
        *polluter_notes(machine, experiment.scenario),
        *_machine_notes(experiment, placement),
    )
    segments, symbols = tuple(layout.segments), image.symbols.with_symbols(layout.symbols)
    added = (stack, buffers, placement, preloader, polluter)
    return Guest(workload, image, segments, symbols, nameable, *added, notes)


def _machine_notes(experiment: Experiment, placement: Placement) -> list[str]:
    machine = experiment.machine
    notes = []
    if machine.icache.write_allocate:
        notes.append("icache.write_allocate does nothing: no store goes through that cache.")
    if placement.routed and machine.minicache.locked:
        notes.append("A locked mini-cache is hypothetical: no real core here can lock it.")
    elif placement.routed and experiment.scenario.os == "linux" and machine.linux.flushes_minicache:
        notes.append(
            f"On {machine.name}, Linux empties the mini-cache too at every switch, so routed "
            "tables do not stay resident. Compare --os fcse, or --machine sa1110-locked."
        )
    return notes
