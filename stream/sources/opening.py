"""Chooses the reader for a source."""

import os
from functools import partial
from typing import Any

from ..sockets.endpoints import Endpoint
from ..sockets.security import Security
from .files import find_files, read_files
from .imagezmq import Hub
from .live import LiveSource
from .network import parse_address, receive_stream
from .options import SourceOptions, is_path
from .playback import Playback
from .source import Source
from .stdin import StandardInput
from .usb import UsbCamera


def open_source(spec: str | os.PathLike[str], *, security: Security | None = None, **keywords: Any) -> Source:
    """Open a file, folder, glob, camera or stream. The keywords are the fields of `SourceOptions`.

    `security` says who may send frames over ZeroMQ from another machine; by default, nobody.
    """
    options = SourceOptions(**keywords)
    if not isinstance(spec, str) or is_path(spec):
        name = os.fspath(spec)
        files = find_files(name)
        return Playback(name, files, read_files(files, options.raw), options)
    if spec == "-":
        return StandardInput(options)
    scheme, is_address, place = spec.lower().partition("://")
    if not is_address:
        return LiveSource(spec, UsbCamera(spec).receive, options)
    if scheme in ("imagezmq", "imagezmq+sub"):
        hub = Hub(spec, Endpoint.parse(place), scheme == "imagezmq+sub", security or Security())
        return LiveSource(spec, hub.receive, options)
    address = parse_address(spec, options.username, options.password)
    return LiveSource(address.name, partial(receive_stream, address), options)
