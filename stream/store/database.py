"""The store's SQLite file: its tables, its version, and one connection that threads take turns on."""

import os
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...errors import InputError

FILE_NAME = "events.db"
VERSION = 1
_APPLICATION_ID = int.from_bytes(b"irwa")

# A site has few sorts of event, however many events. A search picks the sorts that fit and reads only their
# events, so no mix of filters reads a row only to reject it.
SORT = ("camera", "type", "rule", "direction", "category", "label")

_TABLES = [
    "CREATE TABLE store (id TEXT NOT NULL)",
    "CREATE TABLE cameras (name TEXT PRIMARY KEY, last_event INTEGER DEFAULT 0, armed INTEGER DEFAULT 1)",
    "CREATE TABLE clips (number INTEGER PRIMARY KEY AUTOINCREMENT, bytes INTEGER NOT NULL)",
    f"CREATE TABLE sorts (sort INTEGER PRIMARY KEY, {', '.join(f'{column} TEXT' for column in SORT)})",
    """CREATE TABLE events (
        number INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT NOT NULL, id INTEGER NOT NULL,
        timestamp REAL NOT NULL, stored_at REAL NOT NULL, sort INTEGER NOT NULL, message TEXT NOT NULL,
        clip_due INTEGER NOT NULL, clip INTEGER, clip_offset REAL, UNIQUE (camera, id))""",
    """CREATE TABLE pictures (
        number INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
        crop_box TEXT, crop BLOB, snapshot BLOB NOT NULL)""",
    "CREATE INDEX by_clip ON events (clip) WHERE clip IS NOT NULL",
    "CREATE INDEX by_time ON events (timestamp, number, sort)",
    "CREATE INDEX by_sort ON events (sort, timestamp, number)",
    f"CREATE INDEX by_values ON sorts ({', '.join(SORT)})",
]


class Database:
    """In `folder`, or in memory for None. Every failure of the disk comes out as an `OSError`."""

    def __init__(self, folder: Path | None, writable: bool) -> None:
        self._path = folder / FILE_NAME if folder else None
        self._lock = threading.Lock()
        if self._path and writable:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._path.exists():  # SQLite gives its side files the same mode.
                os.close(os.open(self._path, os.O_CREAT | os.O_WRONLY, 0o600))
        elif self._path and not self._path.is_file():
            raise InputError(f"{folder} holds no event store: name the folder that `irwatch run` stores in")
        address = (
            f"{self._path.resolve().as_uri()}?mode={'rw' if writable else 'ro'}" if self._path else ":memory:"
        )
        with self._errors():
            self._connection = sqlite3.connect(
                address, uri=True, isolation_level=None, check_same_thread=False
            )
        try:
            with self._errors():
                self._prepare(writable)
                self.id: str = self._connection.execute("SELECT id FROM store").fetchone()[0]
        except BaseException:
            self._connection.close()
            raise

    @contextmanager
    def transaction(self, write: bool = False) -> Iterator[sqlite3.Connection]:
        with self._lock, self._errors(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield self._connection

    def shrink(self) -> None:
        """Give the room of deleted rows back to the disk."""
        with self._lock, self._errors():
            self._connection.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _prepare(self, writable: bool) -> None:
        def pragma(name: str) -> int:
            return int(self._connection.execute(f"PRAGMA {name}").fetchone()[0])

        if writable and self._is_empty():
            self._connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            self._connection.execute("PRAGMA journal_mode = WAL")
            with self.transaction(write=True) as connection:
                if self._is_empty():  # Another process may have been first.
                    for statement in _TABLES:
                        connection.execute(statement)
                    connection.execute("INSERT INTO store VALUES (?)", [secrets.token_hex(8)])
                    connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                    connection.execute(f"PRAGMA user_version = {VERSION}")
        if pragma("application_id") != _APPLICATION_ID:
            raise InputError(f"{self._path} is not an irwatch event store: choose another folder")
        if pragma("user_version") > VERSION:
            raise InputError(f"{self._path} was written by a newer irwatch: upgrade this one")
        # FULL, so that an id which was published is not given out again after a power cut.
        for setting in ("synchronous = FULL", "foreign_keys = ON", "journal_size_limit = 4000000"):
            self._connection.execute(f"PRAGMA {setting}")

    def _is_empty(self) -> bool:
        return self._connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise OSError(f"{self._path}: {error}") from None
        except sqlite3.DatabaseError as error:
            raise OSError(f"{self._path}: {error}; move it aside to start a new store") from None
