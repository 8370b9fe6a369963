"""Finished points, in one SQLite file. A transaction is atomic, however the process ends."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Any

from coldcache.errors import InputError
from coldcache.program.build_cache import cache_folder
from coldcache.support.files import PathLike, check_writable

FORMAT = 1

_APPLICATION_ID = 0x434F4C44  # "COLD"
_LOCK_SECONDS = 60


class PointStore:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: str) -> object:
        """What was stored, or None if nothing was or it is damaged."""
        found = self._connection.execute("SELECT row FROM points WHERE key = ?", (key,)).fetchone()
        try:
            return json.loads(found[0]) if found else None
        except (ValueError, TypeError):
            return None

    def put(self, rows: Mapping[str, Mapping[str, Any]]) -> None:
        with self._connection:
            pairs = [(key, json.dumps(row)) for key, row in rows.items()]
            self._connection.executemany("REPLACE INTO points VALUES (?, ?)", pairs)


@contextmanager
def open_store(store: PathLike | bool) -> Iterator[PointStore]:
    """True is the store in the user's cache folder, and False is one that SQLite deletes again."""
    path = cache_folder() / "sweeps.sqlite" if store is True else store or ""
    try:
        if store is True:
            cache_folder().mkdir(parents=True, exist_ok=True)
        if store is not False:
            check_writable(path)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as connection:
            _prepare(connection, path)
            yield PointStore(connection)
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot use {path} as a store: {error}. Name another with --store, or use --no-store."
        ) from None


def _prepare(connection: sqlite3.Connection, path: PathLike) -> None:
    def ask(question: str) -> int:
        return int(connection.execute(question).fetchone()[0])

    with connection:
        connection.execute("BEGIN IMMEDIATE")  # two sweeps may find the same file empty
        if not ask("SELECT count(*) FROM sqlite_master"):
            connection.execute("CREATE TABLE points (key TEXT PRIMARY KEY, row TEXT NOT NULL)")
            connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {FORMAT}")
        if ask("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{path} is another program's database. Name another with --store.")
        if (version := ask("PRAGMA user_version")) > FORMAT:
            raise InputError(
                f"{path} has format {version}, and this coldcache reads {FORMAT}. "
                "Upgrade, or name another with --store."
            )
