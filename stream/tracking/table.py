"""The table of tracks: one record a track, so that each stage is one kernel call. Units are working pixels."""

import numpy as np

from ...kernels import kernel
from ...segmentation.regions import SEED

MAX_TRACKS = 512
SAMPLES = 81

TRACK = np.dtype(
    [
        *SEED.descr,
        ("serial", "i8"),  # Unique among all tracks, confirmed or not; 0 marks a record for removal.
        ("id", "i8"),  # What users see; 0 until the track is confirmed.
        ("proven", "i8"),  # 1 once it has moved as one piece.
        ("shown", "i8"),
        ("belief", "f8"),  # Log-odds that it is worth reporting.
        ("excursion", "f8"),  # The farthest it has been from its origin.
        ("visible", "f8"),  # The share of its box that its region spans.
        ("rigid", "f8"),  # Pixels to go before its mask can be trusted, after it stood in the background.
        ("stir", "f8"),
        ("matches", "i8"),
        ("clarity", "f8"),
        ("features", "f8", 14),
        ("vx", "f8"),
        ("vy", "f8"),
        ("age", "f8"),
        ("whole_age", "f8"),  # Seconds since it began or was split.
        ("unseen", "f8"),  # Seconds since it last had a region.
        ("area", "f8"),  # Of its region, smoothed.
        ("strength", "f8"),
        ("mismatch", "f8"),  # Of its samples in this frame: 0 is a perfect match, 1 none.
        ("steadiness", "f8"),  # 1 - mismatch, smoothed.
        ("crowded", "f8"),  # The share of its box under other tracks' boxes.
        ("travel_x", "f8"),  # The sum of its matched shifts.
        ("travel_y", "f8"),
        ("origin_x", "f8"),  # Its centre at birth.
        ("origin_y", "f8"),
        ("resting", "f8"),  # Seconds since it was last away from (rest_x, rest_y).
        ("rest_x", "f8"),
        ("rest_y", "f8"),
        ("cut_wait", "f8"),  # Seconds since its region was last cut.
        ("cuts", "i8"),
        ("two", "f8", 2),  # Evidence that it is two objects, for each stretch of the graph.
        ("partner", "i8"),  # The serial of a neighbour, and the evidence that they are one object.
        ("one", "f8"),
        ("look_wait", "f8"),  # Seconds since the recognizer last saw it.
        ("looks", "f8"),
        ("odds", "f8"),  # Log-odds that it is an object and not clutter.
        ("kind", "i8"),  # Its category's number, or -1.
        ("sampled", "i8"),
        ("samples", "f4", (SAMPLES, 3)),  # x, y and level of some of its pixels.
    ],
    align=True,
)


@kernel
def width(box: np.void) -> float:
    return box["right"] - box["left"]


@kernel
def height(box: np.void) -> float:
    return box["bottom"] - box["top"]


@kernel
def centre(box: np.void) -> tuple[float, float]:
    return (box["left"] + box["right"]) / 2, (box["top"] + box["bottom"]) / 2


@kernel
def gaps(one: np.void, other: np.void) -> tuple[float, float]:
    """The distance between two boxes across and down; negative where they overlap."""
    return (
        max(one["left"], other["left"]) - min(one["right"], other["right"]),
        max(one["top"], other["top"]) - min(one["bottom"], other["bottom"]),
    )


@kernel
def covered(box: np.void, other: np.void) -> float:
    """The share of a box that lies in another."""
    across, down = gaps(box, other)
    return min(across, 0.0) * min(down, 0.0) / max(width(box) * height(box), 1.0)


@kernel
def place(box: np.void, source: np.void) -> None:
    box["left"], box["top"] = source["left"], source["top"]
    box["right"], box["bottom"] = source["right"], source["bottom"]


@kernel
def write_box(box: np.void, row: np.ndarray) -> None:
    row[0], row[1], row[2], row[3] = box["left"], box["top"], box["right"], box["bottom"]
