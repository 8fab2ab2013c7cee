"""Corrects each track by its region, starts tracks on new regions, and ends those that are gone."""

import math

import numpy as np

from ...kernels import kernel
from ...segmentation.motion_difference import Motion
from ...segmentation.partitions import sample_cell
from ...segmentation.regions import cell_span
from .table import centre, covered, gaps, height, place, width
from .tuning import Tuning

_LEFT, _RIGHT, _TOP, _BOTTOM = 1, 2, 4, 8


@kernel
def correct(
    tracks: np.ndarray,
    regions: np.ndarray,
    motion: Motion,
    owners: np.ndarray,
    seconds: float,
    tuning: Tuning,
) -> None:
    """Draw each predicted box towards its region, less so at edges that a neighbour may have set."""
    rows, columns = motion.picture.shape
    for n in range(len(tracks)):
        track, region = tracks[n], regions[n]
        track["age"] += seconds
        track["whole_age"] += seconds
        track["cut_wait"] += seconds
        track["look_wait"] += seconds
        contested = _contested_edges(tracks, regions, n)
        track["rigid"] = max(track["rigid"] - math.hypot(track["dx"], track["dy"]) - 5 * seconds, 0.0)
        if track["rigid"] > 0 and track["mismatch"] < 0.4:
            track["unseen"] = 0
        elif region["area"] < max(6, 0.1 * track["area"]):
            track["unseen"] += seconds
            track["area"] *= 1 - min(seconds, 0.5)
        else:
            track["unseen"] = 0
            track["visible"], track["stir"] = covered(track, region), region["stir"]
            track["left"], track["right"] = (
                _draw(
                    (track["left"], track["right"]),
                    (region["left"], region["right"]),
                    track["vx"],
                    contested & 3,
                    seconds,
                    track["age"],
                    tuning,
                )
                if track["rigid"] == 0
                else (track["left"], track["right"])
            )
            track["top"], track["bottom"] = (
                _draw(
                    (track["top"], track["bottom"]),
                    (region["top"], region["bottom"]),
                    track["vy"],
                    contested >> 2,
                    seconds,
                    track["age"],
                    tuning,
                )
                if track["rigid"] == 0
                else (track["top"], track["bottom"])
            )
            shrink = max(seconds / track["age"], seconds / (seconds + 0.15))
            track["area"] += shrink * (region["area"] - track["area"])
            track["strength"] += shrink * (region["strength"] - track["strength"])
            track["steadiness"] += shrink * (1 - track["mismatch"] - track["steadiness"])
            _sample(track, region, motion, owners, n)
        track["left"], track["right"] = max(track["left"], 0.0), min(track["right"], columns)
        track["top"], track["bottom"] = max(track["top"], 0.0), min(track["bottom"], rows)
        x, y = centre(track)
        track["resting"] += seconds
        if math.hypot(x - track["rest_x"], y - track["rest_y"]) > 2 + 0.03 * max(width(track), height(track)):
            track["resting"], track["rest_x"], track["rest_y"] = 0, x, y
        track["excursion"] = max(track["excursion"], travelled(track))
        patience = min(tuning.lost_seconds, track["age"] - track["unseen"]) if track["id"] else 0.07
        if track["unseen"] > patience or min(width(track), height(track)) < 2:
            track["serial"] = 0


@kernel
def _draw(
    box: tuple[float, float],
    region: tuple[float, float],
    velocity: float,
    contested: int,
    seconds: float,
    age: float,
    tuning: Tuning,
) -> tuple[float, float]:
    """A box's two edges along one axis, after their pull towards the region's."""
    before, after = region[0] - box[0], region[1] - box[1]
    both = math.copysign(min(abs(before), abs(after)), after) if before * after > 0 else 0.0
    size = box[1] - box[0]
    grow_before = _growth(both - before, size, -velocity, contested & 1, seconds, age, tuning)
    grow_after = _growth(after - both, size, velocity, contested & 2, seconds, age, tuning)
    both *= seconds / (seconds + tuning.move_seconds)
    return box[0] + both - grow_before, box[1] + both + grow_after


@kernel
def _growth(
    excess: float, size: float, outward: float, contested: int, seconds: float, age: float, tuning: Tuning
) -> float:
    """How far an edge moves out, when the region reaches `excess` beyond it and the track moves `outward`."""
    rate = max(
        seconds / age, seconds / (seconds + (tuning.grow_seconds if excess > 0 else tuning.shrink_seconds))
    )
    step = excess * rate * (tuning.contested_gain if contested else 1)
    if age < tuning.mature_seconds:
        return step
    if excess > 0:
        # A trailing edge stays put while the object comes out from behind something.
        emerging = 0.0 if contested else min(excess, -outward * seconds) * tuning.emerge
        return max(min(step, tuning.grow_rate * (size + 10) * seconds), emerging)
    # A leading edge that falls back faster than perspective explains is going behind something.
    return max(step, -tuning.lead_rate * size * seconds) if outward > 8 else step


@kernel
def _contested_edges(tracks: np.ndarray, regions: np.ndarray, n: int) -> int:
    track, edges, crowded = tracks[n], 0, 0.0
    for m in range(len(tracks)):
        other = tracks[m]
        across, down = gaps(track, other)
        if m == n or max(across, down) > 3 or regions[m]["area"] == 0 or track["proven"] > other["proven"]:
            continue
        crowded += covered(track, other)
        if -down > 0.4 * height(track):
            edges |= _LEFT * (other["left"] < track["left"]) | _RIGHT * (other["right"] > track["right"])
        if -across > 0.4 * width(track):
            edges |= _TOP * (other["top"] < track["top"]) | _BOTTOM * (other["bottom"] > track["bottom"])
    track["crowded"] = crowded
    return edges


@kernel
def _sample(track: np.void, region: np.void, motion: Motion, owners: np.ndarray, n: int) -> None:
    left, top, right, bottom = cell_span(region, 2.0, owners.shape)
    taken, due = 0, 0
    for j in range(top, bottom):
        for i in range(left, right):
            if owners[j, i] == n and motion.still[j, i] <= track["fresh_seconds"]:
                taken, due = sample_cell(motion, j, i, int(region["area"]), track["samples"], taken, due)
    track["sampled"] = taken


@kernel
def begin(track: np.void, region: np.void, motion: Motion, owners: np.ndarray, n: int, serial: int) -> None:
    """Fill an empty record from region n."""
    place(track, region)
    track["serial"], track["kind"], track["fresh_seconds"] = serial, -1, 0.1
    track["area"], track["strength"] = region["area"], region["strength"]
    track["origin_x"], track["origin_y"] = track["rest_x"], track["rest_y"] = centre(region)
    _sample(track, region, motion, owners, n)


@kernel
def travelled(track: np.void) -> float:
    """How far a track has gone, by both its pixels and its box: leaves fake one or the other."""
    x, y = centre(track)
    return min(
        math.hypot(track["travel_x"], track["travel_y"]),
        2 * math.hypot(x - track["origin_x"], y - track["origin_y"]),
    )


@kernel
def hold(tracks: np.ndarray, held: np.ndarray, tuning: Tuning) -> None:
    """Mark the cells where the background must not be learnt."""
    held.fill(0)
    for track in tracks:
        if track["unseen"] == 0 and (track["id"] or track["excursion"] > tuning.hold_px):
            left, top, right, bottom = cell_span(track, 2.0, held.shape)
            for j in range(top, bottom):
                for i in range(left, right):
                    held[j, i] = 1
