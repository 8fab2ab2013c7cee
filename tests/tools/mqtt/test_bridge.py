import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import jinja2
import pytest

from irwatch.errors import InputError
from irwatch.stream.config import MqttConfig
from irwatch.stream.sockets.client import Client
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.tools.benchmarks.staged_camera import staged_service
from irwatch.tools.mqtt import bridge, bridge_mqtt
from irwatch.tools.mqtt.broker import Broker


@pytest.fixture
def site(tmp_path, eventually):
    """A bridged service. Gives its client, and a function that makes events and returns the last id."""

    @contextmanager
    def run(config, names=("gate",)):
        endpoint = free_endpoint()
        service = Client(endpoint, timeout=60)

        def drive(cars=1):
            before = service.cameras()[0].status.last_event
            cameras[names[0]].drive(cars)
            eventually(lambda: service.cameras()[0].status.last_event == before + cars)
            return before + cars

        with (
            staged_service(endpoint, tmp_path / "store", list(names)) as cameras,
            bridge_mqtt(endpoint, config, tmp_path / "store"),
        ):
            yield service, drive

    return run


def ids(listener):
    """MQTT may repeat a message around a reconnection."""
    return list(dict.fromkeys(event["id"] for event in listener.events()))


def test_an_event_follows_its_snapshot_and_only_states_are_retained(broker, site):
    broker.start()
    phone = broker.listen()
    with site(broker.config()) as (service, drive):
        drive()
        phone.wait_for("irwatch/gate/last_event")
        topics = [topic for topic, _ in phone.messages]
        assert topics.index("irwatch/gate/snapshot") < topics.index("irwatch/gate/event")
        assert phone.latest["irwatch/gate/snapshot"] == service.snapshot("gate", 1)
        (event,) = phone.events()
        assert (event["id"], event["event_type"], event["rule"]) == (1, "line_crossed", "entrance")
        assert "crossed entrance forward" in event["text"]
        phone.wait_for("irwatch/gate/lines/entrance/forward", b"1")
        assert phone.latest["irwatch/gate/availability"] == b"online"
    phone.wait_for("irwatch/gate/availability", b"offline")
    late = broker.listen("late")
    late.send("marker", "x")
    late.wait_for("marker")
    assert "irwatch/gate/snapshot" in late.latest and late.events() == []


def test_no_event_is_lost_while_the_broker_is_down(broker, site, eventually, caplog):
    broker.start()
    phone = broker.listen()
    with site(broker.config()) as (_, drive):
        drive()
        phone.wait_for("irwatch/gate/last_event")
        broker.stop()
        last = drive(4)
        broker.start()
        eventually(lambda: last in ids(phone))
    assert ids(phone) == [1, 2, 3, 4, 5]
    assert "Events wait until it is reached" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot be paused there")
def test_nor_when_it_dies_with_an_event_on_the_way(broker, site, eventually):
    broker.start()
    broker.listen().close()
    broker.stop()  # Saves the phone's session.
    broker.start()
    with site(broker.config()) as (service, drive):
        broker.listen("other").wait_for("irwatch/gate/armed")
        broker.process.send_signal(signal.SIGSTOP)
        drive(2)
        broker.stop(crash=True)
        broker.start()
        phone = broker.listen()
        eventually(lambda: ids(phone) == [1, 2])
        phone.wait_for("irwatch/gate/snapshot", service.snapshot("gate", 2))


def test_nor_when_irwatch_restarts_meanwhile(broker, site, eventually, monkeypatch, caplog):
    broker.start()
    phone = broker.listen()
    with site(broker.config()) as (_, drive):
        drive()
        phone.wait_for("irwatch/gate/last_event")
        broker.stop()
        drive(2)
        monkeypatch.setattr(bridge, "_PATIENCE_SECONDS", 0.1)
    assert "2 events are unsent" in caplog.text
    with site(broker.config()) as (_, drive):
        drive()
        broker.start()
        eventually(lambda: 4 in ids(phone))
    assert ids(phone) == [1, 2, 3, 4]


def test_a_bookmark_of_this_release_is_read_and_a_newer_one_refused(broker, site, eventually, tmp_path):
    broker.start()
    phone = broker.listen()
    with site(broker.config(prefix="before")) as (service, drive):
        drive(3)
        store = service.cameras()[0].status.store
    bookmark = tmp_path / "store" / "mqtt-c974e17b8e7321ce.json"
    bookmark.write_text(f'{{"version":1,"camera":"gate","store":"{store}","acknowledged":2}}')
    with site(broker.config()):
        assert eventually(lambda: ids(phone)) == [3]
    bookmark.write_text('{"version":2}')
    with pytest.raises(InputError, match="newer irwatch"), site(broker.config()):
        pass


def test_a_snapshot_too_large_for_the_broker_holds_up_no_alarm(broker, site, eventually):
    broker.start("allow_anonymous true", "max_packet_size 2500")
    phone = broker.listen()
    with site(broker.config()) as (_, drive):
        drive(2)
        eventually(lambda: ids(phone) == [1, 2])
    assert "irwatch/gate/snapshot" not in phone.latest


def test_arming(broker, site, eventually, caplog):
    broker.start()
    phone = broker.listen()
    phone.send("irwatch/gate/armed/set", "OFF", retain=True)
    with site(broker.config(), ("gate", "Tor Süd")) as (service, _):

        def armed():
            return [camera.status.armed for camera in service.cameras()]

        for camera in ("gate", "Tor Süd"):
            phone.wait_for(f"irwatch/{camera}/armed", b"ON")
        phone.send("irwatch/gate/armed/set", b"\xff maybe")
        eventually(lambda: "send ON or OFF" in caplog.text)
        assert armed() == [True, True]
        phone.send("irwatch/Tor Süd/armed/set", "off\n")
        phone.wait_for("irwatch/Tor Süd/armed", b"OFF")
        assert armed() == [True, False]
        for command, state in [("OFF", False), ("ON", True)]:
            phone.send("irwatch/armed/set", command)
            eventually(lambda state=state: armed() == [state, state])


