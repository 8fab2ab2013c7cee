"""Decides which requests reach the viewer, and tells browsers what its page may do."""

import base64
import hmac
import ipaddress
import socket
import time
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...stream.sockets.endpoints import is_loopback

GUESSES_PER_MINUTE = 10

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Wraps an ASGI app. `host` is the address it listens on, and `host_names` are further names for it."""

    def __init__(self, app: ASGIApp, host: str, host_names: Iterable[str], password: str | None) -> None:
        self._app = app
        self._password = password
        machine = socket.gethostname()
        own_names = [] if is_loopback(host) else [host, machine, f"{machine}.local"]
        self._names = {_host_of(name) for name in ("localhost", *own_names, *host_names)} - {""}
        self._minute = 0
        self._guesses: dict[str, set[str]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        headers = Headers(scope=scope)
        refusal = self._check_site(headers) or self._check_password(headers, (scope["client"] or [""])[0])
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _check_site(self, headers: Headers) -> Response | None:
        # Any web site can point its own name at this machine (DNS rebinding), but it cannot be an address.
        host = headers.get("host", "")
        if _host_of(host) not in self._names and not _is_address(_host_of(host)):
            return PlainTextResponse(
                "The viewer is not known by this name: use its address, or add the name to `host_names` "
                "under [viewer] (or give --host-name).",
                421,
            )
        origin = headers.get("origin")
        foreign = origin is not None and origin.lower().partition("://")[2] != host.lower()
        # Browsers send no Origin for a picture in another site's page. A link to the viewer is harmless.
        embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if foreign or (embedded and headers.get("sec-fetch-dest") != "document"):
            return PlainTextResponse("The viewer answers only its own page.", 403)
        return None

    def _check_password(self, headers: Headers, client: str) -> Response | None:
        if self._password is None:
            return None
        if (minute := int(time.monotonic() // 60)) != self._minute:
            self._minute, self._guesses = minute, {}
        if len(self._guesses.get(client, ())) >= GUESSES_PER_MINUTE:
            return PlainTextResponse("Too many wrong passwords: wait a minute.", 429, {"Retry-After": "60"})
        if credentials := headers.get("authorization"):
            if hmac.compare_digest(_password_in(credentials), self._password.encode()):
                return None
            # Only different guesses count, or a tab left open with an old password would lock its user out.
            self._guesses.setdefault(client, set()).add(credentials)
        challenge = {"WWW-Authenticate": 'Basic realm="irwatch", charset="UTF-8"'}
        return PlainTextResponse("The viewer needs its password, with any user name.", 401, challenge)


def _host_of(authority: str) -> str:
    try:
        return (urlsplit(authority if "://" in authority else f"//{authority}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _password_in(credentials: str) -> bytes:
    scheme, _, encoded = credentials.partition(" ")
    try:
        return base64.b64decode(encoded).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""
