"""Every ZeroMQ socket is made here, so that none is open to the network by accident."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import zmq

from ...errors import InputError
from .endpoints import Endpoint, is_loopback
from .keys import Key, allowed_keys, server_key_file

_RECHECK_MILLISECONDS = 500
_FAILURES_TO_WARN = 100


class Security(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Who may talk to this process from beyond the machine. By default, nobody."""

    keys: Path | None = None
    """A folder made by `irwatch keys`. With it, every socket demands an allowed key."""
    trusted_network: bool = False
    """Allows sockets on other addresses than loopback without keys."""

    @property
    def own_key(self) -> Path | None:
        """The key with which this machine's own programs, such as the viewer, connect."""
        return server_key_file(self.keys) if self.keys else None


class PortInUse(InputError):
    pass


@dataclass(slots=True)
class _Attachment:
    address: str
    listening: bool
    revocations: int
    """How many keys had been revoked when the socket last dropped its peers."""
    failures: int = 0
    attached: bool = True


class GuardedContext:
    """A ZeroMQ context whose sockets admit only whom `security` allows.

    Its sockets play CURVE's server whether they bind or connect, so every peer uses a client's key.
    """

    def __init__(self, security: Security) -> None:
        self._security = security
        self._key = Key.load(security.own_key) if security.own_key else None
        self._context = zmq.Context()
        self._sockets: list[zmq.Socket] = []
        self._attachments: dict[zmq.Socket, _Attachment] = {}
        self._admitted: set[str] = set()
        self._revocations = 0
        if self._key:
            _authenticate(self._context, self)

    def bind(self, kind: int, endpoint: Endpoint, **options: int | bytes) -> zmq.Socket:
        """A listening socket. `options` are socket attributes, such as `rcvhwm=2`."""
        socket = self._socket(kind, endpoint, options)
        try:
            socket.bind(str(endpoint))
        except zmq.ZMQError as error:
            if error.errno == zmq.EADDRINUSE:
                raise PortInUse(
                    f"{endpoint} is in use: stop the program that has it, or choose another port"
                ) from None
            cause = zmq.strerror(error.errno or 0)
            raise InputError(
                f"cannot listen on {endpoint}: {cause}; give an address of this machine"
            ) from None
        self._attachments[socket] = _Attachment(socket.get_string(zmq.LAST_ENDPOINT), True, self._revocations)
        return socket

    def connect(self, kind: int, endpoint: Endpoint, **options: int | bytes) -> zmq.Socket:
        socket = _connect(self._socket(kind, endpoint, options), endpoint)
        self._attachments[socket] = _Attachment(str(endpoint), False, self._revocations)
        return socket

    def drop_revoked(self, socket: zmq.Socket) -> None:
        """The socket's own thread calls this often.

        ZeroMQ cannot hang up on one peer. So it hangs up on all, and those still allowed come back.
        """
        one = self._attachments[socket]
        if one.attached and one.revocations < self._revocations:
            one.attached, one.revocations = False, self._revocations
            (socket.unbind if one.listening else socket.disconnect)(one.address)
        if not one.attached:
            try:
                (socket.bind if one.listening else socket.connect)(one.address)
                one.attached, one.failures = True, 0
            except zmq.ZMQError as error:  # The port is free only a moment later.
                one.failures += 1
                if one.failures == _FAILURES_TO_WARN:
                    logging.getLogger(__name__).warning("Cannot return to %s: %s", one.address, error)

    def callback(self, domain: str, key: bytes) -> bool:
        """Asked by the authenticator at each connection, so a change of the list needs no restart."""
        try:
            allowed = self._allowed() & {key.decode()}
        except OSError as error:
            logging.getLogger(__name__).warning(
                "A client was refused, since the allowed keys cannot be read: %s", error
            )
            return False
        self._admitted |= allowed
        return bool(allowed)

    def note_revocations(self) -> None:
        with suppress(OSError):
            if revoked := self._admitted - self._allowed():
                self._admitted -= revoked
                self._revocations += 1

    def close(self) -> None:
        """Close every socket, and wait as long as their `linger` says for unsent messages."""
        for socket in self._sockets:
            socket.close()
        self._context.term()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _allowed(self) -> set[str]:
        assert self._key and self._security.keys
        return {self._key.public, *allowed_keys(self._security.keys).values()}

    def _socket(self, kind: int, endpoint: Endpoint, options: dict[str, int | bytes]) -> zmq.Socket:
        if not (self._key or self._security.trusted_network or is_loopback(endpoint.host)):
            raise InputError(
                f"{endpoint} reaches beyond this machine, so it needs keys: run `irwatch keys FOLDER` and "
                "give --keys FOLDER, or declare --trusted-network (in a config, both go under [security])"
            )
        if self._key:
            options = options | {"curve_secretkey": self._key.secret.encode(), "curve_server": True}
        socket = _new_socket(self._context, kind, endpoint, options)
        self._sockets.append(socket)
        return socket


def _authenticate(context: zmq.Context, judge: GuardedContext) -> None:
    """Ask `judge` about each client's key until the context ends.

    pyzmq's own thread for this needs an event loop that can watch sockets, which Windows's cannot.
    """
    import asyncio  # Slow to load, and subscribers can do without it.

    from zmq.auth import Authenticator

    authenticator = Authenticator(context)
    authenticator.configure_curve_callback(credentials_provider=judge)
    authenticator.start()

    def answer() -> None:
        # No other error may close the socket: without it, ZeroMQ admits everybody.
        try:
            while True:
                if authenticator.zap_socket.poll(_RECHECK_MILLISECONDS):
                    asyncio.run(authenticator.handle_zap_message(authenticator.zap_socket.recv_multipart()))
                judge.note_revocations()
        except zmq.ContextTerminated:
            authenticator.stop()

    threading.Thread(target=answer, name="keys", daemon=True).start()


def connect_client(kind: int, endpoint: Endpoint, key: Key | None, **options: int | bytes) -> zmq.Socket:
    """A socket that connects to a service, with a client's key if the service demands one."""
    if key:
        options = options | {
            "curve_publickey": key.public.encode(),
            "curve_secretkey": key.secret.encode(),
            "curve_serverkey": key.server.encode(),
        }
    return _connect(_new_socket(zmq.Context.instance(), kind, endpoint, options), endpoint.local)


def _new_socket(
    context: zmq.Context, kind: int, endpoint: Endpoint, options: dict[str, int | bytes]
) -> zmq.Socket:
    socket = context.socket(kind)
    # TCP's keep-alive finds a peer that lost power. ZeroMQ's own heartbeat would also cut off a paused one.
    defaults = {
        "linger": 0,
        "tcp_keepalive": 1,
        "tcp_keepalive_idle": 10,
        "tcp_keepalive_intvl": 5,
        "tcp_keepalive_cnt": 3,
    }
    for name, value in {**defaults, "ipv6": endpoint.host.startswith("["), **options}.items():
        setattr(socket, name, value)
    return socket


def _connect(socket: zmq.Socket, endpoint: Endpoint) -> zmq.Socket:
    try:
        socket.connect(str(endpoint))
    except zmq.ZMQError as error:
        socket.close()
        raise InputError(
            f"cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}; check the address"
        ) from None
    return socket
