"""RTSP and HTTP streams."""

import re
import sys
import threading
import time
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

import av

from ...errors import InputError
from .live import STALL_SECONDS, LoginRefused
from .picture import Pictures
from .video import ANY_METADATA, DECODER_OPTIONS, decode

SCHEMES = ("rtsp", "rtsps", "http", "https")
_OPTIONS = DECODER_OPTIONS | {
    # UDP loses packets, and waits for a time-out wherever a firewall drops them.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "protocol_whitelist": "http,https,tcp,tls,httpproxy",
    # FFmpeg would otherwise study seconds of video before it hands over the first frame.
    "probesize": "32",
    "fpsprobesize": "0",
}
# FFmpeg cuts "user:password" off after this many characters.
_MAX_LOGIN = 127
_SECRET_PARAMETER = re.compile(r"(pass|pw|psw|token|key|auth|secret|sig)([a-z]*=)[^&]*", re.IGNORECASE)


class Address(NamedTuple):
    name: str
    """Safe to print."""
    url: str
    """Holds the password."""


class _ExitGuard:
    """Keeps a reader that is still waiting on a camera from crashing the process as it ends.

    PyAV's time-out enters Python ten times a second. During Python's shutdown that only ends the thread,
    but afterwards it is a crash. So the shutdown, which deletes this object, is held open for a moment.
    """

    def __init__(self) -> None:
        self.readers: set[int] = set()
        self._sleep = time.sleep
        # The shutdown empties only the modules that something still refers to.
        self._module = sys.modules[__name__]

    def __del__(self) -> None:
        if self.readers:
            self._sleep(0.4)


_exit_guard = _ExitGuard()


def parse_address(spec: str, username: str | None, password: str | None) -> Address:
    """A password may be typed into the address as it is, since the login is taken to end at the last @."""
    scheme, _, rest = spec.strip().partition("://")
    login, _, place = rest.rpartition("@")
    # An @ in the path or query of an address that has no login.
    if "/" in login.partition(":")[0]:
        login, place = "", rest
    typed_username, _, typed_password = login.partition(":")
    username = unquote(typed_username) if username is None else username
    password = unquote(typed_password) if password is None else password
    scheme = scheme.lower()
    try:
        parts = urlsplit(f"{scheme}://{place}")
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError(
            f"the {scheme} address has no valid host and port; write {scheme}://HOST/PATH"
        ) from None
    name = _SECRET_PARAMETER.sub(r"\1\2***", f"{scheme}://{place}")
    if scheme not in SCHEMES:
        raise InputError(f"{name}: unknown kind of address; use {', '.join(SCHEMES)} or imagezmq")
    if password and not username:
        raise InputError(f"{name}: there is a password but no username; give both")
    login = f"{quote(username, safe='')}:{quote(password, safe='!$&()*,;=:')}"
    if len(login) > _MAX_LOGIN:
        raise InputError(f"{name}: the username and password are too long; use under {_MAX_LOGIN} characters")
    return Address(name, f"{scheme}://{login}@{place}" if username else f"{scheme}://{place}")


def receive_stream(address: Address, closed: threading.Event) -> Pictures:
    # Only the set: this frame outlives the shutdown, and must not keep the guard alive.
    readers = _exit_guard.readers
    readers.add(threading.get_ident())
    try:
        timeout = (STALL_SECONDS, STALL_SECONDS)
        with av.open(address.url, options=_OPTIONS, timeout=timeout, **ANY_METADATA) as container:
            if container.format.name != "rtsp" and container.duration and (container.size or 0) > 0:
                raise InputError("it is a file, not a live stream; download it, and give its path")
            # Motion JPEG has no clock, and FFmpeg makes one up.
            timed = "jpeg" not in container.format.name
            for picture in decode(container, address.name):
                yield picture if timed else picture._replace(time=None)
    except (av.HTTPUnauthorizedError, av.HTTPForbiddenError):
        raise LoginRefused("the camera refused the login; check the username and password") from None
    except av.ExitError:
        raise ConnectionError("the camera does not answer") from None
    except av.FFmpegError as error:
        # Only the reason: the whole text has the address with its password.
        raise ConnectionError(error.strerror) from None
    finally:
        readers.discard(threading.get_ident())
