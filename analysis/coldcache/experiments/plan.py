"""Lowering an experiment to steps. What each start state and phase means is written here only."""

import struct
from collections.abc import Iterator
from typing import Literal

import numpy as np

from coldcache.errors import InputError
from coldcache.experiments import steps as do
from coldcache.experiments.experiment import Experiment
from coldcache.experiments.guest import Guest
from coldcache.experiments.steps import Plan, Step
from coldcache.experiments.trials import Bytes, Trials
from coldcache.machine.model import CacheId
from coldcache.workload.calls import FunctionCall

_REGISTER_ARGUMENTS = 4


def make_plan(
    experiment: Experiment, guest: Guest, trials: Trials, *, per_block: bool, prime: bool
) -> tuple[Plan, Bytes]:
    """The plan, and the data that it feeds to each trial, one trial a row."""
    phase = experiment.scenario.phase
    if phase == "setup" and trials.blocks > 1:
        raise InputError("--phase setup measures no blocks, so a message length means nothing.")
    writer = _Writer(experiment, guest, trials.blocks, per_block)
    prologue = [step for call in experiment.workload.init for step in writer.call(call)]
    early_setup = writer.call(experiment.operation.setup) if phase == "block" else []
    operation = experiment.operation
    secret = guest.buffers[operation.secret]
    data = trials.inputs.reshape(len(trials), -1)
    trial: list[Step] = []
    if (trials.keys == trials.keys[0]).all():
        prologue += [do.Store(secret.address, trials.keys[0].tobytes()), *early_setup]
    else:
        trial += [do.Feed(secret.address, secret.size), *early_setup]
        data = np.hstack([trials.keys, data])

    trial += writer.start_state()
    trial += [do.Prime(), *writer.measured(), do.Probe()] if prime else writer.measured()
    if phase == "setup":
        trial += [*writer.block("unmeasured"), writer.collect()]
    plan = Plan(
        prologue=tuple(prologue),
        trial=tuple(trial),
        switch=tuple(writer.switch()),
        quantum=experiment.scenario.quantum,
        rows=1 + (trials.blocks if per_block else 1),
        output_bytes=trials.blocks * operation.message_bytes,
        notes=tuple(_switch_notes(experiment.scenario.switch_every, trials.blocks)),
    )
    return plan, np.ascontiguousarray(data)


def _switch_notes(period: int | None, blocks: int) -> Iterator[str]:
    if period is not None and blocks <= period:
        yield (
            f"--switch-every {period} causes no switch: one falls only between blocks, and the "
            f"message has {blocks}. --quantum switches in mid-block."
        )


class _Writer:
    def __init__(self, experiment: Experiment, guest: Guest, blocks: int, per_block: bool) -> None:
        self._experiment = experiment
        self._operation = experiment.operation
        self._scenario = experiment.scenario
        self._guest = guest
        self._blocks = blocks
        self._per_block = per_block

    def start_state(self) -> list[Step]:
        start = self._scenario.start
        steps: list[Step] = [do.Reset()]
        if start != "flushed" or self._experiment.machine.minicache.locked:
            steps.append(do.Touch(self._guest.placement.routed_lines))
        if start in ("warm", "polluted"):
            steps += [do.Mark(), *self._setup("unmeasured")]
            if self._scenario.phase != "setup":
                steps.append(do.Repeat(self._blocks, tuple(self.block("unmeasured"))))
            steps.append(do.Rewind())
        if start == "polluted":
            steps.append(do.Switch())
        return steps

    def measured(self) -> list[Step]:
        steps = [*self._setup("measured"), do.NextRow()]
        if self._scenario.phase == "setup":
            return steps
        block = (
            *self.block("measured"),
            self.collect(),
            *([do.NextRow()] if self._per_block else []),
        )
        period = self._scenario.switch_every or self._blocks
        switches = (self._blocks - 1) // period  # none follows the last block
        if switches:
            steps.append(do.Repeat(switches, (do.Repeat(period, block), do.Switch())))
        return [*steps, do.Repeat(self._blocks - switches * period, block)]

    def switch(self) -> list[Step]:
        polluter: list[Step] = [self._guest.polluter] if self._guest.polluter else []
        if self._scenario.os != "linux":
            return polluter
        machine = self._experiment.machine
        is_spared = machine.minicache.locked or not machine.linux.flushes_minicache
        flush = do.KernelFlush(
            spared=(CacheId.MINICACHE,) if is_spared else (),
            cycles=machine.linux.flush_cycles,
            dirty_line_cycles=machine.linux.dirty_line_cycles,
        )
        return [flush, *polluter, flush]  # on the way to the other task, and on the way back

    def block(self, role: Literal["measured", "unmeasured"]) -> list[Step]:
        message = self._guest.buffers[self._operation.message]
        feed = do.Feed(message.address, message.size)
        return [feed, *self.call(self._operation.block, role, preload=True)]

    def collect(self) -> do.Collect:
        result = self._guest.resolve(self._operation.result)
        return do.Collect(result.address, self._operation.message_bytes)

    def call(
        self,
        call: FunctionCall | None,
        role: Literal["measured", "unmeasured"] = "unmeasured",
        *,
        preload: bool = False,
    ) -> list[Step]:
        """Follows the AAPCS: four arguments in registers, the rest on an 8-byte aligned stack."""
        if call is None:
            return []
        values = [self._argument(argument) & 0xFFFF_FFFF for argument in call.arguments]
        spilled = b"".join(struct.pack("<I", value) for value in values[_REGISTER_ARGUMENTS:])
        stack_pointer = (self._guest.stack.address + self._guest.stack.size - len(spilled)) & ~7
        entry = self._guest.image.symbols.resolve(call.function).entry
        step = do.Call(entry, tuple(values[:_REGISTER_ARGUMENTS]), stack_pointer, role)
        if preload and self._guest.preloader:
            step = self._guest.preloader.wrap(step)
        return [do.Store(stack_pointer, spilled), step] if spilled else [step]

    def _setup(self, role: Literal["measured", "unmeasured"]) -> list[Step]:
        if self._scenario.phase == "block":
            return []
        return self.call(self._operation.setup, role, preload=True)

    def _argument(self, argument: int | str) -> int:
        if isinstance(argument, int):
            return argument
        constants = dict(self._operation.constants)
        return constants[argument] if argument in constants else self._guest.resolve(argument).entry
