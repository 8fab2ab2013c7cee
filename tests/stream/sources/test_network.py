import base64
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby, islice, pairwise
from urllib.parse import quote

import cv2
import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream import SourceOptions, open_source
from irwatch.stream.sources import network
from irwatch.tools.benchmarks.rtsp_camera import RtspCamera
from irwatch.tools.benchmarks.sample_files import write_video

PASSWORD = "s3cr@#/:%!? +et"


@pytest.fixture
def video(tmp_path):
    levels = [np.full((48, 64), 40 + 8 * n, np.uint8) for n in range(20)]
    write_video(tmp_path / "a.mp4", levels, fps=30, g="5", bf="0")
    return tmp_path / "a.mp4"


@pytest.fixture
def mjpeg_port():
    """A camera that wants a login, and closes each connection without an error after ten frames."""
    jpeg = cv2.imencode(".jpg", np.full((48, 64), 90, np.uint8))[1].tobytes()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if (
                self.headers["Authorization"]
                != "Basic " + base64.b64encode(f"viewer:{PASSWORD}".encode()).decode()
            ):
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
            with suppress(ConnectionError):
                for _ in range(10):
                    self.wfile.write(part % (len(jpeg), jpeg))
                    time.sleep(0.02)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server.server_port
        server.shutdown()


def test_rtsp_with_a_hard_password_flows_again_after_the_server_is_killed(
    program, video, tmp_path, watch, eventually, caplog
):
    password = PASSWORD.replace(":", "")  # mediamtx cannot check a password with a colon.
    camera = RtspCamera(tmp_path, program("mediamtx"), ("viewer", password))
    seen = []
    with watch(camera.url, username="viewer", password=password) as (source, frames):
        for _ in range(2):
            with camera.serving(), camera.sending(video):
                seen += islice(frames, 10)
                camera.kill()
            eventually(lambda: not source.health.online)
        assert source.health.reconnects >= 1
    assert len(seen) == 20 and all(a.time < b.time and a.index < b.index for a, b in pairwise(seen))
    assert all(frame.pixels.shape == (48, 64) and 38 <= frame.pixels[9, 9] <= 194 for frame in seen)
    assert abs(seen[-1].timestamp - time.time()) < 120
    assert "offline" in caplog.text and "s3cr" not in caplog.text + source.name


def test_rtsp_follows_a_change_of_resolution_on_one_connection(program, tmp_path, watch):
    shapes, both = [(48, 64), (96, 160)], tmp_path / "both.h264"
    for shape in shapes:
        write_video(tmp_path / "a.h264", [np.full(shape, 90, np.uint8)] * 10, fps=25, g="5", bf="0")
        with both.open("ab") as file:
            file.write((tmp_path / "a.h264").read_bytes())
    camera = RtspCamera(tmp_path, program("mediamtx"))
    with camera.serving(), camera.sending(both), watch(camera.url) as (source, frames):
        seen = [shape for shape, _ in islice(groupby(frame.pixels.shape for frame in frames), 3)]
        assert sorted(seen[1:]) == shapes and source.health.reconnects == 0


def test_a_silent_server_times_out_and_blocks_nobody(mjpeg_port, watch, eventually, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a"
        monkeypatch.setattr(network, "STALL_SECONDS", 3600)
        with open_source(url) as stuck, silent.accept()[0]:
            with watch(f"http://viewer:{PASSWORD}@127.0.0.1:{mjpeg_port}/") as (_, frames):
                next(frames)
            threading.Timer(0.05, stuck.close).start()
            assert list(stuck) == []
        monkeypatch.setattr(network, "STALL_SECONDS", 0.2)
        with open_source(url) as source, silent.accept()[0], silent.accept()[0]:
            eventually(lambda: source.health.error)


@pytest.mark.parametrize("typed", [PASSWORD, quote(PASSWORD, safe="")])
def test_mjpeg_reconnects_after_a_quiet_close(typed, mjpeg_port, watch, eventually, caplog):
    with watch(f"http://viewer:{typed}@127.0.0.1:{mjpeg_port}/video") as (source, frames):
        first = next(frames)
        eventually(lambda: source.health.reconnects)
        assert next(frames).time > first.time and np.array_equal(first.pixels, np.full((48, 64), 90))
    assert source.name == f"http://127.0.0.1:{mjpeg_port}/video" and "s3cr" not in caplog.text


def test_a_wrong_password_is_told_but_not_shown(mjpeg_port, eventually, caplog):
    with open_source(f"http://127.0.0.1:{mjpeg_port}/", username="viewer", password="wr0ng") as source:
        eventually(lambda: caplog.text)
    assert "refused the login" in source.health.error and "wr0ng" not in caplog.text


@pytest.mark.parametrize(
    ("spec", "name"),
    [
        ("RTSP://admin:s3cr@t@camera.example:554/a?channel=2", "rtsp://camera.example:554/a?channel=2"),
        ("rtsp://admin:123/s3cr@[::1]/a", "rtsp://[::1]/a"),
        ("http://camera.example/a?user=me&pwd=s3cr&n=1", "http://camera.example/a?user=me&pwd=***&n=1"),
        (
            "rtsp://camera.example/user=me_password=s3cr_channel=1",
            "rtsp://camera.example/user=me_password=***",
        ),
        ("rtsp://camera.example/live@2", "rtsp://camera.example/live@2"),
    ],
)
def test_names_hold_no_password(spec, name):
    assert network.parse_address(spec, None, None).name == name


@pytest.mark.parametrize(
    "spec", ["rtsp://admin:s3cr", "rtsp://admin:s3cr@", "ftp://admin:s3cr@camera.example/"]
)
def test_errors_hold_no_password(spec):
    with pytest.raises(InputError) as raised:
        network.parse_address(spec, None, None)
    assert "s3cr" not in f"{raised.value} {SourceOptions(password='s3cr')}"


@pytest.mark.skipif(sys.platform != "linux", reason="slows the exit through the C library")
@pytest.mark.parametrize("phase", [0, 0.03, 0.06])
def test_python_can_exit_while_a_reader_waits_for_a_silent_server(phase):
    script = """
import ctypes, sys
from irwatch.stream import open_source
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, ctypes.c_void_p(200_000), None)
with open_source(sys.argv[1]):
    sys.stdin.read()
"""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/a"
        with (
            subprocess.Popen([sys.executable, "-c", script, url], stdin=subprocess.PIPE) as process,
            silent.accept()[0],
        ):
            time.sleep(phase)
            process.communicate(timeout=60)
    assert process.returncode == 0
