"""`irwatch train`: teach a model new objects."""

from pathlib import Path
from typing import Annotated

import typer

from .source_options import Palette, Raw


def train(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="Where to save the model.")],
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[INPUT]...", help="Folders with a folder of pictures for each class, or recordings."
        ),
    ] = None,
    labels: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="MOTChallenge labels (gt.txt or CVAT's ZIP), one for each recording."
        ),
    ] = None,
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="NAME", help="Use only these classes of the labels."),
    ] = None,
    tracks: Annotated[
        str | None, typer.Option(metavar="LIST", help="Use only these tracks of the labels, as 3,35-37.")
    ] = None,
    mesh: Annotated[Path | None, typer.Option(metavar="FILE", help="Render this 3-D model.")] = None,
    length: Annotated[float | None, typer.Option(metavar="METRES", help="The mesh's real length.")] = None,
    up: Annotated[str, typer.Option(metavar="AXIS", help="The mesh's axis that points up.")] = "+y",
    forward: Annotated[str, typer.Option(metavar="AXIS", help="The mesh's axis that points ahead.")] = "+z",
    actors: Annotated[
        list[str] | None,
        typer.Option("--actor", metavar="KIND", help="Render a built-in actor, such as helicopter."),
    ] = None,
    views: Annotated[int, typer.Option(min=1, max=20_000, help="Views to render of a mesh or actor.")] = 1000,
    name: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Teach everything as this one class.")
    ] = None,
    category: Annotated[
        str | None, typer.Option(metavar="NAME", help="The new classes' category, such as vehicle.")
    ] = None,
    base: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model to add to.  [default: the built-in one]")
    ] = None,
    alone: Annotated[bool, typer.Option("--alone", help="Add to no model: know only these classes.")] = False,
    raw: Raw = None,
    palette: Palette = "auto",
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Teach new objects from pictures, a labelled recording or a 3-D model.

    Prints the accuracy on held-out tracks, and saves a picture of the eigenimages beside the model.

    \b
    Examples:
      irwatch train crops -o site.npz
      irwatch train gate.mp4 --labels gt.txt --class forklift --category vehicle -o site.npz
      irwatch train --mesh forklift.obj --length 3.5 --base site.npz -o site2.npz
      irwatch run gate.mp4 --model site.npz
    """
    from ...errors import InputError
    from ...recognizer.model import DEFAULT_PATH, Model
    from ..teaching.materials import Materials
    from .training_session import run_training

    if base and alone:
        raise InputError("--alone adds to no model; leave out either it or --base")
    materials = Materials(None if alone else Model.load(base) if base else Model.default(), name, category)
    if labels:
        materials.add_recordings(inputs or [], labels, classes or [], tracks, raw=raw, palette=palette)
    elif classes or tracks:
        raise InputError("--class and --tracks choose among labels; give --labels too")
    else:
        for folder in inputs or []:
            materials.add_folder(folder)
    if mesh:
        if length is None:
            raise InputError(f"{mesh}: a mesh has no reliable unit; give its real length, as --length 4.5")
        materials.add_mesh(mesh, length, up, forward, views)
    for kind in actors or []:
        materials.add_actor(kind, views)
    run_training(materials, output, base or DEFAULT_PATH, as_json=as_json)
