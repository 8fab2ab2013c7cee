"""The commands of a running service, with the real pipeline."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
import time
from datetime import datetime

import av
import cv2
import numba
import numpy as np
import pytest
import zmq

from irwatch.errors import InputError
from irwatch.stream.messages import Event
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.stream.store.writer import EventStore
from irwatch.tools.cli import COMMANDS, main
from irwatch.tools.cli.moments import parse_span
from irwatch.tools.cli.session import announce_compiling

IRWATCH = [sys.executable, "-m", "irwatch.tools.cli"]
FRAMES = 90


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A warm car's outline crosses a noisy scene from left to right."""
    frames = np.random.default_rng(0).normal(3000, 3, (FRAMES, 120, 240)).astype(np.uint16)
    for index, frame in enumerate(frames):
        x = 3 * index - 60
        cv2.rectangle(frame, (x, 62, 48, 12), 3200, -1)
        cv2.rectangle(frame, (x + 10, 54, 26, 8), 3150, -1)
        for wheel in (x + 10, x + 38):
            cv2.circle(frame, (wheel, 74), 4, 3400, -1)
    path = tmp_path_factory.mktemp("footage") / "gate.npy"
    np.save(path, frames)
    return path


@pytest.fixture
def irwatch(monkeypatch, tmp_path, capfd):
    """Runs a command in this process, and returns its exit code or error line, and its output."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["irwatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, capfd.readouterr().out

    return run


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments, **keywords):
        started.append(subprocess.Popen([*IRWATCH, *map(str, arguments)], cwd=tmp_path, **keywords))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def count_frames(path):
    with av.open(path) as video:
        return sum(1 for _ in video.decode(video=0))


def read_lines(text, kind):
    return [message for message in map(json.loads, text.splitlines()) if message["kind"] == kind]


def test_plain_pyzmq_gets_every_frame_and_overlay(start, clip, tmp_path):
    endpoint = Endpoint.parse(free_endpoint())
    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo = 200_000
        subscriber.subscribe(b"")
        subscriber.connect(str(endpoint))
        subscriber.connect(str(endpoint.pictures))
        options = "--wait-for-subscriber", "--overlay", "out.mp4", "--jsonl", "out.jsonl"
        service = start("run", clip, "--publish", endpoint, *options, stderr=subprocess.PIPE, text=True)
        detections, shapes = [], []
        while len(detections) < FRAMES or len(shapes) < FRAMES:
            topic, message, *jpeg = subscriber.recv_multipart()
            if topic == b"detections/gate/":
                detections.append(json.loads(message))
            elif topic == b"overlay/gate/":
                shapes.append(cv2.imdecode(np.frombuffer(jpeg[0], np.uint8), cv2.IMREAD_COLOR).shape)
        assert f"gate: {FRAMES} frames" in service.communicate(timeout=60)[1]
    assert service.returncode == 0
    assert [message["frame"] for message in detections] == list(range(FRAMES))
    assert any(message["objects"] for message in detections)
    assert set(shapes) == {(240, 480, 3)}
    assert read_lines((tmp_path / "out.jsonl").read_text(), "detections") == detections
    assert count_frames(tmp_path / "out.mp4") == FRAMES


def test_a_second_run_and_a_run_of_the_recording_give_the_same_detections(irwatch, clip):
    runs = [[clip, "--record", "gate.irw"], [clip, "--overlay", "out.mp4"], ["gate.irw"]]
    outputs = [irwatch("run", *run, "--no-publish", "--jsonl", "-")[1] for run in runs]
    first, *others = ([one | {"run": ""} for one in read_lines(output, "detections")] for output in outputs)
    assert len(first) == FRAMES
    assert others == [first, first]


def test_a_site_from_config_to_export(irwatch, start, clip, tmp_path):
    endpoint = free_endpoint()
    (tmp_path / "site.toml").write_text(f"""
        publish = "{endpoint}"
        store.folder = "events"
        [cameras.gate]
        source = '{clip}'
        lines.entrance.points = [[190, 0], [190, 120]]
        [cameras.blind]
        source = '{clip}'
        ignore = [[[-50, 0], [300, 0], [300, 130], [-50, 130]]]
        """)
    listener = start("listen", endpoint, "--until-end", stdout=subprocess.PIPE, text=True)
    assert irwatch("run", "--config", "site.toml", "--wait-for-subscriber", "--overlay", "o.mp4")[0] == 0
    heard = listener.communicate(timeout=60)[0]
    assert heard.count("EVENT") == heard.count("crossed entrance forward") == 1
    assert count_frames(tmp_path / "o-gate.mp4") == count_frames(tmp_path / "o-blind.mp4") == FRAMES

    assert "snapshot, clip" in irwatch("events", "--config", "site.toml")[1]
    assert irwatch("events", "--store", "events", "--camera", "blind") == (0, "")
    (count,) = json.loads(irwatch("events", "--store", "events", "--counts", "--json")[1])
    assert (count["rule"], count["direction"], count["count"]) == ("entrance", "forward", 1)
    export = "events", "--store", "events", "--since", "1h", "--output", "night.csv", "--media", "night"
    assert irwatch(*export)[0] == 0
    with open(tmp_path / "night.csv", encoding="utf-8-sig", newline="") as file:
        assert [(row["camera"], row["type"]) for row in csv.DictReader(file)] == [("gate", "line_crossed")]
    assert sorted(os.listdir(tmp_path / "night")) == ["gate-1.jpg", "gate-1.mp4"]
    assert "exists" in irwatch(*export)[0]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--camera gat", "No event has the camera 'gat'; the store has gate."),
        (
            "--since 2020-03-01T22:00 --until 06:00 --output a.csv",
            "from 2020-03-01 22:00 until 2020-03-02 06:00",
        ),
        ("--output a.csv --media night", "Wrote a.csv, night"),
        ("--output nowhere/a.csv --media night", "a folder that exists"),
        ("--limit 99999999999999999999", "Invalid value"),
    ],
)
def test_events_says_what_it_did_or_why_it_found_nothing(start, tmp_path, arguments, said):
    with EventStore(tmp_path / "events") as store:
        store.add([(Event(camera="gate", run="r", type="tamper", frame=0, time=0, timestamp=1.0), None)])
    process = start("events", "--store", "events", *arguments.split(), stderr=subprocess.PIPE, text=True)
    assert said in process.communicate(timeout=60)[1]
    assert (tmp_path / "night").exists() == said.startswith("Wrote")


@pytest.mark.skipif(os.name == "nt", reason="a test cannot send these signals on Windows")
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 0)])
def test_an_interrupted_run_leaves_whole_files(start, clip, tmp_path, name, code):
    lines = tmp_path / "out.jsonl"
    service = start(
        "run", clip, "--no-publish", "--realtime", "--fps", 2, "--jsonl", lines, "--overlay", "out.mp4"
    )
    while not (lines.exists() and b'"frame":2' in lines.read_bytes()):
        assert service.poll() is None
        time.sleep(0.1)
    service.send_signal(getattr(signal, name))
    assert service.wait(60) == code
    assert json.loads(lines.read_text().splitlines()[-1])["state"] == "ended"
    assert count_frames(tmp_path / "out.mp4") == len(read_lines(lines.read_text(), "detections")) < FRAMES


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run missing.mp4", "missing.mp4"),
        ("run empty", "empty"),
        ("run notes.mp4", "notes.mp4"),
        ("run mixed", "mixed"),
        ("run", "nothing to watch"),
        ("run --config missing.toml", "missing.toml: No such file"),
        ("run --config typo.toml", "'vehicles' is none of the model's categories"),
        ("run --config site.toml --jsonl site.toml", "would be overwritten"),
        ("run gate.npy --jsonl ./gate.npy", "would be overwritten"),
        ("run mixed --jsonl mixed/1.png", "would be overwritten"),
        ("run gate.npy --jsonl a.mp4 --overlay a.mp4", "two outputs"),
        ("run gate.npy --jsonl nowhere/a.jsonl", "folder that exists"),
        ("run gate.npy --overlay a.avi", "end its name in .mp4"),
        ("run gate.npy --model notes.mp4", "notes.mp4"),
        ("run gate.npy --name <b>", "'<b>' cannot name a camera"),
        ("run gate.npy --view", "leave publishing on"),
        ("run gate.npy --wait-for-subscriber", "publishing is off"),
        ("listen 5560", "not an endpoint"),
        ("events --store empty", "holds no event store"),
        ("events --store empty --type crossed", "line_crossed"),
        ("events --store empty --since 01/02/2026", "is not a time"),
        ("keys empty --allow ../up", "cannot name a client"),
        ("keys empty --allow server", "already has a key"),
        ("keys empty --revoke nobody", "allows no client"),
    ],
)
def test_bad_input_is_one_line_and_changes_no_file(irwatch, clip, tmp_path, arguments, complaint):
    for folder in ("empty", "mixed"):
        (tmp_path / folder).mkdir()
    for number in (1, 2):
        cv2.imwrite(tmp_path / "mixed" / f"{number}.png", np.zeros((40 * number, 60), np.uint8))
    (tmp_path / "gate.npy").write_bytes(clip.read_bytes())
    (tmp_path / "notes.mp4").write_text("not a video")
    (tmp_path / "site.toml").write_text('cameras.gate.source = "gate.npy"')
    (tmp_path / "typo.toml").write_text('cameras.gate = {source = "gate.npy", categories = ["vehicles"]}')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    line, _ = irwatch(*arguments.split(), *["--no-publish"] * arguments.startswith("run"))
    assert complaint in line and "\n" not in line
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_site_that_stores_nothing_stays_so_with_another_live_source(irwatch, tmp_path, monkeypatch):
    sites = []
    monkeypatch.setattr("irwatch.tools.cli.session.run_session", lambda _, site, **__: sites.append(site))
    (tmp_path / "site.toml").write_text('store = false\ncameras.gate.source = "gate.npy"')
    assert irwatch("run", free_endpoint().replace("tcp", "imagezmq"), "--config", "site.toml")[0] == 0
    assert sites[0].store is False


def test_a_port_in_use_is_one_line_and_a_failure(start, clip):
    endpoint = Endpoint.parse(free_endpoint())
    with socket.create_server(endpoint):
        service = start("run", clip, "--publish", endpoint, stderr=subprocess.PIPE, text=True)
        (line,) = service.communicate(timeout=200)[1].splitlines()
    assert f"{endpoint} is in use" in line and service.returncode == 1


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_an_example(irwatch, command):
    code, output = irwatch(*command.split(), "--help")
    assert code == 0 and f"  irwatch {command}" in output


def test_help_imports_nothing_heavy():
    code = "import sys; from irwatch.tools.cli import build_app; build_app(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "cv2", "numpy", "av", "scipy"} & set(loaded)


@pytest.mark.parametrize(
    ("since", "until", "expected"),
    [
        ("22:00", "06:00", ("2026-03-02 22:00", "2026-03-03 06:00")),
        ("1:00", "23:00", ("2026-03-03 01:00", "2026-03-03 23:00")),
        ("2d", "90m", ("2026-03-01 09:00", "2026-03-03 07:30")),
        ("2026-02-01", "06:00", ("2026-02-01 00:00", "2026-02-01 06:00")),
    ],
)
def test_spans_of_time(since, until, expected):
    now = datetime(2026, 3, 3, 9).timestamp()
    assert parse_span(since, until, now) == tuple(datetime.fromisoformat(one).timestamp() for one in expected)


@pytest.mark.parametrize(("since", "until"), [("25:00", None), ("1h", "2h"), ("soon", None)])
def test_bad_spans_are_refused(since, until):
    with pytest.raises(InputError):
        parse_span(since, until)


@pytest.mark.parametrize(("cache", "said"), [(True, "saved for next time"), (False, "NUMBA_CACHE_DIR")])
def test_the_notice_of_compiling_says_whether_it_is_saved(caplog, monkeypatch, tmp_path, cache, said):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with caplog.at_level("INFO", "irwatch"), announce_compiling():
        numba.njit(cache=cache)(lambda: 1)()
    assert said in caplog.text
