"""Stored events as CSV, JSON and plain files."""

import codecs
import csv
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO, cast, get_args

import msgspec

from ...errors import InputError
from ..messages import EventType, StoredEvent
from ..names import name_from
from ..sockets.requests import Count, EventFilter, NotFound
from .reader import StoreReader

Events = Iterable[StoredEvent]

EVENT_COLUMNS = (
    *("time", "camera", "id", "type", "rule", "direction", "category", "label", "confidence", "heat"),
    *("peak_celsius", "track", "run", "frame", "clip_offset", "detail"),
)
COUNT_COLUMNS = ("camera", "type", "rule", "direction", "category", "label", "count")


def event_type(name: str | None) -> EventType | None:
    if name is not None and name not in get_args(EventType):
        raise InputError(f"{name!r} is not a type of event: choose from {', '.join(get_args(EventType))}")
    return cast(EventType | None, name)


def totals(reader: StoreReader, filter: EventFilter) -> list[Count]:
    return reader.counts(filter, bucket_seconds=1e12)


def cells(record: StoredEvent | Count, columns: Iterable[str]) -> list[object]:
    values = msgspec.structs.asdict(record)
    if isinstance(record, StoredEvent):
        local = datetime.fromtimestamp(record.timestamp or 0, UTC).astimezone()
        values["time"] = local.isoformat(" ", "seconds")
        if found := record.object:
            values |= msgspec.structs.asdict(found)
            values["peak_celsius"] = found.temperature.peak if found.temperature else None
    return [values.get(column) for column in columns]


def kept(event: StoredEvent) -> str:
    return ", ".join(["snapshot"] * event.snapshot + ["clip"] * (event.clip == "ready"))


def write_csv(
    records: Iterable[StoredEvent | Count], columns: tuple[str, ...], file: BinaryIO, encoding: str
) -> None:
    writer = csv.writer(codecs.getwriter(encoding)(file))
    writer.writerow(columns)
    writer.writerows(map(_as_text, cells(record, columns)) for record in records)


def write_json(records: Iterable[StoredEvent | Count], file: BinaryIO) -> None:
    file.write(b"[")
    for number, record in enumerate(records):
        file.write((b",\n" if number else b"\n") + msgspec.json.encode(record))
    file.write(b"\n]\n")


def copy_media(reader: StoreReader, events: Events, folder: Path) -> None:
    """Write CAMERA-ID.jpg and CAMERA-ID.mp4; a clip that several events share is CAMERA-FIRSTtoLAST.mp4."""
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty, and an export overwrites nothing: name a new folder")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    sharing: defaultdict[tuple[str, Path], list[int]] = defaultdict(list)
    for event in events:
        camera = name_from(event.camera)
        with suppress(NotFound):
            (folder / f"{camera}-{event.id}.jpg").write_bytes(reader.snapshot(event.camera, event.id))
        with suppress(NotFound):
            sharing[camera, reader.clip(event.camera, event.id)].append(event.id)
    for (camera, clip), ids in sharing.items():
        span = f"{min(ids)}to{max(ids)}" if len(ids) > 1 else ids[0]
        # A running service's retention may have deleted it meanwhile.
        with suppress(FileNotFoundError):
            shutil.copyfile(clip, folder / f"{camera}-{span}.mp4")


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; after an apostrophe it doesn't."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
