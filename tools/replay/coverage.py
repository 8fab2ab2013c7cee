"""Where in a scene an actor is detected, and where it is named."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from msgspec import structs

from ...errors import InputError
from ..simulator.camera import Camera
from ..simulator.scenario import Expectations, Role, Scenario, Scoring
from ..simulator.scene import Scene
from .runner import Replay, Step

COLUMNS = 16
_ROWS = 12
_SMALLEST_PX = 4.0  # farther than where the actor is this small, there is nothing to try
_MIN_IOU = 0.3  # the map asks whether the actor is seen, not how tight its box is
_LEAD_IN_SECONDS = 1.5
_LONGEST_LANE_SECONDS = 120.0


@dataclass(slots=True)
class Coverage:
    """Frames counted in cells of the picture, by where the actor stood."""

    scene: Scene
    name: str
    row_edges: np.ndarray
    tried: np.ndarray = field(default_factory=lambda: np.zeros((_ROWS, COLUMNS), int))
    detected: np.ndarray = field(default_factory=lambda: np.zeros((_ROWS, COLUMNS), int))
    named: np.ndarray = field(default_factory=lambda: np.zeros((_ROWS, COLUMNS), int))

    @property
    def levels(self) -> np.ndarray:
        """For each cell: 0 not tried, 1 missed, 2 detected, 3 named; each in most of its frames."""
        return np.sum([self.tried > 0, 2 * self.detected > self.tried, 2 * self.named > self.tried], axis=0)


def empty_stage(scenario: Scenario, role: Role) -> Scenario:
    """The scenario's place, camera and sensor, with its recording frozen and `role` as the only actor."""
    background = scenario.background
    return structs.replace(
        scenario,
        seconds=1.0,
        actors=(role,),
        background=structs.replace(background, labels=None, freeze=background.file is not None),
        scoring=Scoring(min_iou=_MIN_IOU),
        expect=Expectations(),
    )


def measure_coverage(
    scene: Scene, *, towards: bool = False, on_lane: Callable[[int, int], object] = lambda done, total: None
) -> Coverage:
    """Move the scene's one actor both ways along each row of cells, or down each column."""
    camera, performer = scene.camera, scene.cast[0]
    reach_m = max(performer.actor.size)
    far_m = min(camera.focal_px * reach_m / _SMALLEST_PX, 5000)
    top = max(float(camera.project([0, far_m, 0])[1]), 0.0)
    if top > camera.height - _ROWS:
        raise InputError("the camera sees no ground near enough to map; check its height and tilt")
    # Rows are narrower towards the horizon, where range grows fastest.
    edges = top + (camera.height - top) * np.linspace(0, 1, _ROWS + 1) ** (1.6 if top else 1)
    coverage = Coverage(scene, performer.name, edges)
    lanes = _lanes_towards(camera, edges, reach_m) if towards else _lanes_across(camera, edges, reach_m)
    for number, lane in enumerate(lanes):
        on_lane(number, len(lanes))
        _drive(coverage, lane)
    return coverage


def _lanes_across(camera: Camera, edges: np.ndarray, reach_m: float) -> list[np.ndarray]:
    lanes = []
    for row in (edges[:-1] + edges[1:]) / 2:
        x, y = camera.ground(camera.width, row)
        lane = np.array([[-x - reach_m, y], [x + reach_m, y]])
        lanes += [lane, lane[::-1]]
    return lanes


def _lanes_towards(camera: Camera, edges: np.ndarray, reach_m: float) -> list[np.ndarray]:
    lanes = []
    for column in (np.arange(COLUMNS) + 0.5) * camera.width / COLUMNS:
        far, near = np.transpose(camera.ground(column, edges[[0, -1]]))
        lanes.append(np.array([far + (far - near) * reach_m / math.dist(far, near), near]))
    return lanes


def _drive(coverage: Coverage, lane: np.ndarray) -> None:
    stage = coverage.scene.scenario
    role = structs.replace(
        stage.actors[0], path=None, path_m=tuple(map(tuple, lane)), start_seconds=_LEAD_IN_SECONDS, stops=()
    )
    scene = coverage.scene.recast(role)
    performer, camera = scene.cast[0], scene.camera
    if performer.route.seconds > _LONGEST_LANE_SECONDS:
        speed_kmh = 3.6 * math.dist(*lane) / _LONGEST_LANE_SECONDS
        scene = coverage.scene.recast(structs.replace(role, speed_kmh=speed_kmh))
        performer = scene.cast[0]

    def count(step: Step) -> None:
        state = performer.route.at(step.shot.frame.time - performer.start_seconds)
        if state is None or not step.moments or step.shot.frozen:
            return
        x, y = camera.project([*state.position, 0])
        row, column = np.searchsorted(coverage.row_edges, y) - 1, math.floor(x * COLUMNS / camera.width)
        if 0 <= row < _ROWS and 0 <= column < COLUMNS:
            who, found = step.moments[0].target.who, step.moments[0].found
            coverage.tried[row, column] += 1
            if found:
                coverage.detected[row, column] += 1
                coverage.named[row, column] += found.category == who.category and who.label in (
                    None,
                    found.label,
                )

    Replay(coverage.name, scene).run([count])
