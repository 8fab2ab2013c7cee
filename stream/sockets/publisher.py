"""The sending end of the message and picture sockets."""

import math
import threading
import time

import zmq

from .endpoints import Endpoint
from .security import GuardedContext

# Ten seconds of sixteen cameras. Past it a subscriber loses messages, and fetches the events among them.
_QUEUED_MESSAGES = 5000
# A subscription is a topic, and CURVE's handshake is smaller than this too.
_MAX_INCOMING_BYTES = 4096

# Plain numbers, because pyzmq's enums cost more than a send does.
_LAST, _MORE = int(zmq.DONTWAIT), int(zmq.DONTWAIT | zmq.SNDMORE)


class Publisher:
    """A socket that any thread can send on, and that knows what its subscribers want.

    Senders take turns under a lock. Handing each message to a thread of the socket's own would take a
    wake-up, which costs more than the send; ZeroMQ's I/O thread does the network's work either way.
    """

    def __init__(
        self, context: GuardedContext, endpoint: Endpoint, stop: threading.Event, **options: int
    ) -> None:
        self._context = context
        self._socket = context.bind(
            zmq.XPUB, endpoint, xpub_verbose=1, maxmsgsize=_MAX_INCOMING_BYTES, **options
        )
        self._stop = stop
        self._lock = threading.Lock()
        self._prefixes: tuple[bytes, ...] = ()
        self._lossless = False

    @classmethod
    def for_messages(cls, context: GuardedContext, endpoint: Endpoint, stop: threading.Event) -> "Publisher":
        return cls(context, endpoint, stop, sndhwm=_QUEUED_MESSAGES)

    @classmethod
    def for_pictures(
        cls, context: GuardedContext, endpoint: Endpoint, stop: threading.Event, cameras: int
    ) -> "Publisher":
        # Short queues, here and in the kernel, so that few stale pictures wait for a slow viewer.
        return cls(context, endpoint.pictures, stop, sndhwm=4 * cameras, sndbuf=128_000)

    @property
    def has_subscribers(self) -> bool:
        return bool(self._prefixes)

    def wants(self, topic: bytes) -> bool:
        return topic.startswith(self._prefixes)

    def take_subscriptions(self) -> bool:
        """Note who has come and gone since the last call, and say whether anybody came."""
        came = False
        with self._lock:
            self._context.drop_revoked(self._socket)
            prefixes = set(self._prefixes)
            for _ in range(1000):  # A flood of subscriptions must not keep the cameras from sending.
                try:
                    notice = self._socket.recv(_LAST)
                except zmq.Again:
                    break
                if notice.startswith(b"\x01"):
                    prefixes.add(notice[1:])
                    came = True
                elif notice.startswith(b"\x00"):
                    prefixes.discard(notice[1:])
            self._prefixes = tuple(prefixes)
        return came

    def send(self, *parts: bytes, patience: float = 0.0) -> None:
        """Wait up to `patience` seconds for subscribers whose queue is full, then send without them."""
        deadline = time.monotonic() + patience if patience else -math.inf
        while not self._try(parts, lossless=time.monotonic() < deadline and not self._stop.is_set()):
            time.sleep(0.001)

    def linger(self, seconds: float | None) -> None:
        """How long closing waits for queued messages to leave; None for as long as it takes."""
        with self._lock:
            self._socket.linger = -1 if seconds is None else round(seconds * 1000)

    def _try(self, parts: tuple[bytes, ...], lossless: bool) -> bool:
        with self._lock:
            if lossless != self._lossless:
                self._socket.xpub_nodrop = self._lossless = lossless
            try:
                for part in parts[:-1]:
                    self._socket.send(part, _MORE)
            except zmq.Again:  # Only ever at the first part: queues count whole messages.
                return False
            self._socket.send(parts[-1], _LAST)
            return True
