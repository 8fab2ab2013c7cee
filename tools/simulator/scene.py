"""A scenario as footage, with the truth about every frame."""

import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from ...stream.frame import Frame
from .actor import overall_heat
from .backdrop import Recording, Still, made_up, open_footage
from .camera import Camera
from .embedding import Embedder
from .foliage import Tree
from .performer import Performer, cast_role
from .perspective import height_px, mount_camera
from .radiometry import LONG_WAVE, MID_WAVE, NIGHT, OVERCAST, SUNNY, Environment
from .renderer import Sprite
from .route import State
from .scenario import ImpossibleValue, Role, Scenario, blaming
from .sensor import Faults, Sensor
from .textures import polygon_mask

_WEATHER = {"night": NIGHT, "overcast": OVERCAST, "sunny": SUNNY}
_BANDS = {"long-wave": LONG_WAVE, "mid-wave": MID_WAVE}
_USUAL_NOISE_K = 0.05
_USUAL_BLUR_PX = 0.7
_SECONDS_AFTER_LAST_ACTOR = 1.0


@dataclass(frozen=True, slots=True)
class Sighting:
    """The truth about one actor in one frame."""

    actor: int
    """Index into the scenario's actors."""
    box: tuple[float, float, float, float]
    """Cut to the picture, but including what is hidden."""
    inside: float
    """The share of the whole box that is in the picture."""
    visible: float
    """The share of that which nothing hides."""
    azimuth: float
    elevation: float
    heat: float


@dataclass(frozen=True, slots=True)
class Shot:
    frame: Frame
    sightings: list[Sighting]
    frozen: bool = False
    """The shutter is closed, so the picture and its truth repeat the last ones."""


