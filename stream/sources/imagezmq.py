"""Frames over ZeroMQ, as the imagezmq package sends them: a JSON header, then an array or a JPEG."""

import logging
import math
import threading
import time
from collections.abc import Iterator

import msgspec
import numpy as np
import zmq

from ...errors import InputError
from ..sockets.endpoints import Endpoint
from ..sockets.security import GuardedContext, Security
from .images import decode_image
from .picture import MAX_FRAME_BYTES, Picture, Pictures, check_layout
from .source import WAKE_SECONDS

logger = logging.getLogger(__name__)

_MAX_HEADER_BYTES = 65536
# After this much silence, a sender may be waiting for a lost reply, or another may take its place.
_IDLE_SECONDS = 1.0
_DTYPES = {
    name: np.dtype(name)
    for name in ("uint8", "uint16", ">u2", "int16", "int32", "uint32", "int64", "float32", "float64")
}


class _Header(msgspec.Struct):
    dtype: str | None = None
    shape: tuple[int, ...] = ()


class Hub:
    """The receiving end. Its socket opens at once, so that a port in use is an error for the caller."""

    def __init__(self, name: str, endpoint: Endpoint, subscribe: bool, security: Security) -> None:
        self._name, self._endpoint, self._subscribe, self._security = name, endpoint, subscribe, security
        self._opened: tuple[GuardedContext, zmq.Socket, zmq.Socket] | None = self._open()
        self._last_complaint = -math.inf

    def receive(self, closed: threading.Event) -> Pictures:
        (context, socket, hang_ups), self._opened = self._opened or self._open(), None
        sender, heard = None, -math.inf
        with context, hang_ups:
            for parts in self._messages(socket, hang_ups, closed):
                connection = parts[-1].get(zmq.SRCFD)
                if connection != sender and time.monotonic() - heard < _IDLE_SECONDS:
                    self._complain("a second sender shares the port; give each camera a port of its own")
                    continue
                sender, heard = connection, time.monotonic()
                try:
                    yield _picture(parts if self._subscribe else parts[1:])
                except InputError as error:
                    self._complain(str(error))

    def _open(self) -> tuple[GuardedContext, zmq.Socket, zmq.Socket]:
        context = GuardedContext(self._security)
        try:
            if self._subscribe:
                socket = context.connect(
                    zmq.SUB, self._endpoint, maxmsgsize=MAX_FRAME_BYTES, rcvhwm=2, subscribe=b""
                )
            else:
                # Unlike REP, DEALER may reply unasked, which frees a sender whose request died with a hub.
                socket = context.bind(zmq.DEALER, self._endpoint, maxmsgsize=MAX_FRAME_BYTES, rcvhwm=2)
        except InputError:
            context.close()
            raise
        return context, socket, socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)

    def _messages(
        self, socket: zmq.Socket, hang_ups: zmq.Socket, closed: threading.Event
    ) -> Iterator[list[zmq.Frame]]:
        replied = time.monotonic()
        while not closed.is_set():
            parts = socket.recv_multipart(copy=False) if socket.poll(int(WAKE_SECONDS * 1000)) else None
            due = parts or time.monotonic() - replied > _IDLE_SECONDS
            if due and not self._subscribe and socket.poll(0, zmq.POLLOUT):
                socket.send_multipart([b"", b"OK"], zmq.NOBLOCK)
                replied = time.monotonic()
            if parts:
                yield parts
            elif hang_ups.poll(0):
                hang_ups.recv_multipart()
                reason = f"the sender left, lacks a key, or sent over {MAX_FRAME_BYTES >> 20} MB"
                # After a message that is too large, ZeroMQ never connects this socket again.
                if self._subscribe:
                    raise ConnectionError(reason)
                self._complain(reason)

    def _complain(self, reason: str) -> None:
        if time.monotonic() - self._last_complaint > 10:
            self._last_complaint = time.monotonic()
            logger.warning("%s: %s", self._name, reason)


def _picture(parts: list[zmq.Frame]) -> Picture:
    if len(parts) != 2 or len(parts[0]) > _MAX_HEADER_BYTES:
        raise InputError("a message is not in imagezmq's format of a header and a picture")
    return decode_message(parts[0].bytes, parts[1].bytes)


def decode_message(text: bytes, data: bytes) -> Picture:
    try:
        header = msgspec.json.decode(text, type=_Header)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise InputError("a message's header is not imagezmq's JSON") from None
    if header.dtype is None:
        return decode_image(data)
    if (dtype := _DTYPES.get(header.dtype)) is None:
        raise InputError(f"a frame of type {header.dtype!r:.20} cannot be used; send uint8 or uint16")
    check_layout(header.shape, dtype)
    if math.prod(header.shape) * dtype.itemsize != len(data):
        raise InputError(f"a frame of {header.shape} {dtype} came with {len(data)} bytes")
    return Picture(np.frombuffer(data, dtype).reshape(header.shape))
