"""Everything that commands print goes through here. Text is never read as markup."""

import json
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from coldcache.cli.streams import discard
from coldcache.errors import InputError
from coldcache.support.progress import Progress
from coldcache.support.text import encodable, printable

EXIT_FOUND = 1
EXIT_ERROR = 2
EXIT_INCONCLUSIVE = 3

_PIPED_WIDTH = 200  # wide enough that a table in a file or a pipe is not folded


def say(text: str = "", *, bold: bool = False) -> None:
    _render(Text(printable(text), style="bold" if bold else ""), soft_wrap=True)


def complain(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_notes(notes: Iterable[str]) -> None:
    """Warnings and assumptions. They go to standard error; JSON also holds them as `notes`."""
    for note in dict.fromkeys(notes):
        complain(f"note: {note}")


def print_json(document: Mapping[str, Any]) -> None:
    _write(json.dumps(document, indent=2, allow_nan=False))


def print_table(
    columns: Sequence[str], rows: Iterable[Sequence[object]], *, text_columns: int = 1
) -> None:
    """The first `text_columns` columns are set left, and the rest right, as numbers are."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, column in enumerate(columns):
        is_text = index < text_columns
        table.add_column(_cell(column), justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    _render(table)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """A bar on standard error that is gone when the work ends. Off a terminal there is none."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Preparing", total=None)
        yield lambda label, done, total: bar.update(
            task, description=printable(label), completed=done, total=total
        )


def _render(item: Text | Table, *, soft_wrap: bool = False) -> None:
    console = Console(width=None if sys.stdout.isatty() else _PIPED_WIDTH)
    with console.capture() as rendered:
        console.print(item, soft_wrap=soft_wrap)
    _write("\n".join(line.rstrip() for line in rendered.get().splitlines()))


def _write(text: str) -> None:
    try:
        print(encodable(text, sys.stdout.encoding or "utf-8"), flush=True)
    except OSError as error:
        discard(sys.stdout)
        if isinstance(error, BrokenPipeError):
            # The reader has left, as `head` does. Typer would exit with 1, which means a leak.
            sys.exit(128 + signal.SIGPIPE)
        raise InputError(f"Cannot write to standard output: {error.strerror}.") from None


def _cell(value: object) -> Text:
    is_count = isinstance(value, int) and not isinstance(value, bool)
    return Text(f"{value:,}" if is_count else printable(value))
