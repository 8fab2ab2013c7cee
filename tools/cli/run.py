"""`irwatch run`: watch one source, or all the cameras of a site file."""

from pathlib import Path
from typing import Annotated

import typer

from .socket_options import Keys, Publish, TrustedNetwork
from .source_options import Fps, Palette, Raw, Username, password_for


def run(
    source: Annotated[
        str | None,
        typer.Argument(metavar="SOURCE", help="A file, folder, glob, scenario, rtsp:// address, usb:0 or -."),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A site file with cameras and their rules.")
    ] = None,
    jsonl: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the messages there, one a line; - prints them.")
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(metavar="FILE.mp4", help="Write a video with the detections drawn in.")
    ] = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE.irw", help="Save the frames without loss, to run them again.")
    ] = None,
    view: Annotated[bool, typer.Option("--view", help="Serve the viewer page.")] = False,
    store: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Store events there. Live cameras use your data folder otherwise."
        ),
    ] = None,
    publish: Publish = None,
    no_publish: Annotated[bool, typer.Option("--no-publish", help="Open no sockets.")] = False,
    wait_for_subscriber: Annotated[
        bool,
        typer.Option(
            "--wait-for-subscriber", help="Start once somebody listens; a recording keeps their pace."
        ),
    ] = False,
    keys: Keys = None,
    trusted_network: TrustedNetwork = False,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A model from `irwatch train`.")] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The camera's name.  [default: the file's]")
    ] = None,
    stills: Annotated[bool, typer.Option("--stills", help="The frames are unrelated pictures.")] = False,
    realtime: Annotated[bool, typer.Option("--realtime", help="Play a recording at its own speed.")] = False,
    fps: Fps = None,
    raw: Raw = None,
    palette: Palette = "auto",
    username: Username = None,
) -> None:
    """Find, name and track what is in view, and publish it.

    \b
    Examples:
      irwatch run gate.mp4 --jsonl gate.jsonl --overlay marked.mp4
      irwatch run rtsp://camera.example/thermal --view
      irwatch run --config site.toml
    """
    from contextlib import ExitStack

    from msgspec.structs import replace

    from ...errors import InputError
    from ...stream.config import Site, StoreConfig, ViewerConfig, load_config
    from ...stream.service.outputs import check_outputs
    from ...stream.store.database import FILE_NAME
    from .cameras import choose_cameras, open_cameras
    from .session import run_session

    if publish and no_publish:
        raise InputError("--publish and --no-publish contradict each other: give one")
    site = load_config(config) if config else Site()
    # Trying a site's rules on other footage must not fill its store or ring its phones.
    if source is not None:
        site = replace(site, store=False if site.store is False else None, mqtt=None, viewer=None)
    given = {"fps": fps, "realtime": realtime or None, "raw": raw, "username": username}
    given |= {"palette": None if palette == "auto" else palette, "password": password_for(username)}
    options = {option: value for option, value in given.items() if value is not None}
    site = replace(
        site,
        cameras=choose_cameras(site, source, name, options, model),
        publish=False if no_publish else publish or site.publish,
        store=replace(site.store or StoreConfig(), folder=store) if store else site.store,
        viewer=site.viewer or (ViewerConfig() if view else None),
        security=replace(
            site.security,
            keys=keys or site.security.keys,
            trusted_network=trusted_network or site.security.trusted_network,
        ),
    )
    with ExitStack() as stack:
        cameras = open_cameras(site, stack, stills=stills, overlay=overlay, record=record)
        inputs = [config, site.security.own_key, *(camera.model for camera in site.cameras.values())]
        inputs.append((site.store or StoreConfig()).folder / FILE_NAME)
        check_outputs(cameras, jsonl, [path for path in inputs if path])
        run_session(cameras, site, jsonl=jsonl, wait_for_subscriber=wait_for_subscriber)
