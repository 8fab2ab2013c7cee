"""One record a track, so that each stage is one kernel call. Lengths are in working pixels."""

import math

import numpy as np

from ...kernels import inlined_kernel, inner_kernel
from ...segmentation.regions import SEED

MAX_TRACKS = 512
"""Moving ones, and as many parked. Further regions start no track until there is room."""
SAMPLES = 81
MAX_CUES = 17

TRACK = np.dtype(
    [
        *SEED.descr,
        # Who it is.
        ("serial", "i8"),  # Unique among all tracks; 0 marks a record for removal.
        ("id", "i8"),  # What users see; 0 until the track is first shown.
        ("proven", "i8"),  # 1 once it has moved as one piece.
        ("shown", "i8"),
        ("age", "f8"),  # Seconds.
        ("whole_age", "f8"),  # Seconds since it began or was split.
        ("unseen", "f8"),  # Seconds since it last had a region.
        # How it moves.
        ("vx", "f8"),
        ("vy", "f8"),
        ("mismatch", "f8"),  # Of its samples in this frame: 0 is a perfect match, 1 none.
        ("misfit", "f8"),  # The running mean of that.
        ("matches", "i8"),  # Frames in which its samples were surely found.
        ("travel_x", "f8"),  # The sum of the shifts in those frames.
        ("travel_y", "f8"),
        ("origin_x", "f8"),  # Its centre at birth.
        ("origin_y", "f8"),
        ("first_width", "f8"),
        ("first_height", "f8"),
        ("excursion", "f8"),  # The farthest it has been from there.
        ("advance", "f8"),  # The farthest that both its ends have gone. A blotch only grows.
        ("resting", "f8"),  # Seconds since it was last away from (rest_x, rest_y).
        ("rest_x", "f8"),
        ("rest_y", "f8"),
        ("rigid", "f8"),  # Pixels to go until its region can be trusted, after it stood in the background.
        ("witnessed", "i8"),  # 1 if it had an outline of its own when it parked.
        ("absent", "f8"),  # While parked: the mismatch that the bare ground would give.
        # Its region, as in REGION.
        ("area", "f8"),
        ("strength", "f8"),
        ("stir", "f8"),
        ("edges", "f8"),  # Until it is first shown: negative for a ghost,
        ("softness", "f8"),  # and near 1 for a cloud.
        ("cloudy", "f8"),  # 1 while it looks like one, and fading afterwards.
        ("solid", "i8"),  # 1 once the close look has seen that it is none.
        ("ends", "f8", 2),  # Its left and right,
        ("end_speeds", "f8", 2),
        ("hidden", "i8"),  # and a bit for each that something stands in front of.
        ("at_side", "i8"),  # 1 while the region touches a side of the picture.
        ("visible", "f8"),  # The share of its box that the region spans.
        ("crowded", "f8"),  # The share of its box under other tracks' boxes.
        # One object or two.
        ("cut_wait", "f8"),  # Seconds since its region was last cut.
        ("cuts", "i8"),
        ("two", "f8", 2),  # Evidence that it is two objects, for each stretch of the graph.
        ("sure_px", "f8"),  # Its box's area when it was last plainly one object,
        ("sure_age", "f8"),  # and its age then.
        ("partner", "i8"),  # The serial of a neighbour,
        ("one", "f8"),  # and the evidence that they are one object.
        # What it is.
        ("look_wait", "f8"),  # Seconds since the recognizer last saw it.
        ("looks", "f8"),  # Since it began, or was split or joined; one cut off by the edge counts for less.
        ("odds", "f8"),  # Log-odds that it is one whole object and not clutter.
        ("kind", "i8"),  # Its category's number, or -1.
        ("doubtful", "i8"),  # 1 while that category is too unsure to be said.
        ("cues", "f8", MAX_CUES),
        ("sampled", "i8"),
        ("samples", "f4", (SAMPLES, 3)),  # x, y and level of some of its pixels.
    ],
    align=True,
)


@inlined_kernel
def compact(tracks: np.ndarray) -> int:
    """Close the gaps left by ended tracks, keeping the order. Returns how many remain."""
    count = 0
    for n in range(len(tracks)):
        if tracks[n]["serial"]:
            if count < n:
                tracks[count] = tracks[n]
            count += 1
    return count


@inner_kernel
def move(track: np.void, dx: float, dy: float) -> None:
    """Shift a track's box and samples."""
    track["left"], track["right"] = track["left"] + dx, track["right"] + dx
    track["top"], track["bottom"] = track["top"] + dy, track["bottom"] + dy
    samples = track["samples"]
    for n in range(track["sampled"]):
        samples[n, 0] += dx
        samples[n, 1] += dy


@inner_kernel
def width(box: np.void) -> float:
    return box["right"] - box["left"]


@inner_kernel
def height(box: np.void) -> float:
    return box["bottom"] - box["top"]


@inner_kernel
def centre(box: np.void) -> tuple[float, float]:
    return (box["left"] + box["right"]) / 2, (box["top"] + box["bottom"]) / 2


@inner_kernel
def gaps(one: np.void, other: np.void) -> tuple[float, float]:
    """The distance between two boxes across and down; negative where they overlap."""
    return (
        max(one["left"], other["left"]) - min(one["right"], other["right"]),
        max(one["top"], other["top"]) - min(one["bottom"], other["bottom"]),
    )


@inner_kernel
def covered(box: np.void, other: np.void) -> float:
    """The share of a box that lies in another."""
    across, down = gaps(box, other)
    return min(across, 0.0) * min(down, 0.0) / max(width(box) * height(box), 1.0)


@inner_kernel
def cut_off(box: np.void, shape: tuple[int, int]) -> tuple[bool, bool]:
    """Whether a box touches a side of the picture, and whether it touches the top or bottom."""
    return min(box["left"], shape[1] - box["right"]) < 1.5, min(box["top"], shape[0] - box["bottom"]) < 1.5


@inner_kernel
def place(box: np.void, source: np.void) -> None:
    box["left"], box["top"] = source["left"], source["top"]
    box["right"], box["bottom"] = source["right"], source["bottom"]


@inner_kernel
def write_box(box: np.void, row: np.ndarray) -> None:
    row[0], row[1], row[2], row[3] = box["left"], box["top"], box["right"], box["bottom"]


@inner_kernel
def entering(track: np.void, shape: tuple[int, int]) -> bool:
    """Whether only a sliver has yet come in from a side. The front of a van looks like a person."""
    inward = track["vx"] if track["left"] < shape[1] - track["right"] else -track["vx"]
    return track["at_side"] == 1 and inward > 8 and width(track) < height(track)


@inner_kernel
def has_travelled(track: np.void) -> bool:
    """Whether a track is a known object that came from somewhere else, and so is no ghost."""
    return track["shown"] == 1 and track["odds"] > 0 and track["advance"] > 0.1 * width(track)


@inner_kernel
def relative_speed(one: np.void, other: np.void) -> float:
    return math.hypot(one["vx"] - other["vx"], one["vy"] - other["vy"])
