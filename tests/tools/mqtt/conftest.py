import getpass
import json
import socket
import subprocess

import paho.mqtt.client as mqtt
import pytest

from irwatch.stream.config import MqttConfig


class Mosquitto:
    """A broker on loopback that keeps its sessions across an orderly restart."""

    def __init__(self, program, folder, stack, eventually):
        self._eventually = eventually
        self._program, self._folder, self._stack, self.process = program, folder, stack, None
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        folder.mkdir()
        stack.callback(self.stop)

    def start(self, *settings):
        lines = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {self._folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", *(settings or ["allow_anonymous true"])]
        (self._folder / "conf").write_text("\n".join(lines) + "\n")
        self.process = subprocess.Popen(
            [self._program, "-c", self._folder / "conf"], stderr=subprocess.DEVNULL
        )

        def listening():
            assert self.process.poll() is None
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", self.port)) == 0

        self._eventually(listening)

    def stop(self, crash=False):
        if self.process:
            self.process.kill() if crash else self.process.terminate()
            self.process.wait()

    def config(self, **settings):
        return MqttConfig(host="127.0.0.1", port=self.port, **settings)

    def listen(self, name="phone", prepare=lambda client: None):
        listener = Listener(name, self.port, prepare, self._eventually)
        self._stack.callback(listener.close)
        return listener


class Listener:
    """Hears every topic, in a session that the broker keeps while it is away."""

    def __init__(self, name, port, prepare, eventually):
        self._eventually = eventually
        self.messages, subscribed = [], []
        self.client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, name, clean_session=False)
        self.client.on_connect = lambda client, *_: client.subscribe("#", qos=1)
        self.client.on_subscribe = lambda *_: subscribed.append(True)
        self.client.on_message = lambda client, _, message: self.messages.append(
            (message.topic, message.payload)
        )
        self.client.reconnect_delay_set(1, 1)
        prepare(self.client)
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        self._eventually(lambda: subscribed)

    @property
    def latest(self):
        return dict(self.messages)

    def wait_for(self, topic, payload=None):
        return self._eventually(lambda: (seen := self.latest.get(topic)) and payload in (None, seen) and seen)

    def events(self, camera="gate"):
        return [json.loads(payload) for topic, payload in self.messages if topic == f"irwatch/{camera}/event"]

    def send(self, topic, payload, retain=False):
        self.client.publish(topic, payload, qos=1, retain=retain).wait_for_publish(60)

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


@pytest.fixture
def broker(program, tmp_path, stack, eventually):
    """Not yet started."""
    return Mosquitto(program("mosquitto"), tmp_path / "broker", stack, eventually)
