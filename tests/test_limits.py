"""The limits of docs/limits.md at their edges, in processes with little memory and processor time."""

import http.client
import json
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import zmq

from irwatch.stream import Client, Pipeline
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.stream.sockets.security import connect_client

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps a process the Linux way")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, ({megabytes} << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60,) * 2)
from irwatch.tools.cli import main
main()
"""
GATE = '[cameras.gate]\nsource = "gate.npy"\n'


@pytest.fixture(scope="module", autouse=True)
def compiled():
    Pipeline().warm_up()


@pytest.fixture
def start(tmp_path, monkeypatch, stack):
    monkeypatch.chdir(tmp_path)
    np.save("gate.npy", np.zeros((2, 32, 32), np.uint8))

    def start(arguments, megabytes=1000):
        command = [sys.executable, "-c", CAPPED.format(megabytes=megabytes), *arguments.split()]
        process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        return process

    return start


def text(content):
    return lambda path: path.write_text(content)


def zeros(size, head=b""):
    def write(path):
        with path.open("wb") as file:
            file.write(head)
            file.truncate(size)

    return write


def unpacking_to(size):
    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("gt.txt", "")
            archive.infolist()[0].file_size = size

    return write


def picture(width, height):
    return lambda path: cv2.imwrite(path, np.zeros((height, width), np.uint8))


def cameras(count):
    return "".join(f'cameras.c{n}.source = "gate.npy"\n' for n in range(count))


def zones(count, points):
    polygon = [[n % 32, n * n % 31] for n in range(points)]
    return GATE + "".join(f"zones.z{n}.polygon = {polygon}\n" for n in range(count))


SITE, MESH = "run --no-publish --config", "train -o out.npz --length 4 --mesh"
PAST = {
    "side": ("probe a.png", picture(8193, 16), "8192 pixels a side"),
    "pixels": ("probe a.png", picture(4097, 4096), "16 megapixels"),
    "small": ("run --no-publish a.png", picture(15, 64), "each side needs 16"),
    "cameras": (f"{SITE} a.toml", text(cameras(65)), "64 cameras"),
    "rules": (f"{SITE} a.toml", text(zones(101, 3)), "100 rules"),
    "points": (f"{SITE} a.toml", text(zones(1, 1001)), "<= 1000"),
    "name": (f"{SITE} a.toml", text(GATE.replace("gate]", "g" * 65 + "]")), "up to 64"),
    "site file": (f"{SITE} a.toml", zeros(4_000_001), "4 MB"),
    "actors": ("replay a.toml", text('[[actors]]\nkind = "car"\npath = [[9, 9]]\n' * 1001), "<= 1000"),
    "labels": ("replay gate.npy --labels a.txt", zeros(100_000_001), "100 MB"),
    "zipped labels": ("replay gate.npy --labels a.zip", unpacking_to(100_000_001), "100 MB"),
    "model": ("run gate.npy --no-publish --model a.npz", unpacking_to(2**32 + 1), "4 GB"),
    "mesh file": (f"{MESH} a.obj", zeros(500_000_001), "500 MB"),
    "triangles": (f"{MESH} a.stl", zeros(84 + 50 * 2_000_001, struct.pack("<80xI", 2_000_001)), "2,000,000"),
    "views": ("train --views 16667 --actor car --actor van --actor bus -o a.npz", text(""), "limit of 50000"),
}


@pytest.mark.parametrize("limit", PAST)
def test_just_past_a_limit_is_one_line(start, limit):
    arguments, write, complaint = PAST[limit]
    write(Path(arguments.split()[-1]))
    process = start(arguments)
    (line,) = process.communicate(timeout=250)[1].splitlines()
    assert complaint in line and process.returncode == 1


@pytest.mark.parametrize("shape", [(4096, 4096), (16, 8192), (8192, 16), (16, 16)], ids=str)
def test_frames_at_the_limits_are_processed_and_drawn(start, shape):
    np.save("a.npy", np.random.default_rng(0).integers(3000, 3009, (2, *shape), np.uint16))
    process = start("run a.npy --no-publish --overlay a.mp4", megabytes=2000)
    assert "a: 2 frames" in process.communicate(timeout=250)[1] and process.returncode == 0


@pytest.mark.parametrize("site", [cameras(64), zones(100, 1000)], ids=["cameras", "rules and points"])
def test_a_site_at_the_limits_runs(start, site):
    Path("a.toml").write_text(site)
    process = start(f"{SITE} a.toml", megabytes=3000)
    assert process.communicate(timeout=250)[1].count(": 2 frames") == site.count("source")


def test_objects_past_the_last_track_are_left_out(start):
    frames = np.random.default_rng(0).integers(50, 54, (40, 320, 460), np.uint8)
    for n, frame in enumerate(frames[4:]):
        frame[np.ix_(np.arange(320) % 14 < 6, (np.arange(460) - n) % 16 < 6)] = 200  # Over 600 squares.
    np.save("a.npy", frames)
    assert start("run a.npy --no-publish --jsonl a.jsonl").wait(250) == 0
    counts = [
        len(one["objects"])
        for one in map(json.loads, Path("a.jsonl").read_text().splitlines())
        if "objects" in one
    ]
    assert len(counts) == 40 and max(counts) <= 512


def test_a_service_outlives_a_message_and_requests_that_are_a_byte_too_large(start, stack, eventually):
    endpoint, hub = Endpoint.parse(free_endpoint()), Endpoint.parse(free_endpoint())
    source = f"imagezmq://127.0.0.1:{hub.port}"
    Path("a.toml").write_text(f'store = false\nviewer.port = 0\ncameras.gate.source = "{source}"')
    service = start(f"run --config a.toml --publish {endpoint}", megabytes=2000)
    viewer = next(line for line in service.stderr if line.startswith("Viewer: ")).split("/")[2]

    def hangs_up(to, *parts):
        with (
            connect_client(zmq.DEALER, to, None) as socket,
            socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hang_ups,
        ):
            socket.send_multipart([b"", *parts])
            hung_up = hang_ups.poll(120_000)
            socket.disable_monitor()
        return hung_up

    def sent(to, *parts):
        socket = stack.enter_context(connect_client(zmq.REQ, to, None, rcvtimeo=120_000))
        socket.send_multipart(parts)
        return socket.recv()

    def posted(size):
        connection = http.client.HTTPConnection(viewer, timeout=60)
        connection.request(
            "POST", "/api/pictures", '{"shown": {}}'.ljust(size), {"content-type": "application/json"}
        )
        return connection.getresponse().status

    assert [posted(size) for size in (1_000_001, 1_000_000)] == [413, 200]
    request = b'{"request": "cameras"}'
    assert hangs_up(endpoint.requests, request.ljust(8193))
    assert b"gate" in sent(endpoint.requests, request.ljust(8192))
    header = b'{"dtype": "uint8", "shape": [4096, 4096, 4]}'
    assert hangs_up(hub, header, bytes(2**26 + 1))
    assert sent(hub, header, bytes(2**26)) == b"OK"
    eventually(lambda: Client(str(endpoint), timeout=60).cameras()[0].status.width == 4096)
