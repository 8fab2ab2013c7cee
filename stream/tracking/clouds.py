"""Clouds and steam move as one piece, as objects do. But they have no outline, and drift together."""

import math

import numpy as np

from ...kernels import inlined_kernel, inner_kernel
from .perspective import on_ground
from .table import height, relative_speed, width

WIND = np.dtype([("vx", "f8"), ("vy", "f8"), ("bottom", "f8"), ("seconds", "f8")])
"""The velocity of the last large cloud, the lowest row of clouds, and for how long that still holds."""

# Softer than the first is a cloud. In the sky less suffices, the more smoothly and slowly it glides, down to
# the second; and the third if it drifts with the wind.
_SOFT, _GLIDING_SOFT, _DRIFTING_SOFT = 0.6, 0.3, 0.2
_SOFT_AN_UNREST = 2.0
_LARGE_PX, _LARGE_SOFT = 300, 0.45
_WIND_SECONDS = 10.0
_OBJECT_ODDS = 1.5
# Of the picture's height. A surveillance camera spends the rest on the ground.
_SKY_SHARE = 0.6


@inlined_kernel
def note_clouds(tracks: np.ndarray, wind: np.void, sizes: np.ndarray, rows: int, seconds: float) -> None:
    """Update how `cloudy` each track is that has never been shown, and the wind from the large ones."""
    for track in tracks:
        if track["id"] or track["solid"] or not track["softness"]:
            continue
        high = track["bottom"] < _SKY_SHARE * rows and not on_ground(sizes, track["bottom"])
        # A torn-off piece of cloud may be tall, but no taller than this, and then looks like nothing much.
        aloft = high and width(track) > height(track) * (1.0 if track["odds"] > _OBJECT_ODDS else 0.55)
        pace = math.hypot(track["vx"], track["vy"]) / width(track)
        unrest = track["misfit"] + 0.2 * pace
        needed = min(max(_SOFT_AN_UNREST * unrest, _GLIDING_SOFT), _SOFT) if aloft else _SOFT
        soft = track["softness"] > needed
        if (
            soft
            and aloft
            and track["area"] > _LARGE_PX
            and track["softness"] > _LARGE_SOFT
            and track["matches"] >= 5
        ):
            _follow(wind, track)
        # The longer it has looked like a cloud, the longer it takes to be believed otherwise.
        fading = 1 - seconds / (seconds + 0.15 * track["age"])
        cloud = soft or (aloft and _drifts(track, wind))
        track["cloudy"] = 1.0 if cloud else fading * track["cloudy"]


@inner_kernel
def _follow(wind: np.void, track: np.void) -> None:
    known = wind["seconds"] > 0
    rate = 0.2 if known else 1.0
    wind["vx"] += rate * (track["vx"] - wind["vx"])
    wind["vy"] += rate * (track["vy"] - wind["vy"])
    wind["bottom"], wind["seconds"] = max(wind["bottom"] * known, track["bottom"]), _WIND_SECONDS


@inner_kernel
def _drifts(track: np.void, wind: np.void) -> bool:
    apart = relative_speed(track, wind)
    along = wind["seconds"] > 0 and apart < 2 + 0.3 * math.hypot(wind["vx"], wind["vy"])
    return along and track["top"] < wind["bottom"] and track["softness"] > _DRIFTING_SOFT
