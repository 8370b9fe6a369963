"""The entry point: finds the commands, and turns errors into a message and exit code 2."""

import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from coldcache import __version__
from coldcache.cli import commands
from coldcache.cli.output import complain
from coldcache.errors import ColdcacheError

EXIT_FOUND = 1
EXIT_ERROR = 2
EXIT_INCONCLUSIVE = 3


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        _build_app(arguments)(arguments, prog_name="coldcache")
    except ColdcacheError as error:
        complain(f"error: {error}")
    except MemoryError:
        complain("error: Out of memory. Ask for fewer trials or blocks.")
    except OSError as error:
        complain(f"error: {error}")
    except Exception as error:
        # Python would exit with 1, which to a caller of `leak` means that a leak was found.
        if os.environ.get("COLDCACHE_TRACEBACK"):
            traceback.print_exc()
        complain(f"error: A bug in coldcache: {error!r}. COLDCACHE_TRACEBACK=1 shows where.")
    sys.exit(EXIT_ERROR)


def _build_app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    # Importing only the command that was asked for keeps start-up short.
    for name in [name for name in names if name in arguments[:1]] or names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"coldcache {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Cold-cache cycles and cache-timing leakage of ARM code on StrongARM-like machines."""
