"""One address names three sockets: messages on its port, pictures on the next, requests on the third."""

import ipaddress
import re
import socket
from contextlib import ExitStack
from typing import NamedTuple

from ...errors import InputError

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5560"


class Endpoint(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        found = re.fullmatch(
            r"(?:tcp://)?(\*|\[[0-9a-fA-F:.]+\]|\w[\w.-]*):(\d{1,5})/?", text.strip(), re.ASCII
        )
        if not found or not 0 < int(found[2]) <= 65533:
            raise InputError(
                f"{text!r} is not an endpoint: write it like {DEFAULT_ENDPOINT}, port 1 to 65533"
            )
        return cls("127.0.0.1" if found[1].lower() == "localhost" else found[1], int(found[2]))

    def __str__(self) -> str:
        return f"tcp://{self.host}:{self.port}"

    @property
    def pictures(self) -> "Endpoint":
        return self._replace(port=self.port + 1)

    @property
    def requests(self) -> "Endpoint":
        return self._replace(port=self.port + 2)

    @property
    def local(self) -> "Endpoint":
        """Where this machine reaches a socket that is bound here."""
        return self._replace(
            host={"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(self.host, self.host)
        )


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach `host`. Names are not resolved, since their meaning can change."""
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def free_endpoint() -> str:
    """A loopback endpoint whose three ports are free just now."""
    while True:
        with ExitStack() as held:
            port = held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            try:
                for neighbour in (port + 1, port + 2):
                    held.enter_context(socket.create_server(("127.0.0.1", neighbour)))
            except (OSError, OverflowError):
                continue
            return f"tcp://127.0.0.1:{port}"
