"""`irwatch demo`: see it work, with no camera."""

from pathlib import Path
from typing import Annotated

import typer

from .socket_options import Publish


def demo(
    overlay: Annotated[Path, typer.Option(metavar="FILE.mp4", help="The video to leave.")] = Path(
        "irwatch-demo.mp4"
    ),
    view: Annotated[
        bool, typer.Option("--view", help="Play in real time, and serve the viewer page.")
    ] = False,
    publish: Publish = None,
) -> None:
    """Run a simulated scene through the real pipeline and sockets, and compare with the truth.

    \b
    Examples:
      irwatch demo
      irwatch demo --view
    """
    from collections import deque
    from importlib.resources import files

    from ...stream.config import Site, ViewerConfig
    from ...stream.messages import Detections
    from ...stream.service import Camera
    from ...stream.sockets.endpoints import DEFAULT_ENDPOINT
    from ...stream.sources import SourceOptions
    from ..replay.printing import plain_console, print_targets
    from ..replay.runner import Replay
    from ..replay.scores import score
    from ..replay.targets import Target
    from ..simulator.playback import play
    from ..simulator.scenario import load_scenario
    from ..simulator.scene import Scene
    from .session import run_session

    path = Path(str(files("irwatch.recordings") / "demo.toml"))
    replay, console = Replay("demo", Scene(load_scenario(path))), plain_console()
    site = Site(publish=publish or DEFAULT_ENDPOINT, viewer=ViewerConfig() if view else None)
    # A recording loses no frame, so truths and detections pair up in order.
    truths: deque[list[Target]] = deque()

    def match(message: object) -> None:
        if isinstance(message, Detections):
            replay.matcher.add(message, truths.popleft())

    def compare() -> None:
        console.print()
        print_targets(console, score(replay.matcher, replay.targets.identities))
        console.print(f"\nWatch {overlay}. Then try your own footage: irwatch run FILE", soft_wrap=True)

    console.print(f"Simulated: {replay.scene.scenario.description}", soft_wrap=True)
    options = SourceOptions(realtime=view)
    with play(replay.scene, path, options, lambda shot: truths.append(replay.targets.of(shot))) as source:
        cameras = [Camera("demo", source, replay.site.rules, overlay=overlay)]
        run_session(cameras, site, listener=match, on_end=compare)
