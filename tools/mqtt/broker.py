"""How to reach the broker, and one voice for all cameras when that fails."""

import hashlib
import logging
import re
import socket
import ssl

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from ...errors import InputError
from ...stream.config import MqttConfig

log = logging.getLogger(__name__)

# The broker sends the last will after one and a half times this much silence.
_KEEPALIVE_SECONDS = 15


class Broker:
    def __init__(self, config: MqttConfig) -> None:
        self.prefix = config.prefix.rstrip("/")
        self.home_assistant = config.home_assistant
        if not self.prefix.isprintable() or not re.fullmatch(r"[^$#+][^#+]{0,199}", self.prefix):
            raise InputError(
                f"{config.prefix!r} cannot be the MQTT prefix: "
                "use up to 200 characters, without #, + or a leading $"
            )
        if not re.fullmatch(
            r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*", config.host
        ):
            raise InputError(
                "`host` under [mqtt] is not a name or address: give port and password their own keys"
            )
        if config.port == 0:
            raise InputError("`port` under [mqtt] cannot be 0: leave it out for the usual port")
        if config.password is not None and config.username is None:
            raise InputError("[mqtt] has a `password` but no `username`: MQTT needs both")
        self._config = config
        self._tls = _tls_context(config) if config.tls or config.ca_file else None
        self._port = config.port or (8883 if self._tls else 1883)
        self._problem: str | None = None

    def new_client(self, camera: str) -> mqtt.Client:
        """A client that connects, and connects again, once its loop is started."""
        # With the same id, a new connection ends a dead one, whose will would otherwise come later.
        identity = hashlib.sha256(f"{socket.gethostname()}/{self.prefix}/{camera}".encode()).hexdigest()
        client = mqtt.Client(CallbackAPIVersion.VERSION2, client_id=f"irwatch{identity[:16]}")
        if self._config.username is not None:
            client.username_pw_set(self._config.username, self._config.password)
        if self._tls:
            client.tls_set_context(self._tls)
        client.reconnect_delay_set(1, 4)
        client.connect_async(self._config.host, self._port, _KEEPALIVE_SECONDS)
        return client

    @property
    def has_problem(self) -> bool:
        return self._problem is not None

    def report(self, problem: str | None) -> None:
        """Log a problem with the connection, or its end, when it is news."""
        earlier, self._problem = self._problem, problem
        place = f"{self._config.host} port {self._port}"
        if problem and problem != earlier:
            log.warning("MQTT broker %s: %s. Events wait until it is reached.", place, problem.rstrip("."))
        elif earlier and not problem:
            log.info("MQTT broker %s: connected.", place)


def _tls_context(config: MqttConfig) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise InputError(
            f"cannot use {config.ca_file} as the MQTT `ca_file`: {cause}; check the file"
        ) from None
