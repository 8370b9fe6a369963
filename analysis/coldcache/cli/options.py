"""The flags that commands share, declared once."""

import functools
import inspect
from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from coldcache.errors import InputError
from coldcache.experiments.options import Options
from coldcache.observers import OBSERVERS
from coldcache.support.files import file_identity
from coldcache.support.text import listed

Command = Callable[..., None]

WorkloadArgument = Annotated[
    str, typer.Argument(help="A built-in workload (see `coldcache list`) or a workload file.")
]
OUTPUT, RUNNING = "Output", "Seed and cores"  # panels of the help


def _option(panel: str, text: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


Seed = Annotated[int, _option(RUNNING, "Seeds the keys, inputs and every other random choice.")]
Jobs = Annotated[int | None, _option(RUNNING, "Cores to use. Default: all.", show_default=False)]
MaxBlocks = Annotated[
    int, typer.Option(help="Simulate every length up to this, and extrapolate past it.")
]
AsJson = Annotated[bool, _option(OUTPUT, "Print JSON and nothing else.", "--json")]
PlotFile = Annotated[
    Path | None, _option(OUTPUT, "Draw the result, as PNG, SVG or PDF.", metavar="FILE")
]
PlotData = Annotated[
    Path | None, _option(OUTPUT, "Write the plot's numbers, as CSV.", metavar="FILE")
]
Secret = Annotated[str, typer.Option(metavar="key|input|both", help="What must not leak.")]
_TRIALS = "Pairs of runs that differ only in the secret. Default: what takes a few seconds."
OBSERVER_NAMES = listed(OBSERVERS, "or")
TrialCount = Annotated[int | None, typer.Option(help=_TRIALS, show_default=False)]

# For each panel of the help: option -> (type, placeholder, help).
_FLAGS: dict[str, dict[str, tuple[Any, ...]]] = {
    "Machine": {
        "machine": (str, "NAME|FILE", "A built-in machine or a machine file. Default: sa1110."),
        "set": (list[str], "KEY=VALUE", "Override a machine field, such as dcache.size=4k."),
    },
    "Workload": {
        "op": (str, "encrypt|decrypt", "Default: encrypt."),
        "call": (str, "NAME", "Which of a workload file's calls to run."),
        "buffer": (list[str], "NAME=HEX", "Pin a buffer's bytes. Repeatable."),
        "draw": (list[str], "NAME", "Start a buffer as random bytes, not zeros. Repeatable."),
        "length": (str, "SIZE", "The size of a call's message. Default: its buffer's."),
        "heap": (str, "SIZE", "Default: the workload's, or 256 MiB for a whole program."),
        "read": (list[str], "PATH", "Let the guest read this file or folder. Repeatable."),
        "key_bits": (int, "BITS", "Default: the workload's first size, 128 for built-in ones."),
        "cc": (str, "COMPILER", "Another compiler, such as arm-none-eabi-gcc."),
        "cflags": (list[str], "FLAGS", "More compiler flags, such as -Os. Repeatable."),
    },
    "Scenario": {
        "start": (str, "STATE", "warm, cold, flushed or polluted caches. Default: cold."),
        "phase": (str, "PHASE", "Measure all, setup or block. Default: all; block for leakage."),
        "message": (str, "reused|streamed", "Whether each block has new addresses."),
        "route": (list[str], "SYM", "Send a symbol through the mini-cache too."),
        "no_route": (bool, None, "Do not route the workload's default symbols."),
        "lock": (list[str], "SYM", "Lock a symbol's lines, on machines that can."),
        "preload": (list[str], "SYM", "Touch a symbol's lines at the start of each call."),
        "ram": (list[str], "SYM", "Move a symbol from flash to RAM. `const` moves all tables."),
        "map": (list[str], "RANGE", "Make a peripheral plain memory, by its name or addresses."),
    },
    "Context switches": {
        "switch_every": (int, "N", "Switch after every N blocks."),
        "quantum": (int, "CYCLES", "Switch by timer, also in mid-block."),
        "pollute_code": (str, "SIZE", "The other task's code footprint."),
        "pollute_data": (str, "SIZE", "Its data footprint. With neither: the caches' sizes."),
        "pollute_writes": (float, "SHARE", "Its share of writes, from 0 to 1. Default: 0."),
        "pollute_pattern": (str, "PATTERN", "streaming or random. Default: streaming."),
        "polluter": (str, "FILE", "A program or workload to run, in place of a synthetic one."),
        "polluter_slice": (int, "CYCLES", "How long that runs at a switch. Default: 50,000."),
        "os": (str, "KERNEL", "What flushes the caches: none, fcse or linux. Default: none."),
    },
    "Engine": {
        "engine": (str, "builtin|gem5", "Default: builtin."),
        "gem5": (str, "PATH", "The gem5 binary. Default: $GEM5, or gem5.opt on PATH."),
        "cpu": (str, "minor|timing|o3", "gem5's CPU. Default: minor."),
        "timeout": (float, "SECONDS", "Stop a gem5 job that takes longer."),
        "gem5_out": (str, "DIR", "Keep gem5's stats.txt, config.ini and log there."),
        "gem5_script": (str, "FILE.py", "Its customise(system) changes gem5's system first."),
        "gem5_arg": (list[str], "ARG", "A flag for gem5, such as --debug-flags=Cache. Repeatable."),
        "max_instructions": (int, "N", "Default: 100M a call, 5M on gem5, 4,000M a program."),
    },
}


def flag(placeholder: str | None, text: str, *names: str, panel: str | None = None) -> Any:
    """The default of a parameter whose flag may be left out."""
    return typer.Option(
        None, *names, metavar=placeholder, help=text, rich_help_panel=panel, show_default=False
    )


def keyword(name: str, kind: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)


def with_options(
    *, only: tuple[str, ...] = (), omit: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Adds the shared flags to a command, which receives those that were given as `options`."""
    shared = {
        name: keyword(name, kind | None, flag(*texts, f"--{name.replace('_', '-')}", panel=panel))
        for panel, flags in _FLAGS.items()
        for name, (kind, *texts) in flags.items()
        if name in (only or Options.__annotations__) and name not in omit
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in shared}
            given = {name: v for name, v in values.items() if v is not None and v is not False}
            if "cflags" in given:
                given["cflags"] = " ".join(given["cflags"])
            _refuse_shared_files(arguments)
            command(options=given, **arguments)

        own = inspect.signature(command).parameters
        parameters = [*(own[name] for name in own if name != "options"), *shared.values()]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {item.name: item.annotation for item in parameters}
        return wrapper

    return decorate


def _refuse_shared_files(arguments: Mapping[str, Any]) -> None:
    """Of two options that name one file, the second would write over the first."""
    users: dict[Hashable, str] = {}
    for name, value in arguments.items():
        for path in value if isinstance(value, list) else [value]:
            if isinstance(path, Path) and users.setdefault(file_identity(path), name) != name:
                raise InputError(
                    f"{users[file_identity(path)]} and {name} both name {path}. Give each its own."
                )
