"""`irwatch keys`: who may connect from other machines."""

from pathlib import Path
from typing import Annotated

import typer


def keys(
    folder: Annotated[Path, typer.Argument(help="The key folder; made if it is missing.")],
    allow: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Make a key for a new client.")
    ] = None,
    revoke: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Withdraw a client's key.")] = None,
) -> None:
    """Make, list and revoke keys for connections between machines.

    \b
    Example:
      irwatch keys site-keys --allow laptop
    """
    from ...stream.sockets.keys import allow_client, allowed_keys, create_server_key, revoke_client

    for name in revoke or []:
        revoke_client(folder, name)
        print(f"Revoked {name}.")
    create_server_key(folder)
    for name in allow or []:
        print(f"Made {allow_client(folder, name)}. It is secret: move it to the machine of {name}.")
    print("Allowed:", ", ".join(allowed_keys(folder)) or "nobody yet; add a client with --allow NAME")
