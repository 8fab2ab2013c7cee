"""Which tracks the recognizer looks at: often while they are new, rarely once they are settled."""

import math

import numpy as np

from ...kernels import brief_kernel, inlined_kernel, inner_kernel
from .perspective import ordinary
from .table import cut_off, entering, height, width, write_box

LOOK = np.dtype(
    [
        ("row", "i8"),
        ("serial", "i8"),
        ("clarity", "f8"),  # 1 for a clear view of the whole object.
        ("reframed", "?"),  # The track's earlier looks were at a different box.
        ("cloudy", "?"),  # It is held back because it may be a cloud.
        ("ordinary", "f8"),  # 1 if the scene has seen enough of its category to know that it is no giant.
        ("across", "f8"),  # Its velocity, in its own sizes a second.
        ("down", "f8"),
    ]
)

_LEAST_PX = 9
_SECONDS_A_LOOK, _LONGEST_WAIT_SECONDS = 0.07, 0.5
# The window search sees one frame, and the box has seen many.
_WINDOW_SHARE = 0.3


@inlined_kernel
def choose_looks(
    tracks: np.ndarray, looks: np.ndarray, boxes: np.ndarray, sizes: np.ndarray, shape: tuple[int, int]
) -> int:
    """Fill `looks` and `boxes` for the tracks that most need the recognizer, and return how many do."""
    for count in range(len(looks)):
        n = _most_overdue(tracks, shape)
        if n < 0:
            return count
        track, look = tracks[n], looks[count]
        write_box(track, boxes[count])
        at_side, at_end = cut_off(track, shape)
        whole = not (at_side or at_end)
        detail = min(max(width(track), height(track)) / 32, 1.0)
        size = math.sqrt(width(track) * height(track))
        look["row"], look["serial"], look["reframed"] = n, track["serial"], track["looks"] == 0
        look["clarity"] = 0.01 + max(1 - track["crowded"], 0.3) * track["visible"] * detail * (
            0.15 if not whole else 0.05 if _emerging(track) else 1.0
        )
        look["across"], look["down"] = track["vx"] / size, track["vy"] / size
        look["cloudy"] = track["cloudy"] > 0.5 and not track["id"]
        look["ordinary"] = ordinary(sizes, track)
        track["look_wait"] = 0
        track["looks"] += 1.0 if whole else 0.3
    return len(looks)


@brief_kernel
def note_look(
    tracks: np.ndarray,
    row: int,
    odds: float,
    kind: int,
    doubtful: bool,
    window: tuple[float, float, float, float],
) -> None:
    """Store what a track is now believed to be, and draw its box towards the best window."""
    track = tracks[row]
    track["odds"], track["kind"], track["doubtful"] = odds, kind, doubtful
    if odds > 3 and track["whole_age"] > 1.5 and not track["hidden"]:
        track["sure_px"], track["sure_age"] = width(track) * height(track), track["age"]
    track["left"] += _WINDOW_SHARE * (window[0] - track["left"])
    track["top"] += _WINDOW_SHARE * (window[1] - track["top"])
    track["right"] += _WINDOW_SHARE * (window[2] - track["right"])
    track["bottom"] += _WINDOW_SHARE * (window[3] - track["bottom"])


@inner_kernel
def _emerging(track: np.void) -> bool:
    """Whether a wide box has grown and hardly travelled. What comes out from cover looks like a car."""
    grown = width(track) > max(1.5 * track["first_width"], 0.8 * height(track))
    return (
        grown
        and track["advance"] < 0.3 * width(track)
        and track["age"] < 2
        and abs(track["vx"]) < 1.2 * width(track)
    )


@inner_kernel
def _most_overdue(tracks: np.ndarray, shape: tuple[int, int]) -> int:
    best, most = -1, 1.0
    for n in range(len(tracks)):
        track = tracks[n]
        # Someone who walks straight away hardly travels, but keeps stirring.
        moved = track["excursion"] >= 1.5 or (
            track["age"] > 1 and track["stir"] > 0.5 and track["area"] > 200
        )
        stirring = track["age"] >= 0.06 and moved and max(width(track), height(track)) >= _LEAST_PX
        wait = track["look_wait"] / min(0.03 + _SECONDS_A_LOOK * track["looks"], _LONGEST_WAIT_SECONDS)
        if (
            wait > most
            and track["unseen"] == 0
            and (track["id"] or (stirring and not entering(track, shape)))
        ):
            best, most = n, wait
    return best
