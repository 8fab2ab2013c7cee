"""Options that several commands share for their source."""

from typing import Annotated

import typer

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
