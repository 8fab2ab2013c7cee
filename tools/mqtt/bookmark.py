"""The last of a camera's events that the broker acknowledged, kept across restarts."""

import hashlib
import logging
import os
from pathlib import Path

import msgspec

from ...errors import InputError
from ...stream.messages import Event, Status

log = logging.getLogger(__name__)

VERSION = 1


class _Saved(msgspec.Struct):
    version: int
    camera: str = ""
    store: str = ""
    acknowledged: int = 0


class Bookmark:
    """Without an earlier bookmark for this store, it starts at the first event of this run."""

    def __init__(self, folder: Path | None, status: Status) -> None:
        self._camera, self.store = status.camera, status.store
        # A file for each camera, since several services can share a store.
        name = f"mqtt-{hashlib.sha256(status.camera.encode()).hexdigest()[:16]}.json"
        self._path = folder / name if folder else None
        saved = self._load()
        self.acknowledged = (
            saved.acknowledged if saved and saved.store == self.store else status.first_event - 1
        )
        self._failing = False
        self._save()

    def owed(self, status: Status) -> int:
        return max(0, status.last_event - self.acknowledged) if status.store == self.store else 0

    def move_to(self, event: Event) -> None:
        if event.store == self.store:
            self.acknowledged = event.id
            self._save()

    def _load(self) -> _Saved | None:
        if self._path is None or not os.path.exists(self._path):
            return None
        try:
            saved = msgspec.json.decode(self._path.read_bytes(), type=_Saved)
        except (msgspec.DecodeError, OSError):
            log.warning("MQTT: %s cannot be read, so events from before this start are not sent.", self._path)
            return None
        if saved.version > VERSION:
            raise InputError(
                f"{self._path} was made by a newer irwatch: upgrade this one, or delete the file"
            )
        return saved

    def _save(self) -> None:
        if self._path is None:
            return
        partial = self._path.with_suffix(".partial")
        try:
            with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(msgspec.json.encode(_Saved(VERSION, self._camera, self.store, self.acknowledged)))
            partial.replace(self._path)
        except OSError as error:  # A full disk must not stop the alarms.
            if not self._failing:
                log.warning("MQTT: cannot note which events were sent: %s", error)
            self._failing = True
        else:
            self._failing = False
