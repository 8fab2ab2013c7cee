import asyncio
import io
import itertools
import json
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import av
import cv2
import jsonschema
import numpy as np
import pytest
import zmq

from irwatch.errors import InputError
from irwatch.stream import Client
from irwatch.stream.messages import json_schema
from irwatch.stream.sockets import publisher
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.stream.sockets.keys import Key, allow_client, revoke_client
from irwatch.stream.sockets.requests import EventFilter, NotFound
from irwatch.stream.sockets.security import Security, connect_client
from irwatch.stream.store import archive
from irwatch.stream.store.reader import StoreReader

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture
def plain():
    """Makes sockets with nothing but pyzmq."""
    context, made = zmq.Context(), []

    def connect(kind, endpoint, **options):
        made.append(socket := context.socket(kind))
        for name, value in {"rcvtimeo": 60_000, **options}.items():
            setattr(socket, name, value)
        socket.connect(str(endpoint))
        return socket

    yield connect
    context.destroy(linger=0)


def test_a_recording_waits_for_a_slow_subscriber(rig, plain, monkeypatch):
    monkeypatch.setattr(publisher, "_QUEUED_MESSAGES", 500)
    camera = rig.camera("gate" * 16, live=False)
    camera.source.show(*[1] * 30_000, shape=(4, 4))
    camera.source.end()
    socket = plain(zmq.SUB, rig.endpoint, rcvhwm=500, rcvbuf=65_536, subscribe=b"")
    with rig.serving(camera, store=None, wait_for_subscriber=True) as running:
        time.sleep(1.5)
        assert not running.done()
        frames = []
        while (message := json.loads(socket.recv_multipart()[1])).get("state") != "ended":
            frames += [message["frame"]] if message["kind"] == "detections" else []
    assert frames == list(range(30_000))


def test_a_stalled_subscriber_holds_up_neither_a_live_camera_nor_the_others(rig, plain, monkeypatch):
    monkeypatch.setattr(publisher, "_QUEUED_MESSAGES", 5)
    camera = rig.camera()
    for endpoint in (rig.endpoint, Endpoint.parse(rig.endpoint).pictures):
        plain(zmq.SUB, endpoint, rcvhwm=1, rcvbuf=2048, subscribe=b"")
    with rig.serving(camera, store=None, wait_for_subscriber=True):
        camera.source.show(*[0] * 30_000, 1, shape=(4, 4))
        (event,) = rig.take(rig.subscriber(kinds="event", after=0))
    assert event.frame == 30_000


def test_a_paused_subscriber_gets_every_event_once_in_order(rig, monkeypatch):
    monkeypatch.setattr(publisher, "_QUEUED_MESSAGES", 1)
    camera, subscriber = rig.camera(), rig.subscriber()
    with rig.serving(camera, store=None):
        rig.take(subscriber)
        camera.source.show(*np.repeat(np.arange(1, 2501), 10), shape=(4, 4))
        rig.until(lambda: rig.service.statuses()[0].last_event == 2500)
        seen = []
        events = rig.take(subscriber, 2500, lambda message: seen.append(message) or message.kind == "event")
    assert [event.id for event in events] == list(range(1, 2501))
    assert len(seen) < 27_500, "nothing was dropped, so nothing was tested"


def test_events_of_a_run_that_was_missed_are_fetched_from_the_next(rig):
    subscriber = rig.subscriber(kinds="event", after=0)
    for publish in (rig.endpoint, None, rig.endpoint):
        camera = rig.camera()
        with rig.serving(camera, publish=publish):
            camera.source.show(1, 2)
            last = rig.until(lambda: rig.events()[1:])[0].id
            if publish:
                expected = [1, 2] if last == 2 else [3, 4, 5, 6]
                assert [event.id for event in rig.take(subscriber, len(expected))] == expected
    assert subscriber.receive(0.2) is None


def test_filters_and_several_endpoints_until_all_have_ended(rig):
    cameras = [rig.camera(name, live=False) for name in ("cam1", "cam10", "yard")]
    for camera, frames in zip(cameras, (3, 4, 50), strict=True):
        camera.source.show(*[1] * frames)
        camera.source.end()
    with rig.serving(*cameras[:2], wait_for_subscriber=True):
        other = free_endpoint()
        with rig.serving(cameras[2], publish=other, wait_for_subscriber=True):
            subscriber = rig.subscriber(
                [rig.endpoint, other], kinds="detections", cameras=["cam1", "yard"], until_end=True
            )
            assert sorted(message.camera for message in subscriber) == ["cam1"] * 3 + ["yard"] * 50


def test_asyncio_loses_nothing_to_a_cancelled_wait(rig):
    camera = rig.camera(live=False)

    async def listen():
        async with rig.subscriber(until_end=True) as subscriber:
            with suppress(TimeoutError):
                async with asyncio.timeout(0.5):
                    async for _ in subscriber:
                        pass
            camera.source.show(1, 1, 2)
            camera.source.end()
            return [message async for message in subscriber]

    with rig.serving(camera, wait_for_subscriber=True):
        messages = asyncio.run(listen())
    assert [one.kind for one in messages if one.kind != "status"] == [
        "detections",
        "event",
        *["detections"] * 2,
        "event",
    ]
    assert messages[-1].state == "ended"


