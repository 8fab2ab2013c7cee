"""`irwatch view`: the web viewer for services that run elsewhere."""

from pathlib import Path
from typing import Annotated

import typer

from .socket_options import ClientKey, Endpoints, TrustedNetwork


def view(
    endpoints: Endpoints = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Where to listen. Beyond loopback, set IRWATCH_VIEWER_PASSWORD.  [default: 127.0.0.1]",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="0 picks a free one.  [default: 8560]")
    ] = None,
    host_name: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A further name by which browsers reach the viewer."),
    ] = None,
    corrections: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Where corrected crops go.  [default: in the user's data folder]"
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Take the endpoint, the key and [viewer] from a site file."),
    ] = None,
    key: ClientKey = None,
    trusted_network: TrustedNetwork = False,
) -> None:
    """Show running cameras, their events and their counts in a browser.

    The same port serves /metrics for Prometheus, and /health.

    \b
    Examples:
      irwatch view
      irwatch view tcp://north:5560 tcp://south:5560 --key laptop.key
    """
    import signal
    import time
    from contextlib import suppress

    from msgspec.structs import replace

    from ...stream.config import Site, ViewerConfig, load_config
    from ...stream.sockets.endpoints import DEFAULT_ENDPOINT
    from ..viewer import serve_viewer

    site = load_config(config) if config else Site()
    given = {"host": host, "port": port, "host_names": host_name or None, "corrections": corrections}
    settings = replace(site.viewer or ViewerConfig(), **{k: v for k, v in given.items() if v is not None})
    endpoints = endpoints or [site.publish or DEFAULT_ENDPOINT]
    key, trusted_network = key or site.security.own_key, trusted_network or site.security.trusted_network

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serve_viewer(endpoints, settings, key, trusted_network) as url:
        print(f"Viewer: {url}  (Ctrl-C stops it)", flush=True)
        while True:
            time.sleep(1)
