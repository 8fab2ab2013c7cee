"""Corrected labels, kept as a training folder: FOLDER/LABEL/TRACK/FRAME.png, with the box in FRAME.json."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ...stream.messages import Event
from ...stream.names import check_name, name_from


class Corrections:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._lock = threading.Lock()

    def labels_of(self, events: Sequence[Event]) -> list[str | None]:
        """The label that each event was corrected to, if any."""
        labels = self._labels()
        return [
            next((label for label in labels if event.object and self._picture(label, event).exists()), None)
            for event in events
        ]

    def save(
        self, event: Event, label: str, category: str | None, crop: bytes, box: tuple[int, int, int, int]
    ) -> None:
        """Keep an event's crop under `label`, in place of an earlier correction."""
        check_name(label, "label")
        if category is not None:
            check_name(category, "category")
        with self._lock:
            # "Van" and "van" would be one class on Windows and macOS, and two on Linux.
            label = next((known for known in self._labels() if known.lower() == label.lower()), label)
            picture = self._picture(label, event)
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            picture.parent.mkdir(parents=True, exist_ok=True)
            facts = {"box": box} | ({"category": category} if category else {})
            picture.with_suffix(".json").write_bytes(msgspec.json.encode(facts))
            partial = picture.with_suffix(".partial")
            partial.write_bytes(crop)
            partial.replace(picture)
            self._remove(event, keep=label)

    def withdraw(self, event: Event) -> None:
        with self._lock:
            self._remove(event, keep=None)

    def _remove(self, event: Event, keep: str | None) -> None:
        for label in self._labels():
            if label != keep and (picture := self._picture(label, event)).exists():
                picture.unlink()
                picture.with_suffix(".json").unlink(missing_ok=True)
                with suppress(OSError):  # Folders that hold other crops stay.
                    picture.parent.rmdir()
                    picture.parent.parent.rmdir()

    def _labels(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*/"))

    def _picture(self, label: str, event: Event) -> Path:
        assert event.object
        track = f"{name_from(event.camera)}-{name_from(event.run)}-{event.object.track}"
        return self.folder / label / track / f"{event.frame:06d}.png"