def test_a_slow_viewer_gets_the_newest_picture(rig):
    camera, viewer = rig.camera(live=False), rig.subscriber(kinds="overlay")
    camera.source.show(*[1] * 40)
    camera.source.end()
    with rig.serving(camera, wait_for_subscriber=True) as running:
        running.result(60)
        time.sleep(0.5)
        frames = []
        (picture,) = rig.take(viewer, 1, lambda picture: frames.append(picture.frame) or picture.frame == 39)
    assert len(frames) < 10
    assert cv2.imdecode(np.frombuffer(picture.jpeg, np.uint8), cv2.IMREAD_COLOR).shape == (384, 512, 3)


def test_messages_satisfy_the_published_schema(rig, plain, tmp_path):
    schema = json.loads((DOCS / "messages.schema.json").read_text())
    assert schema == json_schema(), "make it again as docs/messages.md says"
    camera = rig.camera(live=False)
    camera.source.show(1, 0)
    camera.source.end()
    pictures = plain(zmq.SUB, Endpoint.parse(rig.endpoint).pictures, subscribe=b"overlay/gate/")
    with rig.serving(camera, jsonl=tmp_path / "out.jsonl", wait_for_subscriber=True) as running:
        running.result(60)
        lines = [pictures.recv_multipart()[1]]
    messages = [json.loads(line) for line in lines + (tmp_path / "out.jsonl").read_bytes().splitlines()]
    assert {message["kind"] for message in messages} == {"overlay", "detections", "event", "status"}
    for message in messages:
        jsonschema.validate(message, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(messages[1] | {"camera": 7}, schema)


def test_what_can_be_asked_about_an_event(rig):
    camera, client = rig.camera(live=False), rig.client
    with rig.serving(camera):
        camera.source.show(*[0] * 100, 7)
        (event,) = rig.until(client.events)
        assert (event.id, event.stored, event.snapshot, event.crop, event.clip) == (
            1,
            True,
            True,
            True,
            "pending",
        )
        assert client.snapshot("gate", 1).startswith(b"\xff\xd8")
        png, box = client.crop("gate", 1)
        crop = cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED)
        assert (crop.shape, crop.dtype, box) == ((24, 32), np.uint16, (8, 6, 16, 12))
        found, pictures = client.explain("gate", 7)
        assert (found["label"], list(pictures)) == ("pickup", ["crop", "reconstruction", "occlusion"])
        camera.source.show(*[0] * 60)
        rig.until(lambda: client.event("gate", 1).clip == "ready")
        assert 5 <= client.event("gate", 1).clip_offset <= 7
        assert b"ftyp" in client.clip("gate", 1)
        assert [count.count for count in client.counts(EventFilter(label="pickup"))] == [1]
        for ask in (client.snapshot, client.clip, client.crop, client.event, client.explain):
            with pytest.raises(NotFound):
                ask("gate", 2)


def test_a_clip_is_sparse_only_before_anything_is_in_view(rig):
    camera = rig.camera(live=False)
    camera.source.show(*[0] * 100, *[1] * 10, *[0] * 100)
    camera.source.end()
    with rig.serving(camera) as running:
        running.result(60)
        offset, clip = rig.client.event("gate", 1).clip_offset, rig.client.clip("gate", 1)
    with av.open(io.BytesIO(clip)) as video:
        times = np.array([frame.time for frame in video.decode(video=0)])
    assert 5 <= offset <= 7 and (times < offset - 0.05).sum() == pytest.approx(2 * offset, abs=2)
    assert np.diff(times[times > offset - 0.05]) == pytest.approx([0.1] * 50, abs=0.01)


def test_a_long_search_delays_no_snapshot(rig, monkeypatch):
    searching, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(StoreReader, "counts", lambda *_: searching.set() or (finish.wait(120) and []))
    camera = rig.camera()
    with rig.serving(camera), ThreadPoolExecutor() as pool:
        camera.source.show(1)
        rig.until(rig.events)
        counts = pool.submit(rig.client.counts)
        assert searching.wait(60)
        assert rig.client.snapshot("gate", 1)
        finish.set()
        assert counts.result() == []


def test_bad_requests_are_refused_and_the_next_is_served(rig, plain):
    requests = [b"", b"\xff", b"[" * 5000, b'{"request": "dance"}', b'{"request": "events", "limit": 5000}']
    requests.append(b'{"request": "missed", "camera": "gate", "after": 99999999999999999999}')
    with rig.serving(rig.camera()):
        socket = plain(zmq.REQ, Endpoint.parse(rig.endpoint).requests)
        for request in requests:
            socket.send(request)
            assert socket.recv_json()["error"] == "bad_request"
        socket.send(bytes(9000))
        assert not socket.poll(300)
        assert rig.client.cameras()[0].status.camera == "gate"


