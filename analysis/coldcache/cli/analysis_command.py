"""What every command that runs an analysis does around it."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import typer

from coldcache.cli.options import AsJson, Command, Jobs, PlotPath, Seed, with_options
from coldcache.cli.output import check_plot, print_json, print_notes, progress_bar, save_plot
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
    added = {"seed": (Seed, DEFAULT_SEED), "jobs": (Jobs, None), "as_json": (AsJson, False)}
    added |= {"plot": (PlotPath, None)} if plots else {}

    def decorate(analyse: Callable[..., Any]) -> Command:
        @functools.wraps(analyse)
        def command(*, as_json: bool, options: Any, plot: Any = None, **own: Any) -> None:
            check_plot(plot)
            with progress_bar() as progress:
                result = analyse(**own, progress=progress, **options)
            save_plot(lambda: result.plot(), plot)
            print_json(result.to_dict()) if as_json else show(result)
            print_notes(result.notes)
            raise typer.Exit(exit_code(result) if exit_code else 0)

        *own, _ = inspect.signature(analyse, eval_str=True).parameters.values()
        own += [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=kind, default=value)
            for name, (kind, value) in added.items()
        ]
        command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return with_options(**choice)(command)

    return decorate
