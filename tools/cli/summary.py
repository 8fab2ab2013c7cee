"""What a run found, in a few lines."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...stream.messages import Detections, Event, Status
from ...stream.service import Camera

log = logging.getLogger(__name__)


class Summary:
    """Also tells of a live camera's events as they happen."""

    def __init__(self, cameras: Sequence[Camera]) -> None:
        self._cameras = cameras
        # Only for recordings: a live camera's tracks would pile up without end.
        self._tracks: dict[str, dict[int, str]] = {one.name: {} for one in cameras if not one.source.live}
        self._events: dict[str, Counter[str]] = {camera.name: Counter() for camera in cameras}
        self._began: dict[str, float] = {}
        self._ended: dict[str, float] = {}

    def note(self, message: Detections | Event | Status) -> None:
        tracks = self._tracks.get(message.camera)
        if isinstance(message, Detections):
            self._ended[message.camera] = now = time.monotonic()
            self._began.setdefault(message.camera, now)
            if tracks is not None:
                for found in message.objects:
                    tracks[found.track] = found.name
        elif isinstance(message, Event):
            self._events[message.camera][message.type] += 1

    def lines(
        self, statuses: Sequence[Status], jsonl: Path | str | None, store: Path | None
    ) -> Iterator[str]:
        for status in statuses:
            name, frames = status.camera, status.frames
            seconds = self._ended.get(name, 0) - self._began.get(name, 0)
            rate = f" in {seconds:.1f} s ({(frames - 1) / seconds:.0f} a second)" if seconds else ""
            dropped = f", {status.dropped} dropped" if status.dropped else ""
            yield f"{name}: {frames} frame{'' if frames == 1 else 's'}{rate}{dropped}"
            if name in self._tracks:
                yield f"  tracks: {_tally(Counter(self._tracks[name].values()))}"
            yield f"  events: {_tally(self._events[name])}"
            for line, directions in status.counts.items():
                for direction, counts in directions.items():
                    yield f"  {line} {direction}: {_tally(counts)}"
        files = [
            jsonl if str(jsonl) != "-" else None,
            *(path for one in self._cameras for path in (one.overlay, one.record)),
        ]
        if any(files):
            yield f"Wrote {', '.join(str(file) for file in files if file)}"
        if store:
            yield f"Events are stored in {store}"


def _tally(counts: Mapping[str, int]) -> str:
    parts = ", ".join(f"{count} {name}" for name, count in Counter(counts).most_common())
    return f"{sum(counts.values())} ({parts})" if len(counts) > 1 else parts or "none"
