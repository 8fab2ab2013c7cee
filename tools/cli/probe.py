"""`irwatch probe`: what a source delivers, or which cameras are attached."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError
from .socket_options import Keys, TrustedNetwork
from .source_options import Fps, Palette, Raw, Username, open_source_or_scenario, password_for


def probe(
    source: Annotated[
        str | None,
        typer.Argument(help="A file, folder, glob, camera or address. Without it, list USB cameras."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    snapshot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the first frame as a picture to look at.")
    ] = None,
    fps: Fps = None,
    raw: Raw = None,
    palette: Palette = "auto",
    username: Username = None,
    keys: Keys = None,
    trusted_network: TrustedNetwork = False,
) -> None:
    """Show a source's size, bit depth, rate and temperatures, or list the attached cameras.

    \b
    Examples:
      irwatch probe
      irwatch probe gate.seq --json
      irwatch probe rtsp://camera.example/thermal --username viewer --snapshot gate.png
    """
    import cv2
    import msgspec

    from ...stream.overlay import to_grey
    from ...stream.sockets.security import Security
    from ...stream.sources.survey import survey

    if source is None:
        if snapshot:
            raise InputError("--snapshot needs a source; `irwatch probe` alone lists the attached cameras")
        _list_cameras(as_json)
        return
    if snapshot and not cv2.haveImageWriter(snapshot.suffix):
        raise InputError(f"{snapshot}: unknown kind of picture; end the name in .png or .jpg")
    with (
        _without_retry_notices(),
        open_source_or_scenario(
            source,
            Security(keys, trusted_network),
            fps=fps,
            raw=raw,
            palette=palette,
            username=username,
            password=password_for(username),
        ) as frames,
    ):
        if snapshot and frames.reads(snapshot):
            raise InputError(f"{snapshot} is part of the source; save the snapshot under another name")
        facts, first = survey(frames)
    if snapshot:
        snapshot.write_bytes(cv2.imencode(snapshot.suffix, to_grey(first.pixels))[1].tobytes())
    if as_json:
        print(json.dumps(msgspec.to_builtins(facts)))
    else:
        print(facts.describe())


@contextmanager
def _without_retry_notices() -> Iterator[None]:
    """A camera that is offline is an error here, not something to try again."""
    logger = logging.getLogger("irwatch.stream.sources.live")
    logger.disabled = True
    try:
        yield
    finally:
        logger.disabled = False


def _list_cameras(as_json: bool) -> None:
    from ...stream.sources.usb import attached_cameras

    cameras = [
        {"source": f"usb:{number}", "name": name, "model": model.names[0] if model else None}
        for number, name, model in attached_cameras()
    ]
    if as_json:
        print(json.dumps(cameras))
        return
    for camera in cameras:
        print(f"{camera['source']:8}{camera['name']}  ({camera['model'] or 'read as 8-bit video'})")
    if not cameras:
        print("No USB camera is attached.")
