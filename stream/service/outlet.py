"""Where messages go: the sockets, the JSON lines and the caller's listener."""

import math
import threading
import time
from collections.abc import Callable

import msgspec

from ..messages import Detections, Event, Overlay, Status, topic
from ..sockets.publisher import Publisher
from .json_lines import JsonLines

Listener = Callable[[Detections | Event | Status], None]

# A closing status is worth a short wait. So is an overlay of a recording, but a viewer that has stopped
# reading must not hold up the detections for ever.
_BRIEF_SECONDS = 2.0

_encode = msgspec.json.Encoder().encode


class Outlet:
    """Shared by all threads. With `lossless`, sending waits for slow subscribers."""

    def __init__(self, stop: threading.Event, listener: Listener | None, lossless: bool) -> None:
        self.messages: Publisher | None = None
        self.pictures: Publisher | None = None
        self.lines: JsonLines | None = None
        self.lossless = lossless
        self.pictured: set[str] = set()
        """The cameras of which a picture has been sent."""
        self._stop = stop
        self._listener = listener
        self._patience = math.inf if lossless else 0.0

    def send_detections(self, detections: Detections, wait: bool) -> None:
        """With `wait`, a slow file slows the caller instead of missing the frame."""
        while wait and self.lines and self.lines.behind and not self._stop.is_set():
            time.sleep(0.01)
        self._send(detections, topic("detections", detections.camera), self._patience, essential=wait)

    def send_event(self, event: Event) -> None:
        self._send(event, topic("event", event.camera), self._patience, essential=True)

    def send_status(self, status: Status) -> None:
        last = status.state == "ended"
        patience = max(self._patience, _BRIEF_SECONDS if last else 0.0)
        self._send(status, topic("status", status.camera), patience, essential=last)

    def greet(self, status: Status) -> None:
        """Tell a new subscriber how things stand. It is no news to the file or the listener."""
        if self.messages:
            self.messages.send(topic("status", status.camera), _encode(status), patience=self._patience)

    def wants_pictures(self, camera: str) -> bool:
        return self.pictures is not None and self.pictures.wants(topic("overlay", camera))

    def send_picture(self, detections: Detections, jpeg: bytes) -> None:
        if self.pictures:
            about = _encode(Overlay(**msgspec.structs.asdict(detections)))
            self.pictured.add(detections.camera)
            patience = min(self._patience, _BRIEF_SECONDS)
            self.pictures.send(topic("overlay", detections.camera), about, jpeg, patience=patience)

    def _send(
        self, message: Detections | Event | Status, name: bytes, patience: float, essential: bool
    ) -> None:
        publisher = self.messages if self.messages and self.messages.wants(name) else None
        if publisher or self.lines:
            encoded = _encode(message)
            if publisher:
                publisher.send(name, encoded, patience=patience)
            if self.lines:
                self.lines.write(encoded, essential)
        if self._listener:
            self._listener(message)
