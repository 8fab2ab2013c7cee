import json
import os
import socket
import time
from pathlib import Path

import av
import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream import config
from irwatch.stream.rules import CameraRules, Zone
from irwatch.stream.service import Camera, health
from irwatch.stream.sockets.endpoints import Endpoint
from irwatch.stream.sources import SourceOptions
from irwatch.stream.sources.live import LiveSource
from irwatch.stream.sources.picture import Picture

needs_full_device = pytest.mark.skipif(
    not os.path.exists("/dev/full"), reason="needs a file that is always full"
)


def test_an_error_in_one_live_camera_restarts_it_and_spares_the_other(rig):
    gate, yard = rig.camera("gate"), rig.camera("yard")
    with rig.serving(gate, yard):
        gate.source.show(1, rig.POISON, 1)
        yard.source.show(1)
        events = rig.until(lambda: rig.events()[2:] and rig.events())
        statuses = rig.service.statuses()
    first, second = (event for event in events if event.camera == "gate")
    assert (first.id, second.id) == (1, 2) and first.run != second.run
    assert [status.error for status in statuses] == ["restarted after ZeroDivisionError: a bug", None]


def test_a_broken_recording_ends_alone_and_fails_the_run(rig, tmp_path):
    broken, sound = rig.camera("a", live=False, overlay=tmp_path / "a.mp4"), rig.camera("b", live=False)
    broken.source.show(0, 0, 0)
    broken.source.end(InputError("frame 3 is damaged"))
    with rig.serving(broken, sound) as running:
        (status,) = rig.take(rig.subscriber(kinds="status"), 1, lambda status: status.state == "ended")
        assert (status.camera, status.frames, status.error) == ("a", 3, "frame 3 is damaged")
        sound.source.show(1)
        sound.source.end()
        with pytest.raises(InputError, match="damaged"):
            running.result(60)
    assert len(rig.events()) == 1
    with av.open(tmp_path / "a.mp4") as video:
        assert len(list(video.decode(video=0))) == 3


def test_rules_and_files_follow_a_change_of_resolution(rig, tmp_path):
    rules = CameraRules(zones={"yard": Zone(polygon=[(16, 16), (32, 16), (32, 32), (16, 32)])})
    camera = rig.camera(live=False, rules=rules, overlay=tmp_path / "a.mp4")
    camera.source.show(*[1] * 10)
    camera.source.show(*[2] * 10, shape=(480, 640))
    camera.source.end()
    with rig.serving(camera) as running:
        running.result(60)
        events = rig.client.events()
    assert [(one.type, one.object.track, one.clip) for one in events] == [
        ("zone_entered", n, "ready") for n in (2, 1)
    ]
    with av.open(tmp_path / "a.mp4") as video:
        assert len(list(video.decode(video=0))) == 20


@pytest.mark.parametrize("jump", [-86_400, 86_400 * 365])
def test_a_jump_of_the_system_clock_moves_only_the_timestamps(rig, monkeypatch, jump):
    real_time, offset = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real_time() + offset[0])

    def stands_in_the_yard(closed):
        while not closed.wait(0.02):
            yield Picture(np.ones((48, 64), np.uint16))

    rules = CameraRules(
        zones={"yard": Zone(polygon=[(0, 0), (64, 0), (64, 48), (0, 48)], loiter_seconds=3600)}
    )
    subscriber = rig.subscriber(kinds="detections")
    with (
        LiveSource("gate", stands_in_the_yard, SourceOptions()) as source,
        rig.serving(Camera("gate", source, rules)),
    ):
        rig.until(rig.events)
        (before,) = rig.take(subscriber)
        offset[0] = jump
        # Long enough for retention and the watch for outages to have had their turns.
        after = rig.take(subscriber, 150, lambda one: abs(one.timestamp - real_time()) > 3600)[-1]
        assert [event.type for event in rig.client.events()] == ["zone_entered"]
    assert after.timestamp - before.timestamp == pytest.approx(jump, abs=600)
    assert 0 < after.time - before.time < 600


def test_an_outage_is_one_offline_event_and_one_online(rig, monkeypatch):
    monkeypatch.setattr(health, "_OFFLINE_SECONDS", 0.5)
    camera, subscriber = rig.camera(), rig.subscriber(kinds="status")
    with rig.serving(camera):
        camera.source.show(0)
        rig.take(subscriber, 1, lambda status: status.state == "online" and status.latency_ms is not None)
        camera.source.online = False
        rig.take(subscriber, 2, lambda status: status.state == "offline")
        rig.until(rig.events)
        camera.source.online = True
        rig.until(lambda: rig.events()[1:])
    assert [event.describe() for event in rig.events()] == [
        "camera offline: unplugged",
        "camera online again",
    ]
    assert rig.heard[-1].state == "ended"


def test_it_runs_without_a_writable_home(rig, tmp_path, monkeypatch):
    (tmp_path / "home").write_text("a file, so nothing can be made under it")
    monkeypatch.setattr(config, "user_data_folder", lambda: tmp_path / "home" / "irwatch")
    camera = rig.camera()
    with rig.serving(camera, store=config.StoreConfig()):
        camera.source.show(1)
        (event,) = rig.take(rig.subscriber(kinds="event", after=0))
        assert not event.stored
        assert "only in memory" in rig.service.statuses()[0].store_error
    named = config.StoreConfig(folder=tmp_path / "home" / "named")
    with pytest.raises(OSError, match="named"), rig.serving(rig.camera(), store=named):
        pass


@pytest.mark.parametrize("offset", [0, 1, 2])
def test_a_port_in_use_leaves_earlier_files_alone(rig, tmp_path, offset):
    port = Endpoint.parse(rig.endpoint).port + offset
    (tmp_path / "out.jsonl").write_text("earlier")
    with (
        socket.create_server(("127.0.0.1", port)),
        pytest.raises(InputError, match=f"{port} is in use"),
        rig.serving(rig.camera(), jsonl=tmp_path / "out.jsonl"),
    ):
        pass
    assert (tmp_path / "out.jsonl").read_text() == "earlier"


@needs_full_device
def test_files_that_fail_stop_no_live_alarm(rig):
    camera = rig.camera(overlay=Path("/dev/full"))
    with rig.serving(camera):
        rig.until(lambda: camera.source.show(0) or rig.service.statuses()[0].error)
        camera.source.show(1)
        rig.until(rig.events)
    camera = rig.camera()
    with rig.serving(camera, jsonl="/dev/full") as running:
        camera.source.show(0)
        rig.take(rig.subscriber(kinds="status"), 3)
        camera.source.show(1)
        rig.until(rig.events)
    with pytest.raises(OSError, match="No space"):
        running.result()


def test_stopping_a_silent_recording_is_prompt_and_leaves_whole_lines(rig, tmp_path):
    camera = rig.camera(live=False)
    camera.source.close = lambda: None  # Like a pipe whose writer has hung.
    with rig.serving(camera, jsonl=tmp_path / "out.jsonl"):
        camera.source.show(1)
        rig.until(rig.events)
    camera.source.end()
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[-1])["state"] == "ended"
