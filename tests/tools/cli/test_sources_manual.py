"""Runs the commands and examples of the page on sources, and drives the pipeline from live senders."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import cv2
import imagezmq
import numpy as np
import pytest
from typer.testing import CliRunner

from irwatch.errors import InputError
from irwatch.stream import Pipeline, Recorder, open_source
from irwatch.stream.config import load_config
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.stream.sockets.keys import allow_client, create_server_key
from irwatch.stream.sockets.security import Security
from irwatch.tools.benchmarks.rtsp_camera import RtspCamera
from irwatch.tools.benchmarks.sample_files import noisy_frames, write_flir, write_folder, write_video
from irwatch.tools.cli import build_app

MANUAL = (Path(__file__).parents[3] / "docs" / "sources.md").read_text("utf-8")
IRWATCH = [sys.executable, "-m", "irwatch.tools.cli"]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def command(word):
    return [shlex.split(line)[1:] for line in "".join(blocks("sh")).splitlines() if word in line]


def irwatch(*arguments):
    result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_flir(Path("gate.seq"), noisy_frames(5, 64, 48))
    write_folder(Path("frames"), noisy_frames(3, 64, 48), ".png")


def test_files_are_probed_and_recorded(files):
    facts = json.loads(irwatch(*command("--json")[0]))
    expected = {"width": 64, "height": 48, "dtype": "uint16", "frames": 5, "fps": 10, "radiometric": True}
    assert expected.items() <= facts.items()
    assert (
        re.search("frames +3", irwatch(*command("--snapshot")[0])) and np.ptp(cv2.imread("first.png")) > 200
    )
    for arguments in command("gate.irw"):
        irwatch(*arguments)
    assert json.loads(irwatch("probe", "gate.irw", "--json")) == facts | {"source": "gate.irw"}
    with pytest.raises(InputError, match="part of the source"):
        irwatch("probe", "frames", "--snapshot", "frames/2.png")


def test_a_scenario_is_probed_like_any_source(files):
    Path("yard.toml").write_text("seconds = 1\nfps = 5\ncamera.size = [64, 48]")
    facts = json.loads(irwatch("probe", "yard.toml", "--json"))
    assert (facts["width"], facts["frames"], facts["radiometric"]) == (64, 5, True)


def test_the_python_and_config_examples(files, capsys):
    exec(blocks("python")[0])
    assert len(capsys.readouterr().out.splitlines()) == 5
    Path("site.toml").write_text(blocks("toml")[0])
    assert load_config(Path("site.toml")).cameras["gate"].options.calibration.celsius(
        np.array(23900)
    ) == pytest.approx(35)


def test_standard_input():
    arguments = command("--raw")[0][:-2]
    output = subprocess.check_output([*IRWATCH, *arguments], input=bytes(3 * 640 * 512 * 2))
    assert re.search(b"frames +3", output)


def test_rtsp(files, program, monkeypatch, tmp_path):
    camera = RtspCamera(tmp_path, program("mediamtx"), ("viewer", "p@ss/word"))
    arguments = [camera.url if "://" in word else word for word in command("rtsp")[0]]
    monkeypatch.setenv("IRWATCH_PASSWORD", "p@ss/word")
    with pytest.raises(InputError, match="refused"):
        irwatch(*arguments)
    write_video(Path("a.mp4"), [np.zeros((48, 64), np.uint8)] * 10, fps=25, g="5", bf="0")
    with (
        camera.serving(),
        camera.sending(Path("a.mp4")),
        open_source(camera.url, username="viewer", password="p@ss/word") as frames,
    ):
        next(iter(frames))
        facts = json.loads(irwatch(*arguments, "--json"))
    assert (facts["width"], facts["frames"], facts["live"]) == (64, None, True)


def test_the_sender_with_a_key(files):
    place = free_endpoint().removeprefix("tcp://")
    create_server_key(Path("keys"))
    allow_client(Path("keys"), "board").rename("board.key")
    with open_source(f"imagezmq://{place}", security=Security(Path("keys"))) as frames:
        exec(blocks("python")[1].replace("hub.example:5555", place))
        assert next(iter(frames)).pixels.shape == (120, 160)


@pytest.mark.parametrize("scheme", ["imagezmq", "imagezmq+sub"])
def test_imagezmq_drives_the_pipeline_and_its_recording_gives_the_same(scheme, tmp_path):
    port, pipeline, live = Endpoint.parse(free_endpoint()).port, Pipeline(run="a"), []
    pictures = np.random.default_rng(0).normal(3000, 3, (50, 96, 200)).astype(np.uint16)
    with (
        imagezmq.ImageSender(f"tcp://127.0.0.1:{port}", REQ_REP=scheme == "imagezmq") as sender,
        open_source(f"{scheme}://127.0.0.1:{port}", fps=15) as source,
        Recorder(tmp_path / "live.irw") as recorder,
    ):
        while not source.health.online:
            sender.send_image("gate", pictures[0])
            time.sleep(0.1)
        frames = iter(source)
        for index, picture in enumerate(pictures):
            cv2.rectangle(picture, (4 * index - 48, 50, 48, 12), 3200, -1)
            cv2.rectangle(picture, (4 * index - 38, 42, 26, 8), 3150, -1)
            sender.send_image("gate", picture)
            while not np.array_equal((frame := next(frames)).pixels, picture):
                pass
            recorder.write(frame)
            live.append(pipeline.process(frame))
    assert [abs(found.box[0] - 112) <= 4 for found in live[40].objects] == [True]
    with open_source(tmp_path / "live.irw") as frames:
        assert list(map(Pipeline(run="a").process, frames)) == live


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_ends_a_run_on_a_silent_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"rtsp://viewer:s3cr@t@127.0.0.1:{silent.getsockname()[1]}/a"
        arguments = ["run", url, "--no-publish", "--store", str(tmp_path)]
        with subprocess.Popen([*IRWATCH, *arguments], stderr=subprocess.PIPE, text=True) as run:
            try:
                said = ""
                while "Watching" not in said:
                    said += (line := run.stderr.readline())
                    assert line, said
                run.send_signal(signal.SIGINT)
                said += run.communicate(timeout=60)[1]
            finally:
                run.kill()
    assert "Traceback" not in said and "s3cr" not in said and run.returncode in (0, 130)
