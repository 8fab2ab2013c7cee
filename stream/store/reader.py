"""Looking things up in an event store."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import msgspec

from ...errors import InputError
from ..messages import Event, StoredEvent
from ..sockets.requests import MAX_PAGE, Count, EventFilter, Missed, NotFound
from .database import SORT, Database

MAX_COUNTS = 100_000
# A clip is written within half a minute of its event, unless the process died first.
_CLIP_DUE_SECONDS = 60

_LISTING = """SELECT message, number, stored_at, clip_due, clip, clip_offset,
    (SELECT crop_box IS NOT NULL FROM pictures WHERE pictures.number = events.number) FROM events"""

_ALL = EventFilter()


class StoreReader:
    """Reads the store in `folder`, also while a service writes to it."""

    _writable = False

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._database = Database(folder, self._writable)
        self.id = self._database.id

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def page(
        self, filter: EventFilter = _ALL, limit: int = 50, before: tuple[float, int] | None = None
    ) -> list[StoredEvent]:
        """Newest first. For the next page, `before` is the last event's timestamp and number."""
        return self._page(filter, limit, before, newest_first=True)

    def everything(self, filter: EventFilter = _ALL) -> Iterator[StoredEvent]:
        """Oldest first, a page in memory at a time."""
        last = None
        while page := self._page(filter, MAX_PAGE, last, newest_first=False):
            yield from page
            last = page[-1].timestamp or 0.0, page[-1].number

    def counts(self, filter: EventFilter, bucket_seconds: float) -> list[Count]:
        """How many events of each sort fall in each span of time. Spans start at `since`, or at 1970."""
        selection, values = self._selection(filter)
        start = filter.since or 0.0
        tally = (
            "SELECT CAST((timestamp - ?) / ? AS INTEGER) AS bucket, sort, count(*) AS count "
            f"FROM events {selection} GROUP BY 1, 2 LIMIT {MAX_COUNTS + 1}"
        )
        columns = f"bucket, {', '.join(SORT)}"
        rows = self._rows(
            f"SELECT {columns}, count FROM ({tally}) JOIN sorts USING (sort) ORDER BY {columns}",
            [start, bucket_seconds, *values],
        )
        if len(rows) > MAX_COUNTS:
            raise InputError(f"that makes over {MAX_COUNTS} counts: ask for a shorter time or wider buckets")
        return [Count(start + bucket * bucket_seconds, *rest) for bucket, *rest in rows]

    def values_of(self, column: str) -> list[str]:
        """Every value that events have had in one of the columns of their sort."""
        query = f"SELECT DISTINCT {column} FROM sorts WHERE {column} IS NOT NULL ORDER BY 1"
        return [value for (value,) in self._rows(query, [])]

    def missed(self, camera: str, after: int, limit: int = MAX_PAGE) -> Missed:
        with self._database.transaction() as connection:
            last = connection.execute("SELECT last_event FROM cameras WHERE name = ?", [camera]).fetchone()
            rows = connection.execute(
                "SELECT message FROM events WHERE camera = ? AND id > ? ORDER BY id LIMIT ?",
                [camera, after, limit],
            ).fetchall()
        events = [msgspec.json.decode(message, type=Event) for (message,) in rows]
        last_event = last[0] if last else 0
        first_kept = events[0].id if events else last_event + 1
        return Missed(self.id, last_event, expired=max(0, first_kept - after - 1), events=events)

    def camera_state(self, camera: str) -> tuple[int, bool]:
        """Its last event id, and whether it is armed."""
        rows = self._rows("SELECT last_event, armed FROM cameras WHERE name = ?", [camera])
        return (rows[0][0], bool(rows[0][1])) if rows else (0, True)

    def event(self, camera: str, id: int) -> StoredEvent:
        return _stored_event(*self._one(f"{_LISTING} WHERE camera = ? AND id = ?", camera, id, "record"))

    def snapshot(self, camera: str, id: int) -> bytes:
        query = "SELECT snapshot FROM pictures JOIN events USING (number) WHERE camera = ? AND id = ?"
        return bytes(self._one(query, camera, id, "snapshot")[0])

    def crop(self, camera: str, id: int) -> tuple[bytes, tuple[int, int, int, int]]:
        query = "SELECT crop, crop_box FROM pictures JOIN events USING (number) WHERE camera = ? AND id = ?"
        crop, box = self._one(query, camera, id, "crop")
        return crop, msgspec.json.decode(box, type=tuple[int, int, int, int])

    def clip(self, camera: str, id: int) -> Path:
        (number,) = self._one("SELECT clip FROM events WHERE camera = ? AND id = ?", camera, id, "clip")
        if not self._clip_path(number).is_file():
            raise NotFound(f"the clip of event {id} of {camera!r} was deleted")
        return self._clip_path(number)

    def _clip_path(self, number: int) -> Path:
        assert self.folder
        return self.folder / "clips" / f"{self.id}-{number}.mp4"

    def _page(
        self, filter: EventFilter, limit: int, last: tuple[float, int] | None, newest_first: bool
    ) -> list[StoredEvent]:
        beyond, order = ("<", "DESC") if newest_first else (">", "ASC")
        # With two bounds on one side, SQLite might search by the looser, and pages would get ever slower.
        if last and newest_first and filter.until is not None and last[0] < filter.until:
            filter = msgspec.structs.replace(filter, until=None)
        elif last and not newest_first:
            filter = msgspec.structs.replace(filter, since=None)
        selection, values = self._selection(filter)
        if last:
            selection, values = f"{selection} AND (timestamp, number) {beyond} (?, ?)", [*values, *last]
        ordering = f"ORDER BY timestamp {order}, number {order}"
        chosen = f"SELECT number FROM events {selection} {ordering} LIMIT ?"
        query = f"{_LISTING} WHERE number IN ({chosen}) {ordering}"
        return [_stored_event(*row) for row in self._rows(query, [*values, limit])]

    def _selection(self, filter: EventFilter) -> tuple[str, list[Any]]:
        """The index and conditions for a filter. The user's text goes only into the values."""
        given = _given(filter, {f"{name} = ?": name for name in SORT if name != "direction"})
        bounds = _given(filter, {"timestamp >= ?": "since", "timestamp < ?": "until"})
        index, test = "by_time", "true"
        if given:
            index, test = "by_sort", f"sort IN (SELECT sort FROM sorts WHERE {' AND '.join(given)})"
        return f"INDEXED BY {index} WHERE {' AND '.join([test, *bounds])}", [
            *given.values(),
            *bounds.values(),
        ]

    def _one(self, query: str, camera: str, id: int, what: str) -> Any:
        rows = self._rows(query, [camera, id])
        if not rows or rows[0][0] is None:
            raise NotFound(f"the store has no {what} of event {id} of {camera!r}")
        return rows[0]

    def _rows(self, query: str, values: list[Any]) -> list[Any]:
        with self._database.transaction() as connection:
            return connection.execute(query, values).fetchall()


def _given(filter: EventFilter, fields: dict[str, str]) -> dict[str, Any]:
    """Those conditions whose field the filter sets, with its value."""
    return {test: value for test, name in fields.items() if (value := getattr(filter, name)) is not None}


def _stored_event(
    message: str,
    number: int,
    stored_at: float,
    due: int,
    clip: int | None,
    offset: float | None,
    crop: int | None,
) -> StoredEvent:
    pending = due and time.time() - stored_at < _CLIP_DUE_SECONDS
    return StoredEvent(
        **msgspec.structs.asdict(msgspec.json.decode(message, type=Event)),
        number=number,
        snapshot=crop is not None,
        crop=bool(crop),
        clip="ready" if clip else "pending" if pending else "none",
        clip_offset=offset,
    )
