"""Options that several commands share for their ZeroMQ sockets."""

from pathlib import Path
from typing import Annotated

import typer

Endpoints = Annotated[
    list[str] | None,
    typer.Argument(metavar="ENDPOINT", help="Where irwatch publishes.  [default: tcp://127.0.0.1:5560]"),
]
Publish = Annotated[
    str | None,
    typer.Option(
        metavar="ENDPOINT", help="Takes three ports from there on.  [default: tcp://127.0.0.1:5560]"
    ),
]
ClientKey = Annotated[
    Path | None, typer.Option("--key", metavar="FILE", help="This client's key, from `irwatch keys`.")
]
Keys = Annotated[
    Path | None,
    typer.Option("--keys", metavar="FOLDER", help="Admit only the clients allowed in this key folder."),
]
TrustedNetwork = Annotated[
    bool, typer.Option("--trusted-network", help="Allow other addresses than loopback without protection.")
]
