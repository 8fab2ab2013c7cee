"""A network camera on loopback: mediamtx as the server, and a video file sent to it at its own speed."""

import base64
import hashlib
import json
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av

from ...stream.sockets.endpoints import Endpoint, free_endpoint

_START_SECONDS = 60


class RtspCamera:
    def __init__(self, folder: Path, program: str = "mediamtx", login: tuple[str, str] | None = None) -> None:
        """With a `login` of username and password, readers have to give it."""
        self._port = Endpoint.parse(free_endpoint()).port
        self.url = f"rtsp://127.0.0.1:{self._port}/thermal"
        reader: dict[str, object] = {"user": "any", "permissions": [{"action": "read"}]}
        if login:
            digest = base64.b64encode(hashlib.sha256(login[1].encode()).digest()).decode()
            reader |= {"user": login[0], "pass": f"sha256:{digest}"}
        settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": [{"user": "any", "permissions": [{"action": "publish"}]}, reader],
            "paths": {"all_others": {}},
        }
        config = folder / f"mediamtx-{self._port}.yml"
        config.write_text(json.dumps(settings), encoding="utf-8")
        self._command = [program, str(config)]

    @contextmanager
    def serving(self) -> Iterator[None]:
        with subprocess.Popen(self._command, stdout=subprocess.DEVNULL) as server:
            self._server = server
            try:
                self._wait_for_port()
                yield
            finally:
                server.kill()

    def kill(self) -> None:
        """End the server in the middle of its streams, with no goodbye."""
        self._server.kill()

    @contextmanager
    def sending(self, video: Path, repeat: bool = True) -> Iterator[threading.Thread]:
        """Sends an H.264 file without B-frames. The thread ends when the file does."""
        stop = threading.Event()
        sender = threading.Thread(target=self._send, args=(video, repeat, stop), daemon=True)
        sender.start()
        try:
            yield sender
        finally:
            stop.set()
            sender.join()

    def _wait_for_port(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self._port)):
                return
            time.sleep(0.05)
        raise TimeoutError("mediamtx did not start")

    def _send(self, video: Path, repeat: bool, stop: threading.Event) -> None:
        with (
            suppress(ConnectionError, EOFError),
            av.open(str(video)) as source,
            av.open(self.url, "w", "rtsp", options={"rtsp_transport": "tcp"}) as server,
        ):
            original = source.streams.video[0]
            stream = server.add_stream_from_template(original)
            packets = [
                (bytes(packet), packet.is_keyframe) for packet in source.demux(original) if packet.size
            ]
            assert original.average_rate
            period, began, sent = 1 / original.average_rate, time.monotonic(), 0
            while (repeat or sent < len(packets)) and not stop.wait(began + sent * period - time.monotonic()):
                data, keyframe = packets[sent % len(packets)]
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = stream, period, keyframe
                packet.pts = packet.dts = sent
                server.mux(packet)
                sent += 1
