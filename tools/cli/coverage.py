"""`irwatch coverage`: where would it be seen?"""

from pathlib import Path
from typing import Annotated

import typer

from ...errors import InputError


def coverage(
    scene: Annotated[Path, typer.Argument(help="A picture or recording of the scene, or a scenario.")],
    actor: Annotated[str, typer.Option(help="A kind of actor, or the name of one in the scenario.")] = "car",
    output: Annotated[Path, typer.Option(metavar="FILE.png", help="The map.")] = Path("coverage.png"),
    height: Annotated[
        float | None, typer.Option(min=0.2, max=1000, help="The camera's height in metres.")
    ] = None,
    tilt: Annotated[float | None, typer.Option(min=-45, max=89, help="Degrees below level.")] = None,
    fov: Annotated[
        float | None, typer.Option(min=1, max=150, help="Horizontal field of view, degrees.")
    ] = None,
    towards: Annotated[
        bool, typer.Option("--towards", help="Approach the camera instead of crossing.")
    ] = False,
) -> None:
    """Move a simulated actor all over a scene, and map where it is detected and named.

    \b
    Examples:
      irwatch coverage gate.mp4 --height 6 --tilt 12 --fov 35 --actor truck
      irwatch coverage gate.toml --actor person --output person.png
    """
    import cv2

    from ...stream.service.outputs import check_outputs
    from ..replay.coverage import empty_stage, measure_coverage
    from ..replay.coverage_map import LEVELS, draw_coverage, share
    from ..replay.printing import new_progress
    from ..simulator.catalogue import make_actor
    from ..simulator.scenario import Background, Mounting, Role, Scenario, load_scenario, locating
    from ..simulator.scene import Scene

    if output.suffix.lower() != ".png":
        raise InputError(f"{output}: the map is a PNG picture; end its name in .png")
    if scene.suffix.lower() == ".toml":
        if (height, tilt, fov) != (None, None, None):
            raise InputError(f"{scene} has a camera of its own; leave out --height, --tilt and --fov")
        scenario = load_scenario(scene)
    elif height is None or tilt is None or fov is None:
        raise InputError(f"{scene}: give the camera's --height, --tilt and --fov, which set the actor's size")
    else:
        scenario = Scenario(background=Background(file=scene), camera=Mounting(height, tilt, fov))
    role = dict(zip(scenario.actor_names(), scenario.actors, strict=True)).get(actor)
    with locating(scene), new_progress() as progress:
        stage = Scene(empty_stage(scenario, role or Role(kind=make_actor(actor).name, path_m=((0, 0),))))
        check_outputs([], output, [scene, *stage.files])
        task = progress.add_task(actor)
        covered = measure_coverage(
            stage,
            towards=towards,
            on_lane=lambda done, total: progress.update(task, completed=done, total=total),
        )
    output.write_bytes(cv2.imencode(".png", draw_coverage(covered))[1].tobytes())
    shares = "; ".join(f"{words} {share(covered, level):.0%}" for level, (words, _) in LEVELS.items())
    print(f"Simulated {actor}, by cells of the picture: {shares}. The map is {output}.")