def test_home_assistant_finds_every_entity_again_after_a_crash_of_the_broker(broker, site, eventually):
    with site(broker.config(), ("Tor Süd",)) as (_, drive):
        broker.start()
        broker.listen().wait_for("irwatch/Tor Süd/availability")
        broker.stop(crash=True)
        broker.start()
        assistant = broker.listen("assistant")
        drive()
        assistant.wait_for("irwatch/Tor Süd/last_event")
        assistant.wait_for("irwatch/Tor Süd/lines/entrance/forward", b"1")
        latest = assistant.latest
        configs = {
            topic: json.loads(text) for topic, text in latest.items() if topic.startswith("homeassistant/")
        }

        gone = next(iter(configs)).rsplit("/", 2)[0] + "/removed_line/config"
        assistant.send(gone, "{}", retain=True)
        eventually(lambda: assistant.latest.get(gone) == b"")

    assert all(re.fullmatch(r"homeassistant/\w+/[\w-]+/[\w-]+/config", topic, re.ASCII) for topic in configs)
    assert len({config["unique_id"] for config in configs.values()}) == len(configs)
    states = {}
    for config in configs.values():
        assert config["device"]["name"] == "Tor Süd" and latest[config["availability_topic"]] == b"online"
        value = latest[config.get("state_topic") or config["image_topic"]].decode(errors="replace")
        template = jinja2.Template(config.get("value_template", "{{ value }}"))
        states[config["name"]] = template.render(
            value=value, value_json=value[0] == "{" and json.loads(value)
        )
        if "event_types" in config:
            assert json.loads(states.pop("Event"))["event_type"] in config["event_types"]
    assert "JFIF" in states.pop("Snapshot") and "crossed entrance" in states.pop("Last event")
    assert states == {
        "Armed": "ON",
        "Online": "ON",
        "Tampered": "OFF",
        "Event store": "OFF",
        "entrance forward": "1",
        "entrance backward": "0",
    }


def test_the_manual_s_config_runs_and_a_killed_service_leaves_its_will(
    broker, tmp_path, program, monkeypatch
):
    manual = (Path(__file__).parents[3] / "docs" / "integrations.md").read_text("utf-8")
    section = re.search(r"```toml\n(\[mqtt\].*?)```", manual, re.DOTALL)[1]
    section = section.replace('"homeassistant.local"', f'"127.0.0.1"\nport = {broker.port}')
    source = free_endpoint().replace("tcp", "imagezmq")
    (tmp_path / "site.toml").write_text(
        f'publish = "{free_endpoint()}"\nstore.folder = "store"\ncameras.gate.source = "{source}"\n{section}'
    )
    monkeypatch.setenv("MQTT_PASSWORD", "p@ss #1")
    subprocess.run(
        [program("mosquitto_passwd"), "-c", "-b", tmp_path / "users", "irwatch", "p@ss #1"], check=True
    )
    broker.start(f"password_file {tmp_path / 'users'}")
    phone = broker.listen(prepare=lambda client: client.username_pw_set("irwatch", "p@ss #1"))
    command = [sys.executable, "-m", "irwatch.tools.cli", "run", "--config", tmp_path / "site.toml"]
    with subprocess.Popen(command) as service:
        try:
            phone.wait_for("irwatch/gate/armed", b"ON")
            phone.send("irwatch/gate/armed/set", "OFF")
            phone.wait_for("irwatch/gate/armed", b"OFF")
        finally:
            service.kill()
    phone.wait_for("irwatch/gate/availability", b"offline")


def test_a_wrong_password_is_reported_once_and_not_shown(broker, site, eventually, caplog):
    broker.start("allow_anonymous false")
    with site(broker.config(username="irwatch", password="hunter22"), ("gate", "dock")):
        eventually(lambda: "check `username` and `password`" in caplog.text)
    assert caplog.text.count("MQTT broker") == 1 and "hunter22" not in caplog.text


def test_tls_checks_the_broker_s_certificate(broker, site, eventually, program, tmp_path, caplog):
    certificate, key = tmp_path / "broker.crt", tmp_path / "broker.key"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    broker.start("allow_anonymous true", f"certfile {certificate}", f"keyfile {key}")
    phone = broker.listen(prepare=lambda client: client.tls_set(str(certificate)))
    with site(broker.config(tls=True)):
        eventually(lambda: "certificate verify failed" in caplog.text)
    assert phone.messages == []
    with site(broker.config(ca_file=certificate, home_assistant=False)):
        phone.wait_for("irwatch/gate/availability", b"online")
    assert not any(topic.startswith("homeassistant") for topic in phone.latest)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        *(({"prefix": prefix}, re.escape(repr(prefix))) for prefix in ["site/#", "a+b", "$SYS", "", "a\0"]),
        ({"host": "mqtt://user:secret@127.0.0.1"}, "`host`"),
        ({"host": "127.0.0.1:1883"}, "`host`"),
        ({"host": ""}, "`host`"),
        ({"port": 0}, "`port`"),
        ({"password": "secret"}, "no `username`"),
        ({"ca_file": Path("missing.pem")}, r"missing\.pem"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Broker(MqttConfig(**{"host": "127.0.0.1", **settings}))
    assert "secret" not in str(refusal.value)
