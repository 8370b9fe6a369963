"""What every command that runs an analysis does around it."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import typer

from coldcache.cli.options import AsJson, Command, Jobs, Seed, flag, keyword, with_options
from coldcache.cli.output import print_json, print_notes, progress_bar
from coldcache.experiments.trials import DEFAULT_SEED


def analysis_command(
    show: Callable[[Any], None],
    *,
    plots: bool = False,
    exit_code: Callable[[Any], int] | None = None,
    **choice: tuple[str, ...],
) -> Callable[[Callable[..., Any]], Command]:
    """Makes a command of a function that has the analysis's own flags, and returns its result.

    That function's `**shared` gets `seed`, `jobs`, `progress`, and the options that `choice`
    offers, as for `with_options`. `show` prints the result, unless JSON is asked for.
    """
    added = [keyword("seed", Seed, DEFAULT_SEED), keyword("jobs", Jobs, None)]
    added.append(keyword("as_json", AsJson, False))
    if plots:
        drawn = flag("FILE", "Draw the result, as PNG, SVG or PDF.")
        added.append(keyword("plot", Path | None, drawn))

    def decorate(analyse: Callable[..., Any]) -> Command:
        @functools.wraps(analyse)
        def command(*, as_json: bool, options: Any, plot: Any = None, **own: Any) -> None:
            if plot is not None:  # without one, Matplotlib is never imported
                from coldcache.support import style

                style.check_figure_path(plot)
            with progress_bar() as progress:
                result = analyse(**own, progress=progress, **options)
            if plot is not None:
                style.save_figure(result.plot(), plot)
            print_json(result.to_dict()) if as_json else show(result)
            print_notes(result.notes)
            raise typer.Exit(exit_code(result) if exit_code else 0)

        *own, _ = inspect.signature(analyse, eval_str=True).parameters.values()
        command.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
        return with_options(**choice)(command)

    return decorate
