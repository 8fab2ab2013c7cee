"""Adding to an event store, and keeping it within its age and size."""

import os
import sqlite3
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..frame import LATEST_TIMESTAMP
from ..messages import Event
from .database import SORT
from .reader import StoreReader

# Few enough that an alarm never waits long behind the deleting.
_PRUNED_AT_ONCE = 200
# About what an event's row and index entries take.
_ROW_BYTES = 570


class Evidence(NamedTuple):
    snapshot: bytes
    """A JPEG of the scene."""
    crop: bytes | None = None
    """A PNG of the source's own pixels around the object."""
    crop_box: tuple[int, int, int, int] | None = None


class EventStore(StoreReader):
    """The store in `folder`, made if missing; for None, one that lasts only as long as the process."""

    _writable = True

    def __init__(self, folder: Path | None) -> None:
        super().__init__(folder)
        # Ages follow a steady clock: a jump of the system's must not expire everything at once.
        newest = self._rows("SELECT stored_at FROM events ORDER BY number DESC LIMIT 1", [])
        self._epoch = max(time.time(), newest[0][0] if newest else 0) - time.monotonic()

    def add(self, entries: Sequence[tuple[Event, Evidence | None]], clip_due: bool = False) -> list[Event]:
        """Commit events, all or none, and return them with their ids."""
        added = []
        with self._database.transaction(write=True) as connection:
            for event, evidence in entries:
                connection.execute(
                    "INSERT INTO cameras (name, last_event) VALUES (?, 1) "
                    "ON CONFLICT (name) DO UPDATE SET last_event = last_event + 1",
                    [event.camera],
                )
                (id,) = connection.execute(
                    "SELECT last_event FROM cameras WHERE name = ?", [event.camera]
                ).fetchone()
                timestamp = event.timestamp
                if timestamp is None or not 0 <= timestamp < LATEST_TIMESTAMP:
                    timestamp = time.time()
                event = msgspec.structs.replace(
                    event, id=id, store=self.id, stored=bool(self.folder), timestamp=timestamp
                )
                number = connection.execute(
                    "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                    [
                        event.camera,
                        id,
                        timestamp,
                        self._now(),
                        _sort(connection, event),
                        _json(event),
                        clip_due,
                    ],
                ).lastrowid
                if evidence:
                    box = _json(evidence.crop_box) if evidence.crop_box else None
                    connection.execute(
                        "INSERT INTO pictures VALUES (?, ?, ?, ?)",
                        [number, box, evidence.crop, evidence.snapshot],
                    )
                added.append(event)
        return added

    def add_clip(self, camera: str, offsets: Mapping[int, float], video: bytes) -> None:
        """Keep an MP4 for the events with these ids, each so many seconds into it."""
        # The row comes before the file, so a crash leaves no file that retention doesn't know of.
        with self._database.transaction(write=True) as connection:
            number = connection.execute("INSERT INTO clips VALUES (NULL, ?)", [len(video)]).lastrowid
        assert number
        path = self._clip_path(number)
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(video)
            with self._database.transaction(write=True) as connection:
                connection.executemany(
                    "UPDATE events SET clip = ?, clip_offset = ? WHERE camera = ? AND id = ?",
                    [(number, round(offset, 2), camera, id) for id, offset in offsets.items()],
                )
        except OSError:
            self._remove_clip(number)
            raise

    def arm(self, camera: str, armed: bool) -> None:
        with self._database.transaction(write=True) as connection:
            connection.execute(
                "INSERT INTO cameras (name, armed) VALUES (?, ?) "
                "ON CONFLICT (name) DO UPDATE SET armed = excluded.armed",
                [camera, armed],
            )

    def prune(self, keep_seconds: float, max_bytes: float) -> bool:
        """Delete some of the oldest events, with their pictures and clips. True if more may be due."""
        excess = self.size() - max_bytes
        oldest = self._rows(
            "SELECT number, stored_at, clip, coalesce(length(snapshot), 0) + coalesce(length(crop), 0), "
            "(SELECT bytes FROM clips WHERE clips.number = clip) "
            "FROM events LEFT JOIN pictures USING (number) ORDER BY number LIMIT ?",
            [_PRUNED_AT_ONCE],
        )
        last, clips = 0, set()
        for number, stored_at, clip, picture_bytes, clip_bytes in oldest:
            if excess <= 0 and stored_at > self._now() - keep_seconds:
                break
            excess -= _ROW_BYTES + picture_bytes + (0 if clip in clips else clip_bytes or 0)
            last = number
            clips.add(clip)
        if not last:
            return False
        with self._database.transaction(write=True) as connection:
            connection.execute("DELETE FROM events WHERE number <= ?", [last])
        # Only up to the newest clip of the deleted events: a later one may be on its way to its events.
        unused = (
            "SELECT number FROM clips WHERE number <= ? "
            "AND NOT EXISTS (SELECT 1 FROM events WHERE clip = clips.number)"
        )
        for (number,) in self._rows(unused, [max(clips - {None}, default=0)]):
            self._remove_clip(number)
        self._database.shrink()
        return True

    def size(self) -> int:
        """Bytes of the database and the clips."""
        query = (
            "SELECT page_count * page_size + (SELECT total(bytes) FROM clips) "
            "FROM pragma_page_count, pragma_page_size"
        )
        return int(self._rows(query, [])[0][0])

    def _remove_clip(self, number: int) -> None:
        self._clip_path(number).unlink(missing_ok=True)
        with self._database.transaction(write=True) as connection:
            connection.execute("DELETE FROM clips WHERE number = ?", [number])

    def _now(self) -> float:
        return self._epoch + time.monotonic()


def _sort(connection: sqlite3.Connection, event: Event) -> int | None:
    """The number of the event's sort, which is added if it is the first."""
    names = (event.object.category, event.object.label) if event.object else (None, None)
    values = [event.camera, event.type, event.rule, event.direction, *names]
    tests = " AND ".join(f"{column} IS ?" for column in SORT)
    if known := connection.execute(f"SELECT sort FROM sorts WHERE {tests}", values).fetchone():
        return int(known[0])
    return connection.execute("INSERT INTO sorts VALUES (NULL, ?, ?, ?, ?, ?, ?)", values).lastrowid


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
