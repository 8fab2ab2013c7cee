"""Moves each track to where its own pixels have gone, before the frame is segmented."""

import math

import numpy as np

from ...kernels import inlined_kernel
from ...segmentation.background import Motion
from ...segmentation.block_matching import best_shift
from .table import height, move, width

# In working pixels a second: the speed that a new track may have, and by how much a known one may be off.
_NEW_SPEED, _SPEED_ERROR = 240, 45
_MAX_REACH_PX = 28
# A match this poor still steers the track; one this good counts as proof that it moves.
_USABLE, _SURE = 0.6, 0.4
# Between frames that are further apart than usual, an object changes more.
_USUAL_SECONDS, _CHANGE_A_SECOND = 0.04, 2.5
# After a match this poor, its speed is sought afresh.
_LOST = 0.5
_VELOCITY_SECONDS, _MISFIT_SECONDS = 0.15, 1.0


@inlined_kernel
def predict(tracks: np.ndarray, motion: Motion, seconds: float) -> None:
    """Shift each box by block matching, or by its velocity where its pixels cannot be found."""
    for track in tracks:
        dx, dy = track["vx"] * seconds, track["vy"] * seconds
        lost = track["mismatch"] >= _LOST and track["unseen"] == 0 and track["area"] > 100
        reach = math.ceil((_NEW_SPEED if track["age"] == 0 or lost else _SPEED_ERROR) * seconds)
        cap = max(3, 0.6 * track["strength"]) * motion.contrast
        found_x, found_y, track["mismatch"] = best_shift(
            motion.picture,
            track["samples"][: track["sampled"]],
            (dx, dy),
            min(max(reach, 3), _MAX_REACH_PX),
            cap,
        )
        rate = seconds / (seconds + min(track["age"], _MISFIT_SECONDS))
        track["misfit"] += rate * (track["mismatch"] - track["misfit"])
        if track["mismatch"] < _USABLE and track["unseen"] == 0:
            dx, dy = found_x, found_y
            rate = seconds / (seconds + min(track["age"], _VELOCITY_SECONDS) * (track["matches"] > 0))
            track["vx"] += rate * (dx / seconds - track["vx"])
            track["vy"] += rate * (dy / seconds - track["vy"])
            # A runner's limbs never match well, but the box plainly goes somewhere.
            gone = track["age"] > 0.25 and track["advance"] > max(width(track), height(track))
            if gone or track["mismatch"] < _SURE + _CHANGE_A_SECOND * max(seconds - _USUAL_SECONDS, 0.0):
                track["travel_x"] += dx
                track["travel_y"] += dy
                track["matches"] += 1
        track["dx"], track["dy"] = dx, dy
        move(track, dx, dy)
        # An outline that has passed over three pixels has changed them. What hasn't changed is a ghost.
        track["fresh_seconds"] = 0.1 + 3 / (math.hypot(track["vx"], track["vy"]) + 0.1)
        track["handicap"] = 0.5 * (1 - track["proven"]) + min(4 * track["unseen"], 1.0)
