"""Runs the viewer on a thread of its own."""

import logging
import os
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn

from ...errors import InputError
from ...stream.config import ViewerConfig, user_data_folder
from ...stream.sockets.endpoints import is_loopback
from .api import Api
from .corrections import Corrections
from .guard import Guard
from .pictures import Pictures
from .site import Site

PASSWORD_VARIABLE = "IRWATCH_VIEWER_PASSWORD"
MIN_PASSWORD_LENGTH = 8

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


@contextmanager
def serve_viewer(
    endpoints: Sequence[str], config: ViewerConfig, key: Path | None = None, trusted_network: bool = False
) -> Iterator[str]:
    """Serve the cameras that publish at `endpoints`, and give the page's address. `key` is a client key."""
    host = {"*": "0.0.0.0", "": "0.0.0.0"}.get(config.host, config.host.strip("[]"))
    password = _password(config, host, trusted_network)
    corrections = Corrections(config.corrections or user_data_folder() / "corrections")
    with ExitStack() as stack:
        site = stack.enter_context(closing(Site(endpoints, key)))
        pictures = stack.enter_context(closing(Pictures(site)))
        app = Guard(Api(site, pictures, corrections).app(), host, config.host_names, password)
        server = _server(app, config)
        listener = stack.enter_context(_listen(host, config.port))
        thread = threading.Thread(target=server.run, args=([listener],), name="viewer", daemon=True)
        address, port = _EVERY_ADDRESS.get(host, host), listener.getsockname()[1]
        thread.start()
        try:
            scheme = "https" if config.certificate else "http"
            yield f"{scheme}://{f'[{address}]' if ':' in address else address}:{port}/"
        finally:
            server.should_exit = True
            thread.join()


def _password(config: ViewerConfig, host: str, trusted_network: bool) -> str | None:
    password = config.password or os.environ.get(PASSWORD_VARIABLE)
    # A host name on a loopback address means a proxy, which opens the viewer to others just the same.
    outside = [name for name in (host, *config.host_names) if not is_loopback(name)]
    if outside and not password and not trusted_network:
        raise InputError(
            f"the viewer at {outside[0]} is open to other machines, so it needs a password: set "
            f"{PASSWORD_VARIABLE} or `password` under [viewer], or declare a trusted network"
        )
    if password and len(password) < MIN_PASSWORD_LENGTH:
        raise InputError(f"the viewer's password is too short: use {MIN_PASSWORD_LENGTH} characters or more")
    return password or None


def _server(app: Guard, config: ViewerConfig) -> uvicorn.Server:
    if config.private_key and not config.certificate:
        raise InputError("the viewer has a `private_key` but no `certificate`: give both, or neither")
    # Its warnings are about malformed requests, with which any passer-by could fill the log.
    settings = uvicorn.Config(
        app,
        log_config=None,
        log_level=logging.ERROR,
        lifespan="off",
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=15,
        ssl_certfile=config.certificate,
        ssl_keyfile=config.private_key,
    )
    try:
        settings.load()
    except OSError as error:
        cause = "they are no matching PEM pair" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"the viewer cannot use the certificate {config.certificate} with the key "
            f"{config.private_key or config.certificate}: {cause}; check both files"
        ) from None
    return uvicorn.Server(settings)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"the viewer cannot listen on {host} port {port}: {cause}; choose another port or address"
        ) from None
    # Connections inherit this. Without it, each answer's body waits 40 ms for the headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
