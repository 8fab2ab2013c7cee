"""One camera's connection to the broker.

Each camera has its own, because a connection has only one last will. So services on several machines can
share a broker and a prefix, and the death of one marks only its own cameras as unavailable.
"""

import logging
import sys
import threading
import time
from collections import deque
from typing import Any

import msgspec
import paho.mqtt.client as mqtt
from paho.mqtt.reasoncodes import ReasonCode

from ...stream.messages import Event, Status
from ...stream.sockets.client import Client
from ...stream.sockets.requests import CameraInfo, NotFound
from .broker import Broker
from .home_assistant import Discovery

log = logging.getLogger(__name__)

# Changes of state go at once. The frame rate and such would only fill Home Assistant's history.
_STATUS_SECONDS = 30.0
_ARMED = {b"on": True, b"true": True, b"1": True, b"off": False, b"false": False, b"0": False}


class CameraLink:
    def __init__(self, broker: Broker, service: Client, camera: CameraInfo) -> None:
        self._broker, self._service, self._status = broker, service, camera.status
        self._base = f"{broker.prefix}/{camera.status.camera}"
        self._lines = list(camera.rules.lines)
        self._discovery = Discovery(self._base, camera) if broker.home_assistant else None
        self._connected = threading.Event()
        self._acknowledged: deque[int] = deque(maxlen=1000)
        self._progress = threading.Condition()
        self._snapshot_in_flight: bytes | None = None
        self._states: dict[str, str] = {}
        self._status_due = 0.0
        self._status_lock = threading.Lock()

        self._mqtt = broker.new_client(camera.status.camera)
        self._mqtt.will_set(f"{self._base}/availability", "offline", qos=1, retain=True)
        self._mqtt.on_connect, self._mqtt.on_disconnect = self._on_connect, self._on_disconnect
        self._mqtt.on_message, self._mqtt.on_publish = self._on_message, self._on_publish
        # paho passes no cause, but calls this while it handles the exception.
        self._mqtt.on_connect_fail = lambda *_: broker.report(str(sys.exception() or "no connection"))
        self._mqtt.loop_start()

    def wait_for_broker(self, stopping: threading.Event) -> bool:
        while not stopping.is_set():
            if self._connected.wait(0.1):
                return True
        return False

    def send_event(self, event: Event, snapshot: bytes | None, stopping: threading.Event) -> bool:
        """Returns when the broker has acknowledged it, or with False on `stopping`."""
        # The picture goes first, to be there when the phone rings. Without one, the last must not stay.
        self._snapshot_in_flight = snapshot
        self._retain("snapshot", snapshot or b"")
        payload = msgspec.json.encode(
            msgspec.to_builtins(event) | {"event_type": event.type, "text": event.describe()}
        )
        self._acknowledged.clear()
        # paho itself repeats this one after a reconnection.
        number = self._mqtt.publish(f"{self._base}/event", payload, qos=1).mid
        with self._progress:
            while not self._progress.wait_for(lambda: number in self._acknowledged, 0.1):
                if stopping.is_set():
                    return False
        self._snapshot_in_flight = None
        self._retain("last_event", payload)
        return True

    def send_status(self, status: Status) -> None:
        """Publish the states that have changed."""
        with self._status_lock:
            self._status = status
            if self._connected.is_set():
                self._send_changes(status)

    def _send_changes(self, status: Status) -> None:
        states = {
            "state": status.state,
            "armed": _switch(status.armed),
            "tampered": _switch(status.tampered),
            "store_failing": _switch(bool(status.store_error)),
        }
        for line in self._lines:
            for direction in ("forward", "backward"):
                crossed = status.counts.get(line, {}).get(direction, {})
                states[f"lines/{line}/{direction}"] = str(sum(crossed.values()))
        changed = {topic: value for topic, value in states.items() if self._states.get(topic) != value}
        self._states = states
        for topic, value in changed.items():
            self._retain(topic, value)
        if changed or time.monotonic() >= self._status_due:
            self._status_due = time.monotonic() + _STATUS_SECONDS
            self._retain("status", msgspec.json.encode(status))

    def say_goodbye(self) -> None:
        """A broker discards the will of a client that leaves in order."""
        self._retain("availability", "offline")
        self._mqtt.disconnect()

    def close(self) -> None:
        self._mqtt.loop_stop()

    def _retain(self, topic: str, payload: str | bytes) -> None:
        self._mqtt.publish(f"{self._base}/{topic}", payload, retain=True)

    def _on_connect(
        self, client: mqtt.Client, _: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        if reason.is_failure:
            self._broker.report(f"refused ({reason}): check `username` and `password` under [mqtt]")
            return
        self._broker.report(None)
        client.subscribe([(f"{self._base}/armed/set", 1), (f"{self._broker.prefix}/armed/set", 1)])
        # A broker that has restarted may have forgotten everything.
        if self._discovery:
            for topic, config in self._discovery.configs.items():
                client.publish(topic, config, retain=True)
            client.subscribe(self._discovery.topic_filter)
        self._retain("availability", "online")
        # Repeated only once: if its size made the broker hang up, more tries would hold up every alarm.
        snapshot, self._snapshot_in_flight = self._snapshot_in_flight, None
        if snapshot:
            self._retain("snapshot", snapshot)
        with self._status_lock:
            self._states = {}
            self._send_changes(self._status)
            self._connected.set()

    def _on_disconnect(
        self, client: mqtt.Client, _: Any, flags: Any, reason: ReasonCode, properties: Any
    ) -> None:
        if reason.is_failure and self._connected.is_set():
            self._broker.report("the connection was lost")
        elif reason.is_failure and not self._broker.has_problem:
            self._broker.report("it closes the connection: check `port` and `tls` under [mqtt]")
        self._connected.clear()

    def _on_publish(
        self, client: mqtt.Client, _: Any, number: int, reason: ReasonCode, properties: Any
    ) -> None:
        with self._progress:
            self._acknowledged.append(number)
            self._progress.notify()

    def _on_message(self, client: mqtt.Client, _: Any, message: mqtt.MQTTMessage) -> None:
        if message.topic.endswith("/armed/set"):
            # A retained command is an old one. It must not disarm the camera again at each reconnection.
            if message.payload and not message.retain:
                self._arm(bytes(message.payload))
        elif self._discovery and message.payload and message.topic not in self._discovery.configs:
            client.publish(message.topic, b"", retain=True)  # The counter of a line that is gone.

    def _arm(self, payload: bytes) -> None:
        camera, armed = self._status.camera, _ARMED.get(payload.strip().lower())
        if armed is None:
            log.warning("MQTT: %r neither arms nor disarms %s: send ON or OFF.", payload[:40], camera)
            return
        try:
            self._service.arm(camera, armed)
        except (NotFound, OSError) as error:
            log.warning("MQTT: %s could not be %s: %s", camera, "armed" if armed else "disarmed", error)


def _switch(on: bool) -> str:
    return "ON" if on else "OFF"
