"""What several commands share about their source: its options, and how it is opened."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ...stream.sockets.security import Security
    from ...stream.sources import Source

Fps = Annotated[
    float | None,
    typer.Option("--fps", metavar="N", help="Frames a second, in place of the source's own times."),
]
Raw = Annotated[
    str | None,
    typer.Option(
        "--raw", metavar="SIZE", help="Size of headerless frames: 640x512, or 640x512:8 for 8 bits."
    ),
]
Palette = Annotated[
    str, typer.Option("--palette", metavar="NAME", help="The colour palette: auto, none, ironbow, jet, ...")
]
Username = Annotated[
    str | None,
    typer.Option(
        "--username", metavar="NAME", help="The camera's login; set IRWATCH_PASSWORD to its password."
    ),
]


def password_for(username: str | None) -> str | None:
    return os.environ.get("IRWATCH_PASSWORD") if username else None


def open_source_or_scenario(source: str, security: "Security", **options: Any) -> "Source":
    from ...stream.sources import is_path, open_source

    if is_path(source) and source.lower().endswith(".toml"):
        from ..simulator.playback import open_scenario

        return open_scenario(Path(source), **options)
    return open_source(source, security=security, **options)
