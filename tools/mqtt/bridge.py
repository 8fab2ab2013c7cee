"""Passes a service's events and status to an MQTT broker.

Events go one at a time, each when the broker has acknowledged the last. So nothing piles up here while the
broker is down: the event store is the queue, and the `Subscriber` fetches from it what was missed.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ...stream.config import MqttConfig
from ...stream.messages import Event, Status
from ...stream.sockets.client import Client
from ...stream.sockets.requests import NotFound
from ...stream.subscriber import Subscriber
from .bookmark import Bookmark
from .broker import Broker
from .link import CameraLink

log = logging.getLogger(__name__)

# How long stopping waits for a broker that makes no progress.
_PATIENCE_SECONDS = 3.0


@contextmanager
def bridge_mqtt(
    endpoint: str, config: MqttConfig, folder: Path | None, key: Path | None = None
) -> Iterator[None]:
    """Bridge the service at `endpoint`, on other threads. In `folder` is kept how far the broker has got."""
    bridge = _Bridge(endpoint, Broker(config), folder, key)
    try:
        yield
    finally:
        bridge.close()


class _Bridge:
    def __init__(self, endpoint: str, broker: Broker, folder: Path | None, key: Path | None) -> None:
        self._service = Client(endpoint, key)
        cameras = {info.status.camera: info for info in self._service.cameras()}
        self._bookmarks = {name: Bookmark(folder, info.status) for name, info in cameras.items()}
        after = {(mark.store, name): mark.acknowledged for name, mark in self._bookmarks.items()}
        self._subscriber = Subscriber(endpoint, kinds=("event", "status"), after=after, key=key)
        self._links = {name: CameraLink(broker, self._service, info) for name, info in cameras.items()}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._forward, name="mqtt", daemon=True)
        self._thread.start()

    def close(self) -> None:
        with suppress(OSError):  # The service may have gone first.
            self._send_the_rest()
        self._stopping.set()
        self._subscriber.close()
        self._thread.join()
        for link in self._links.values():
            link.say_goodbye()
        for link in self._links.values():
            link.close()

    def _forward(self) -> None:
        for message in self._subscriber:
            link = self._links[message.camera]
            if isinstance(message, Event) and link.wait_for_broker(self._stopping):
                if link.send_event(message, self._snapshot(message), self._stopping):
                    self._bookmarks[message.camera].move_to(message)
            # One that waited behind an event for the broker's return would bring back a state long past.
            elif isinstance(message, Status) and time.time() - message.timestamp < 5:
                link.send_status(message)

    def _snapshot(self, event: Event) -> bytes | None:
        with suppress(NotFound, OSError):
            # An event that the disk refused shares its id with an older one on the disk.
            if self._service.event(event.camera, event.id).store == event.store:
                return self._service.snapshot(event.camera, event.id)
        return None

    def _send_the_rest(self) -> None:
        statuses = [info.status for info in self._service.cameras()]
        before, deadline = None, 0.0
        while owed := sum(self._bookmarks[status.camera].owed(status) for status in statuses):
            if owed != before:
                before, deadline = owed, time.monotonic() + _PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                log.warning("MQTT: %d events are unsent, until a start with the same store folder.", owed)
                break
            time.sleep(0.02)
        for status in statuses:
            self._links[status.camera].send_status(status)
