"""A small camera's day: a simulated minute of traffic again and again, while the scene warms and cools."""

import itertools
import math
import tempfile
from pathlib import Path

from ....stream.rules import CameraRules, Line, Parking, Zone
from ....stream.sources import Source, SourceOptions
from ....stream.sources.picture import Clip, Picture
from ....stream.sources.playback import Playback
from ...simulator.playback import open_scenario

FPS = 9
RULES = CameraRules(
    zones={"yard": Zone(polygon=[(150, 40), (240, 40), (240, 190), (150, 190)], loiter_seconds=10)},
    lines={"entrance": Line(points=((128, 20), (128, 191)))},
    parking={"kerb": Parking(seconds=8)},
)

_DAY_FRAMES = 86_400 * FPS
_SWING_COUNTS = 400
_SCENARIO = f"""
fps = {FPS}
seconds = 60
camera = {{ size = [256, 192], height_m = 9, tilt_degrees = 18, fov_degrees = 45 }}
sensor.shutter_at = [56]

[[actors]]
kind = "van"
path = [[-50, 110], [190, 110], [310, 110]]
start_seconds = 3
stops = [{{ point = 2, seconds = 20 }}]

[[actors]]
kind = "person"
path = [[270, 175], [-15, 175]]
start_seconds = 20
""" + "".join(
    f'[[actors]]\nkind = "{kind}"\npath = {path}\nstart_seconds = {start}\n'
    for kind, path, start in [
        ("car", [[310, 145], [-55, 145]], 9),
        ("truck", [[-60, 75], [320, 75]], 14),
        ("suv", [[310, 145], [-55, 145]], 38),
        ("pickup", [[-50, 110], [310, 110]], 44),
    ]
)


def endless_days() -> Source:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "minute.toml").write_text(_SCENARIO, "utf-8")
        with open_scenario(path) as frames:
            minute = [frame.pixels for frame in frames]
    pictures = (
        Picture(pixels + round(_SWING_COUNTS * math.sin(math.pi * index / _DAY_FRAMES) ** 2))
        for index, pixels in enumerate(itertools.cycle(minute))
    )
    return Playback("day", (), Clip(pictures), SourceOptions(fps=FPS))
