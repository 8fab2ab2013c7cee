"""A scenario as a source like any recording."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...stream.sources import Source, SourceOptions
from ...stream.sources.picture import Clip, Picture, Pictures
from ...stream.sources.playback import Playback
from .scenario import load_scenario, locating
from .scene import Scene, Shot


def open_scenario(path: str | Path, **keywords: Any) -> Source:
    """Only the footage is used, not the rules or expectations. The keywords are as for `open_source`."""
    path = Path(path)
    scenario = load_scenario(path)
    with locating(path):
        return play(Scene(scenario), path, SourceOptions(**keywords))


def play(
    scene: Scene, path: Path, options: SourceOptions, watcher: Callable[[Shot], object] | None = None
) -> Source:
    """`watcher` sees each shot, with its truth, before the frame is handed out."""

    def pictures() -> Pictures:
        for shot in scene.shots():
            if watcher:
                watcher(shot)
            frame = shot.frame
            yield Picture(
                frame.pixels,
                time=frame.time,
                number=frame.index,
                timestamp=frame.timestamp,
                calibration=frame.calibration,
            )

    clip = Clip(pictures(), frame_count=scene.frame_count, fps=scene.backdrop.fps)
    return Playback(str(path), (path, *scene.files), clip, options)
