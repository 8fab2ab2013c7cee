"""Moves each track to where its own pixels have gone, before the frame is segmented."""

import math

import numpy as np

from ...kernels import kernel
from ...segmentation.block_matching import best_shift
from ...segmentation.motion_difference import Motion
from .tuning import Tuning

# In working pixels a second: the speed that a new track may have, and by how much a known one may be off.
_NEW_SPEED, _SPEED_ERROR = 240, 45
_MAX_REACH_PX = 20


@kernel
def predict(tracks: np.ndarray, motion: Motion, seconds: float, tuning: Tuning) -> None:
    """Shift each box by block matching, or by its velocity where its pixels cannot be found."""
    for track in tracks:
        dx, dy = track["vx"] * seconds, track["vy"] * seconds
        newborn = track["age"] == 0
        reach = min(max(math.ceil((_NEW_SPEED if newborn else _SPEED_ERROR) * seconds), 3), _MAX_REACH_PX)
        samples = track["samples"][: track["sampled"]]
        found_x, found_y, track["mismatch"] = best_shift(
            motion.picture,
            samples,
            (dx, dy),
            reach,
            max(3, tuning.cap_share * track["strength"]) * motion.contrast,
        )
        if track["mismatch"] < tuning.max_cost and track["unseen"] == 0:
            dx, dy = found_x, found_y
            if track["mismatch"] < tuning.sure_cost:
                track["travel_x"] += dx
                track["travel_y"] += dy
                track["matches"] += 1
            rate = max(seconds / (seconds + track["age"]), seconds / (seconds + tuning.velocity_seconds))
            track["vx"] += rate * (dx / seconds - track["vx"])
            track["vy"] += rate * (dy / seconds - track["vy"])
        track["dx"], track["dy"] = dx, dy
        track["left"] += dx
        track["right"] += dx
        track["top"] += dy
        track["bottom"] += dy
        for n in range(len(samples)):
            samples[n, 0] += dx
            samples[n, 1] += dy
        # An outline that has passed over a few pixels has changed them. What hasn't changed is a ghost.
        speed = math.hypot(track["vx"], track["vy"])
        track["fresh_seconds"] = 0.1 + tuning.fresh_px / (speed + 0.1)
        track["handicap"] = 0.5 * (1 - track["proven"]) + min(track["unseen"] * 4, 1.0)
