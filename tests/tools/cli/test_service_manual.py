"""Runs the commands and examples of the pages about the service, on free loopback ports."""

import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from irwatch.stream import Subscriber, open_source
from irwatch.stream.overlay import to_grey
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.tools.benchmarks.rtsp_camera import RtspCamera
from irwatch.tools.benchmarks.sample_files import write_video
from irwatch.tools.simulator.playback import open_scenario

DOCS = Path(__file__).parents[3] / "docs"
SCENE = """
fps = 15
camera = { size = [320, 240], height_m = 7, tilt_degrees = 12, fov_degrees = 40 }
actors = [{ kind = "car", path = [[-50, 150], [370, 150]], speed_kmh = 22, start_seconds = 1 }]
"""

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="moves the data folder the Linux way")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def commands(page):
    return "".join(blocks(page, "sh")).splitlines()


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    (folder / "scene.toml").write_text(SCENE)
    with open_scenario(folder / "scene.toml") as frames:
        write_video(folder / "gate.mp4", [to_grey(frame.pixels) for frame in frames], fps=15, bf="0", g="15")
    return folder / "gate.mp4"


class Reader:
    """Someone who types what the manual says."""

    def __init__(self, folder):
        self.folder, self.endpoint, self.started = folder, Endpoint.parse(free_endpoint()), []
        self.swaps = {
            r"tcp://[\w.]+:5560": str(self.endpoint),
            r"tcp://[\w.]+:5562": str(self.endpoint.requests),
            "^irwatch listen$": f"irwatch listen {self.endpoint}",
        }

    def localised(self, text):
        for pattern, replacement in self.swaps.items():
            text = re.sub(pattern, replacement, text)
        return text

    def start(self, text):
        text = self.localised(text)
        if text.startswith("irwatch run") and "publish" not in text:
            text += f" --publish {self.endpoint}"
        arguments = (
            ["-m", "irwatch.tools.cli", *text.split()[1:]] if text.startswith("irwatch") else ["-c", text]
        )
        environment = os.environ | {"XDG_DATA_HOME": str(self.folder / "data"), "GATE_PASSWORD": "secret"}
        self.started.append(
            subprocess.Popen(
                [sys.executable, *arguments],
                cwd=self.folder,
                env=environment,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        return self.started[-1]

    def run(self, text):
        process = self.start(text)
        output = process.communicate(timeout=200)[0]
        assert process.returncode == 0, text
        return output

    def wait_for(self, kind):
        with Subscriber(str(self.endpoint), kinds=kind, after=0) as subscriber:
            assert subscriber.receive(200)


@pytest.fixture
def reader(tmp_path, video):
    shutil.copy(video, tmp_path)
    (tmp_path / "site.toml").write_text(blocks("configuration.md", "toml")[0])
    yield (reader := Reader(tmp_path))
    for process in reader.started:
        process.kill()
        process.communicate()


def test_running_recordings(reader):
    for command in commands("running.md"):
        if "gate.mp4" in command:
            reader.run(command)
    with open_source(reader.folder / "marked.mp4") as marked:
        assert marked.frame_count > 30
    assert not (reader.folder / "events").exists()
    assert "state='ended'" in reader.run(blocks("running.md", "python")[0])


def test_a_live_camera_its_subscribers_and_its_store(reader, video, program):
    camera = RtspCamera(reader.folder, program("mediamtx"))
    # A viewer on a free port stands in for --view, which would take the usual one.
    reader.swaps |= {
        r"rtsp://camera.example/thermal --view": "--config viewed.toml",
        "rtsp://camera.example/thermal": camera.url,
    }
    (reader.folder / "viewed.toml").write_text(f'viewer.port = 0\ncameras.gate.source = "{camera.url}"')
    site = reader.folder / "site.toml"
    site.write_text(re.sub("(username|password).*", "", reader.localised(site.read_text())))
    viewed, configured = (command for command in commands("running.md") if "gate.mp4" not in command)
    with camera.serving(), camera.sending(video):
        service = reader.start(configured)
        reader.wait_for("detections")
        service.terminate()
        assert service.wait(60) == 0

        service = reader.start(viewed)
        reader.wait_for("event")
        *subscribers, fetching = blocks("messages.md", "python")
        reader.run(fetching)
        assert (reader.folder / "gate-1.jpg").read_bytes().startswith(b"\xff\xd8")
        listeners = [reader.start(command) for command in commands("messages.md")]
        assert any("gate  online" in line for line in listeners[0].stdout)
        assert '"id":1,' in listeners[1].stdout.readline()
        scripts = [
            reader.start("import sys; sys.stdout.reconfigure(line_buffering=True)\n" + one)
            for one in subscribers
        ]
        assert all(script.stdout.readline() for script in scripts)
        service.send_signal(signal.SIGINT)
        assert [process.wait(60) for process in (service, *scripts)] == [0] * 4

    outputs = [reader.run(command) for command in commands("events.md")]
    assert "appeared" in outputs[0] and outputs[-1].startswith("[")
    assert (reader.folder / "last-night.csv").exists()


def test_keys(reader):
    make, serve, listen, revoke = commands("security.md")
    assert "Allowed: laptop" in reader.run(make)
    shutil.move(reader.folder / "site-keys" / "laptop.key", reader.folder)
    service = reader.start(serve)
    assert "status/gate/" in reader.run(blocks("security.md", "python")[0])
    service.terminate()
    service.wait(60)
    reader.start(serve)
    assert "in view" in reader.run(listen + " --until-end")
    assert "nobody" in reader.run(revoke)
