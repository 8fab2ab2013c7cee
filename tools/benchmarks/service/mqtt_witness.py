"""An MQTT broker on loopback that can be killed, and a client that notes the events which come through it."""

import getpass
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from ....stream.sockets.endpoints import Endpoint, free_endpoint


class MqttWitness:
    def __init__(self, folder: Path) -> None:
        self.port = Endpoint.parse(free_endpoint()).port
        self.ids: defaultdict[str, set[int]] = defaultdict(set)
        # The broker saves our session, so that it holds events for us when the service is back first.
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nlistener {self.port} 127.0.0.1\nallow_anonymous true\n"
            f"persistence true\npersistence_location {folder}/\nautosave_interval 1\n",
            "utf-8",
        )

    @contextmanager
    def broker(self) -> Iterator[None]:
        with subprocess.Popen(["mosquitto", "-c", self._config], stderr=subprocess.DEVNULL) as broker:
            try:
                yield
            finally:
                broker.kill()

    @contextmanager
    def listening(self) -> Iterator[None]:
        client = mqtt.Client(CallbackAPIVersion.VERSION2, "witness", clean_session=False)
        client.on_connect = lambda client, *_: client.subscribe("irwatch/+/event", qos=1)
        client.on_message = lambda client, _, message: self._note(json.loads(message.payload))
        client.reconnect_delay_set(1, 1)
        client.connect_async("127.0.0.1", self.port)
        client.loop_start()
        try:
            yield
        finally:
            client.loop_stop()

    def _note(self, event: dict) -> None:
        self.ids[event["camera"]].add(event["id"])
