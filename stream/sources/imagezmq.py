"""Frames over ZeroMQ, as the imagezmq package sends them: a JSON header, then an array or a JPEG."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack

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
_PEERS_TO_FREE = 16
_ROLL_CALL = "inproc://roll-call"
_WAKE_MILLISECONDS = int(WAKE_SECONDS * 1000)
_DTYPES = {
    name: np.dtype(name)
    for name in ("uint8", "uint16", ">u2", "int16", "int32", "uint32", "int64", "float32", "float64")
}


_Messages = Iterator[list[bytes]]


class _Header(msgspec.Struct):
    dtype: str | None = None
    shape: tuple[int, ...] = ()


class Hub:
    """The receiving end. Its socket opens at once, so that a port in use is an error for the caller."""

    def __init__(self, name: str, endpoint: Endpoint, subscribe: bool, security: Security) -> None:
        self._name, self._endpoint, self._subscribe, self._security = name, endpoint, subscribe, security
        self._opened: tuple[ExitStack, zmq.Socket, zmq.Socket] | None = self._open()
        self._last_complaint = -math.inf

    def receive(self, closed: threading.Event) -> Pictures:
        (resources, socket, events), self._opened = self._opened or self._open(), None
        with resources:
            for parts in (self._published if self._subscribe else self._requests)(socket, events, closed):
                try:
                    yield _picture(parts)
                except InputError as error:
                    self._complain(str(error))

    def _open(self) -> tuple[ExitStack, zmq.Socket, zmq.Socket]:
        with ExitStack() as resources:
            context = self._context = resources.enter_context(GuardedContext(self._security))
            limits = {"maxmsgsize": MAX_FRAME_BYTES, "rcvhwm": 2}
            if self._subscribe:
                socket = context.connect(zmq.SUB, self._endpoint, subscribe=b"", **limits)
            else:
                socket = context.bind(zmq.ROUTER, self._endpoint, **limits)
                socket.bind(_ROLL_CALL)
            events = resources.enter_context(socket.get_monitor_socket(zmq.EVENT_DISCONNECTED))
            # ZeroMQ blocks for ever on an event that nobody can receive.
            resources.callback(socket.disable_monitor)
            return resources.pop_all(), socket, events

    def _published(self, socket: zmq.Socket, events: zmq.Socket, closed: threading.Event) -> _Messages:
        while not closed.is_set():
            self._context.drop_revoked(socket)
            if socket.poll(_WAKE_MILLISECONDS):
                yield socket.recv_multipart()
            elif events.poll(0):
                # After a message that is too large, ZeroMQ never connects this socket again.
                raise ConnectionError(_hang_up_reason())

    def _requests(self, socket: zmq.Socket, events: zmq.Socket, closed: threading.Event) -> _Messages:
        sender, heard = b"", -math.inf
        called = time.monotonic()
        while not closed.is_set():
            self._context.drop_revoked(socket)
            if socket.poll(_WAKE_MILLISECONDS):
                peer, *parts = socket.recv_multipart()
                if parts == [_ROLL_CALL.encode()]:
                    _free_waiting_senders(socket, peer)
                    continue
                socket.send_multipart([peer, b"", b"OK"])
                if peer != sender and time.monotonic() - heard < _IDLE_SECONDS:
                    self._complain("a second sender shares the port; give each camera a port of its own")
                    continue
                sender, heard = peer, time.monotonic()
                yield parts[1:]
            elif time.monotonic() - max(called, heard) > _IDLE_SECONDS:
                called = time.monotonic()
                with socket.context.socket(zmq.DEALER) as caller:
                    caller.connect(_ROLL_CALL)
                    caller.send_string(_ROLL_CALL)
            while events.poll(0):
                events.recv_multipart()
                sender, heard = b"", -math.inf
                self._complain(_hang_up_reason())

    def _complain(self, reason: str) -> None:
        if time.monotonic() - self._last_complaint > 10:
            self._last_complaint = time.monotonic()
            logger.warning("%s: %s", self._name, reason)


def _free_waiting_senders(socket: zmq.Socket, newest: bytes) -> None:
    """Reply to the peers that connected before `newest`.

    imagezmq has no time-out, so a sender whose frame was lost with its connection waits for ever, and never
    speaks to give its address. But ZeroMQ numbers its peers in order, so one of our own tells theirs.
    A sender that is not waiting discards the reply.
    """
    number = int.from_bytes(newest[1:], "big")
    for earlier in range(number - _PEERS_TO_FREE, number):
        socket.send_multipart([b"\0" + (earlier % 2**32).to_bytes(4, "big"), b"", b"OK"])


def _hang_up_reason() -> str:
    return f"the sender left, lacks a key, or sent over {MAX_FRAME_BYTES >> 20} MB"


def _picture(parts: list[bytes]) -> Picture:
    if len(parts) != 2 or len(parts[0]) > _MAX_HEADER_BYTES:
        raise InputError("a message is not in imagezmq's format of a header and a picture")
    return decode_message(*parts)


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
