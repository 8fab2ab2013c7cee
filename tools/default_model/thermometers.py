"""Teaching the default model to read heat, on plainer views than those that teach it to name."""

import numpy as np

from ...recognizer import Appearance
from ...recognizer.cropping import Surroundings, Window, look
from ...recognizer.interpolation import to_directions
from ...recognizer.thermometer import SIDE, UNREADABLE, Thermometer, fit_thermometer, make_thumbnail
from ..simulator.catalogue import make_actor
from ..simulator.sensor import blur
from ..simulator.training_views import jittered, random_heat, random_pose, set_stage

_VIEWS_AN_ACTOR = 8


def learn_thermometer(kind: str, count: int, appearance: Appearance, rng: np.random.Generator) -> Thermometer:
    """From `count` linear, unhidden and fairly well framed views in any weather, and their mirror images."""
    around, window = Surroundings.empty(appearance, 1), Window.empty(appearance)
    thumbnails = np.empty((count, SIDE * SIDE), np.float32)
    poses = np.array([random_pose(rng) for _ in range(count)])
    heats = np.array([random_heat(rng) for _ in range(count)])
    for index, (azimuth, elevation) in enumerate(poses):
        if index % _VIEWS_AN_ACTOR == 0:
            actor = make_actor(kind, rng)
        stage, _ = set_stage(actor, azimuth, elevation, heats[index], (), rng)
        boxes = np.array([jittered(stage.box, rng, 0.6)], np.float32)
        around.cut(appearance, blur(stage.picture, 0.7), boxes, None, 1, 0.0)
        look(appearance, around, boxes[0], window)
        make_thumbnail(window.patches[0], thumbnails[index])
    mirrored = thumbnails.reshape(-1, SIDE, SIDE)[:, :, ::-1].reshape(count, -1)
    directions = to_directions(np.vstack([poses, poses * (-1, 1)]))
    fitted = fit_thermometer(
        np.vstack([thumbnails, mirrored]), np.ones(2 * count), directions, np.tile(heats, (2, 1)), rng
    )
    # Automatic gain bends the levels, and a reading by contrast alone is then no better than a guess.
    fitted.errors[0], fitted.weights[0] = UNREADABLE, 0
    return fitted
