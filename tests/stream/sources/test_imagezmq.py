import threading
from contextlib import contextmanager, suppress

import cv2
import imagezmq
import numpy as np
import pytest
import zmq

from irwatch.errors import InputError
from irwatch.stream import open_source
from irwatch.stream.sockets.endpoints import Endpoint
from irwatch.stream.sockets.keys import Key, allow_client, create_server_key, revoke_client
from irwatch.stream.sockets.security import Security, connect_client
from irwatch.stream.sources import imagezmq as hub

PATTERNS = pytest.mark.parametrize("scheme", ["imagezmq", "imagezmq+sub"])


@contextmanager
def sending(scheme, port, send):
    """The real sender, which calls `send` over and over."""
    stop = threading.Event()

    def run():
        with imagezmq.ImageSender(f"tcp://127.0.0.1:{port}", REQ_REP=scheme == "imagezmq") as sender:
            sender.zmq_socket.linger, sender.zmq_socket.rcvtimeo = 0, 60_000
            while not stop.wait(0.01):
                send(sender)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@PATTERNS
def test_arrays(scheme, port, counts, watch):
    with (
        watch(f"{scheme}://127.0.0.1:{port}") as (_, frames),
        sending(scheme, port, lambda sender: sender.send_image("gate", counts[0])),
    ):
        assert np.array_equal(next(frames).pixels, counts[0]) and next(frames).index > 0


@PATTERNS
def test_jpeg(scheme, port, watch):
    jpeg = cv2.imencode(".jpg", np.full((16, 24, 3), 90, np.uint8))[1]
    with (
        watch(f"{scheme}://127.0.0.1:{port}") as (_, frames),
        sending(scheme, port, lambda sender: sender.send_jpg("gate", jpeg)),
    ):
        assert np.array_equal(next(frames).pixels, np.full((16, 24), 90))


def test_a_sender_whose_request_died_with_the_hub_is_set_free(port, counts, watch):
    with imagezmq.ImageSender(f"tcp://127.0.0.1:{port}") as sender:
        sender.zmq_socket.rcvtimeo = 60_000
        with zmq.Context() as context, context.socket(zmq.REP) as dying:
            dying.bind(f"tcp://127.0.0.1:{port}")
            sender.zmq_socket.send_array(counts[0])
            dying.recv_multipart()
        with watch(f"imagezmq://127.0.0.1:{port}") as (_, frames):
            assert sender.zmq_socket.recv() == b"OK"
            sender.send_image("gate", counts[1])
            assert np.array_equal(next(frames).pixels, counts[1])


@PATTERNS
def test_the_stream_goes_on_after_frames_that_are_refused(
    scheme, port, counts, watch, eventually, monkeypatch, caplog
):
    monkeypatch.setattr(hub, "MAX_FRAME_BYTES", 100_000)
    pictures = [np.zeros((400, 400), np.uint8)]
    with (
        watch(f"{scheme}://127.0.0.1:{port}") as (_, frames),
        sending(scheme, port, lambda sender: sender.send_image("gate", pictures[0])),
    ):
        eventually(lambda: "sent over" in caplog.text)
        pictures[0] = counts[0]
        assert np.array_equal(next(frames).pixels, counts[0])


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (b'{"dtype": "uint16", "shape": [99999, 99999]}', "limits"),
        (b'{"dtype": "object", "shape": [1, 1]}', "type"),
        (b'{"dtype": "uint8", "shape": [4, 4]}', "8 bytes"),
        (b'{"msg": "a JPEG"}', "damaged"),
        (b'{"msg": ' + b"[" * 60000, "JSON"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_message_is_skipped(header, cause, port, counts, watch, caplog):
    with (
        watch(f"imagezmq://127.0.0.1:{port}") as (_, frames),
        imagezmq.ImageSender(f"tcp://127.0.0.1:{port}") as sender,
    ):
        sender.zmq_socket.send_multipart([header, bytes(8)])
        sender.zmq_socket.recv()
        sender.send_image("gate", counts[0])
        assert next(frames).index == 0 and cause in caplog.text


def test_a_port_in_use_and_an_open_address_are_refused(port):
    with open_source(f"imagezmq://127.0.0.1:{port}"), pytest.raises(InputError, match="in use"):
        open_source(f"imagezmq://127.0.0.1:{port}")
    with pytest.raises(InputError, match="needs keys"):
        open_source(f"imagezmq://*:{port}")


def test_with_keys_only_an_allowed_sender_is_heard(port, tmp_path, watch, eventually, caplog):
    create_server_key(tmp_path)
    key, endpoint = Key.load(allow_client(tmp_path, "board")), Endpoint("127.0.0.1", port)
    header = b'{"dtype": "uint8", "shape": [1, 1]}'
    with watch(f"imagezmq://127.0.0.1:{port}", security=Security(tmp_path)) as (_, frames):
        with connect_client(zmq.REQ, endpoint, None) as stranger:
            stranger.send_multipart([header, b"\1"])
            eventually(lambda: "lacks a key" in caplog.text)
        with connect_client(zmq.REQ, endpoint, key) as board:
            board.send_multipart([header, b"\2"])
            frame = next(frames)
    assert (frame.index, frame.pixels[0, 0]) == (0, 2)


def test_a_revoked_sender_is_cut_off(port, tmp_path, watch, eventually):
    key, endpoint = Key.load(allow_client(tmp_path, "board")), Endpoint("127.0.0.1", port)
    with (
        watch(f"imagezmq://127.0.0.1:{port}", security=Security(tmp_path)),
        connect_client(zmq.REQ, endpoint, key, req_relaxed=1, sndtimeo=1000, rcvtimeo=2000) as board,
    ):

        def answered():
            with suppress(zmq.Again):
                board.send_multipart([b'{"dtype": "uint8", "shape": [1, 1]}', b"\1"])
                return board.recv()

        eventually(answered)
        revoke_client(tmp_path, "board")
        eventually(lambda: not answered())