class Scene:
    """Building one checks the scenario against its files; `shots` gives the same footage each time."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        background = scenario.background
        self.environment = replace(_WEATHER[background.weather], band=_BANDS[background.band])
        footage = None
        if background.file:
            with blaming("background.file"):
                footage = open_footage(background.file, background, self.environment, scenario.fps)
        self.camera = _camera(scenario, footage)
        self.cast = _cast(scenario, self.camera, self.environment)
        rng = np.random.default_rng(scenario.seed)
        self.backdrop = footage or made_up(
            background, self.camera, self.environment, _roads(self.cast), scenario.fps, rng
        )
        self._trees = [tree for tree in _plant(self, rng) if tree.in_view]
        self._seconds = scenario.seconds or _natural_seconds(self.cast, self.backdrop)
        self.files = (*self.backdrop.files, *(role.mesh for role in scenario.actors if role.mesh))

    @property
    def frame_count(self) -> int | None:
        """An estimate where the background is a video."""
        if self._seconds == math.inf and isinstance(self.backdrop, Recording):
            return self.backdrop.frame_count
        return max(math.ceil(self._seconds * self.backdrop.fps - 1e-6), 1)

    def recast(self, *roles: Role, seconds: float | None = None) -> "Scene":
        """The same backdrop, not read or drawn again, with other actors."""
        scene = copy.copy(self)
        scene.scenario = msgspec.structs.replace(self.scenario, actors=roles)
        scene.cast = _cast(scene.scenario, self.camera, self.environment)
        scene._seconds = seconds or _natural_seconds(scene.cast, self.backdrop)
        return scene

    def shots(self, *, actors: bool = True) -> Iterator[Shot]:
        scenario, look = self.scenario, self.backdrop.look
        foreground = polygon_mask(self.backdrop.first.pixels.shape, scenario.background.foreground)
        rng = np.random.default_rng([scenario.seed, 1])
        embedder = Embedder(look, self.environment, foreground, self.camera.horizon_row, rng)
        sensor = Sensor(self._faults(), seed=scenario.seed, unit=abs(look.levels_per_kelvin))
        cast = [replace(performer, _drawn=None) for performer in self.cast] if actors else []
        sightings: list[Sighting] = []
        for frame, levels in self._frames():
            time, index = frame.time, frame.index
            frozen = index > 0 and sensor.faults.shutter_closed(time)
            if not frozen:
                present = {n: seen for n, performer in enumerate(cast) if (seen := performer.at(time))}
                sprites = [sprite for _, sprite in present.values()]
                visible = embedder.paint(levels, sprites + [tree.sprite(time) for tree in self._trees])
                shake = sensor.shake(time)
                sightings = [
                    sighting
                    for (actor, seen), share in zip(present.items(), visible, strict=False)
                    if (sighting := self._sight(actor, *seen, share, shake))
                ]
            pixels = sensor.capture(levels, time, frame.pixels.dtype)
            calibration = None if sensor.faults.automatic_gain else frame.calibration
            yield Shot(Frame(pixels.copy(), time, index, frame.timestamp, calibration), sightings, frozen)

    def _frames(self) -> Iterator[tuple[Frame, np.ndarray]]:
        end = 0.0
        for frame, levels in self.backdrop.frames():
            if frame.time > 0 and frame.time >= self._seconds - 1e-6:
                return
            end = frame.time + 1 / self.backdrop.fps
            yield frame, levels
        if end + 0.5 < self._seconds < math.inf:
            raise ImpossibleValue(
                "seconds", f"the recording ends after {end:.1f} s; ask for less, or freeze the background"
            )

    def _faults(self) -> Faults:
        """A still has no noise that changes, and a landscape no optics, until the sensor gives them some."""
        faults, look = self.scenario.sensor, self.backdrop.look
        if isinstance(self.backdrop, Recording):
            return faults
        noise = faults.noise or max(_USUAL_NOISE_K, look.flicker / abs(look.levels_per_kelvin))
        blur_px = faults.blur_px or (0.0 if self.backdrop.files else _USUAL_BLUR_PX)
        return msgspec.structs.replace(faults, noise=noise, blur_px=blur_px)

    def _sight(
        self, actor: int, state: State, sprite: Sprite, visible: float, shake: tuple[float, float]
    ) -> Sighting | None:
        x, y, width, height = map(float, sprite.box)
        x, y = x + shake[0], y + shake[1]
        left, right = max(x, 0.0), min(x + width, self.camera.width)
        top, bottom = max(y, 0.0), min(y + height, self.camera.height)
        if right <= left or bottom <= top:
            return None
        box = (left, top, right - left, bottom - top)
        azimuth, elevation = map(float, self.camera.viewpoint(state.position, state.heading))
        inside = box[2] * box[3] / (width * height)
        return Sighting(actor, box, inside, visible, azimuth, elevation, overall_heat(state.heat))


def _camera(scenario: Scenario, footage: Still | Recording | None) -> Camera:
    size = scenario.camera.size
    if footage is None:
        return mount_camera(scenario.camera, *(size or (640, 512)))
    height, width = footage.first.pixels.shape
    if size and size != (width, height):
        raise ImpossibleValue("camera.size", f"the background is {width} x {height}; leave the size out")
    return mount_camera(scenario.camera, width, height)


def _cast(scenario: Scenario, camera: Camera, environment: Environment) -> list[Performer]:
    return [
        cast_role(role, name, f"actors[{index}]", camera, environment)
        for index, (role, name) in enumerate(zip(scenario.actors, scenario.actor_names(), strict=True))
    ]


def _roads(cast: list[Performer]) -> list[np.ndarray]:
    return [each.route.line for each in cast if each.actor.category == "vehicle" and len(each.route.line) > 1]


def _plant(scene: Scene, rng: np.random.Generator) -> Iterator[Tree]:
    camera = scene.camera
    for index, planting in enumerate(scene.scenario.trees):
        with blaming(f"trees[{index}].foot"):
            position = camera.ground(*planting.foot)
        yield Tree(
            (camera.height, camera.width),
            planting.foot,
            max(height_px(camera, position, planting.height_m), 2),
            wind=planting.wind,
            range_m=math.hypot(*position, camera.height_m),
            environment=scene.environment,
            rng=rng,
        )


def _natural_seconds(cast: list[Performer], backdrop: Still | Recording) -> float:
    """A recording runs to its end; anything else until the last actor has left."""
    if isinstance(backdrop, Recording):
        return math.inf
    ends = [each.start_seconds + each.route.seconds for each in cast if each.route.seconds < math.inf]
    if not ends:
        raise ImpossibleValue("seconds", "no actor's trip sets the length; say how many `seconds` to play")
    return max(ends) + _SECONDS_AFTER_LAST_ACTOR