def test_disarming_silences_events_and_outlasts_a_restart(rig):
    with rig.serving(rig.camera()):
        rig.client.arm("gate", False)
    camera = rig.camera()
    with rig.serving(camera):
        camera.source.show(1, 0)
        rig.until(lambda: rig.service.statuses()[0].frames == 2)
        assert not rig.client.cameras()[0].status.armed
        rig.client.arm("gate", True)
        camera.source.show(2)
        assert [event.object.track for event in rig.until(rig.events)] == [2]


def test_a_nearly_full_disk_stops_clips_and_shows_in_the_status(rig, monkeypatch):
    monkeypatch.setattr(archive, "CLIP_RESERVE_BYTES", shutil.disk_usage(".").total * 1000)
    camera = rig.camera(live=False)
    with rig.serving(camera) as running:
        rig.take(rig.subscriber(kinds="status"), 1, lambda status: "is full" in (status.store_error or ""))
        camera.source.show(*[1] * 70)
        camera.source.end()
        running.result(60)
        assert [(one.stored, one.snapshot, one.clip) for one in rig.client.events()] == [(True, True, "none")]
    assert not (rig.store.folder / "clips").exists()


def test_alarms_go_on_when_nothing_can_be_written(rig):
    camera, subscriber = rig.camera(), rig.subscriber(kinds="event")

    def limit_pages(count):
        with rig.service._workers["gate"]._archive.store._database.transaction() as connection:
            connection.execute(f"PRAGMA max_page_count = {count}")

    with rig.serving(camera):
        limit_pages(1)
        camera.source.show(*range(1, 101))
        events = rig.take(subscriber, 100)
        assert sorted(event.object.track for event in events) == list(range(1, 101))
        assert not all(event.stored for event in events)
        assert rig.service.statuses()[0].unstored.last_event > 0
        limit_pages(100_000)
        camera.source.show(101)
        (event,) = rig.take(subscriber)
        assert (event.stored, event.id) == (True, sum(one.stored for one in events) + 1)
        assert rig.service.statuses()[0].store_error is None


def test_only_allowed_keys_get_anything(rig, tmp_path):
    folder = tmp_path / "keys"
    allowed, revoked = allow_client(folder, "laptop"), tmp_path / "old.key"
    shutil.copy(allow_client(folder, "old"), revoked)
    revoke_client(folder, "old")
    camera, kinds = rig.camera(), ["event", "status", "overlay"]
    with rig.serving(camera, security=Security(keys=folder)):
        strangers = [rig.subscriber(kinds=kinds, key=key) for key in (None, revoked)]
        friend = rig.subscriber(kinds=kinds, key=allowed, after=0)
        camera.source.show(1)
        rig.take(friend, 1, lambda message: message.kind == "event")
        rig.take(friend, 1, lambda message: camera.source.show(1) or message.kind == "overlay")
        assert Client(rig.endpoint, Security(keys=folder).own_key, timeout=60).events()
        for key in (None, revoked):
            with pytest.raises(TimeoutError):
                Client(rig.endpoint, key, timeout=0.5).events()
        assert [stranger.receive(0.1) for stranger in strangers] == [None, None]
    assert sys.platform == "win32" or {path.stat().st_mode & 0o077 for path in (folder, allowed)} == {0}


def test_a_revoked_key_loses_its_open_connections_and_the_others_lose_no_event(rig, tmp_path):
    folder, camera = tmp_path / "keys", rig.camera()
    allowed, stolen = allow_client(folder, "laptop"), Key.load(allow_client(folder, "stolen"))
    endpoint, tracks = Endpoint.parse(rig.endpoint), itertools.count(1)
    with (
        rig.serving(camera, security=Security(keys=folder)),
        connect_client(zmq.SUB, endpoint, stolen, subscribe=b"") as messages,
        connect_client(zmq.SUB, endpoint.pictures, stolen, subscribe=b"") as pictures,
        connect_client(zmq.DEALER, endpoint.requests, stolen) as requests,
    ):
        friend = rig.subscriber(kinds="event", key=allowed, after=0)

        def still_served():
            camera.source.show(next(tracks))
            with suppress(zmq.Again):
                requests.send(b'{"request": "cameras"}', zmq.DONTWAIT)
            served = [bool(socket.poll(500)) for socket in (messages, pictures, requests)]
            for socket in (messages, pictures, requests):
                while socket.poll(0):
                    socket.recv()
            return served

        rig.until(lambda: all(still_served()))
        revoke_client(folder, "stolen")
        rig.until(lambda: not any(still_served()))
        camera.source.show(last := next(tracks))
        assert [event.id for event in rig.take(friend, last)] == list(range(1, last + 1))
        assert Client(rig.endpoint, allowed, timeout=60).events()
        assert not any(still_served())


@pytest.mark.parametrize("host", ["0.0.0.0", "*", "[::]"])
def test_other_addresses_need_keys(rig, host):
    endpoint = rig.endpoint.replace("127.0.0.1", host)
    with pytest.raises(InputError, match="irwatch keys"), rig.serving(rig.camera(), publish=endpoint):
        pass


def test_a_subscriber_imports_nothing_heavy():
    code = "import sys; from irwatch.stream import Client, Subscriber; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cv2", "numpy", "av"} & set(loaded)
