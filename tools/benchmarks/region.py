"""The workload for timing one region: window search, robust sampling and nearest line."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...recognizer import Matches, Recognizer
from ..experiments.fleet import PUBLISHED, WARM, Fleet


def one_region(fleet: Fleet | None = None) -> Callable[[], Matches]:
    """Train 11 vehicles x 337 poses at 64x64, in 20 dimensions each, and return a call that names one region.

    Successive calls go through different vehicles and poses, hotter than in training and in misplaced boxes.
    """
    fleet, rng = fleet or Fleet(), np.random.default_rng(0)
    poses = range(len(fleet.viewpoints))
    options = replace(PUBLISHED, universal=False, window_rounds=1)
    recognizer = Recognizer(fleet.train(fleet.shots(poses, WARM, [0, 0.5], rng), options, ["engine"]))
    probes = itertools.cycle(
        (shot.image, shot.box[None] + np.append(shot.box[2:] * rng.uniform(-0.06, 0.06, 2), [0, 0]))
        for shot in fleet.shots(poses[::20], WARM, [1], rng)
    )

    def recognize() -> Matches:
        return recognizer.recognize_regions(*next(probes))

    recognize()  # loads the kernels and packs the model
    return recognize
