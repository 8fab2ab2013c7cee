"""Corrects each track by its region, starts tracks on new regions, and ends those that are gone."""

import math

import numpy as np

from ...kernels import inlined_kernel, inner_kernel
from ...segmentation.background import HELD, HELD_FIRMLY, Motion
from ...segmentation.regions import cell_span, outline, sample_region
from .table import centre, covered, cut_off, gaps, has_travelled, height, place, width

_LEFT, _RIGHT, _TOP, _BOTTOM = 1, 2, 4, 8
# A box follows its region's position and growth quickly, and lets go slowly.
_FOLLOW_SECONDS, _SHRINK_SECONDS = 0.08, 0.15
# An edge that borders on a neighbour says more about where the cells were shared than about the object.
_CONTESTED_GAIN = 0.4
# After its first moments a box changes size, in sizes a second, no faster than perspective explains.
# Faster growth is another object, and a faster retreat of the leading edge is something in front.
_MATURE_SECONDS, _MOST_GROWTH, _MOST_RETREAT = 0.4, 0.6, 1.0
# An end is hidden if the track goes this many pixels a second, and the end at under this share of that.
_HIDING_SPEED, _HIDDEN_SHARE, _END_SPEED_SECONDS = 15, 0.4, 0.06
_HALTING_SPEED = 8
_LOST_SECONDS, _UNSHOWN_LOST_SECONDS = 2.0, 0.07


@inlined_kernel
def correct(
    tracks: np.ndarray, regions: np.ndarray, motion: Motion, owners: np.ndarray, seconds: float
) -> None:
    """Draw each predicted box towards its region."""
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
            _keep_leaving(track, region, columns)
            _take(track, region, contested, seconds)
            track["at_side"] = cut_off(region, motion.picture.shape)[0]
            if not track["id"] and track["excursion"] > 1:
                track["edges"], sharpness = outline(motion, owners, n, region)
                track["softness"] += (0.3 if track["softness"] else 1) * (1 - sharpness - track["softness"])
            track["sampled"] = sample_region(
                motion, owners, n, region, track["fresh_seconds"], track["samples"]
            )
        track["left"], track["right"] = max(track["left"], 0.0), min(track["right"], columns)
        track["top"], track["bottom"] = max(track["top"], 0.0), min(track["bottom"], rows)
        _note_travel(track, seconds)
        patience = (
            min(_LOST_SECONDS, track["age"] - track["unseen"]) if track["id"] else _UNSHOWN_LOST_SECONDS
        )
        if track["unseen"] > patience or min(width(track), height(track)) < 2 or _scattered(track):
            track["serial"] = 0


@inlined_kernel
def begin(
    tracks: np.ndarray, known: int, regions: np.ndarray, motion: Motion, owners: np.ndarray, serial: int
) -> None:
    """Start a track in each of the records after the `known` ones, numbered from `serial`."""
    for n in range(known, len(tracks)):
        blank = tracks[n : n + 1].view(np.uint8)
        blank.fill(0)
        track, region = tracks[n], regions[n]
        place(track, region)
        track["serial"], track["kind"] = serial + n - known, -1
        track["area"], track["strength"] = region["area"], region["strength"]
        track["origin_x"], track["origin_y"] = track["rest_x"], track["rest_y"] = centre(region)
        track["first_width"], track["first_height"] = width(region), height(region)
        track["ends"][0], track["ends"][1] = region["left"], region["right"]
        track["sampled"] = sample_region(motion, owners, n, region, 0.1, track["samples"])


@inlined_kernel
def hold(tracks: np.ndarray, held: np.ndarray) -> None:
    """Mark the cells where the background must not be learnt."""
    held.fill(0)
    for track in tracks:
        if track["unseen"] == 0 and (track["id"] or track["excursion"] > 2):
            left, top, right, bottom = cell_span(track, 2.0, held.shape)
            # An object that comes to a halt must not sink into the background before it is parked.
            halting = has_travelled(track) and math.hypot(track["vx"], track["vy"]) < _HALTING_SPEED
            mark = HELD_FIRMLY if halting else HELD
            for j in range(top, bottom):
                for i in range(left, right):
                    held[j, i] = max(held[j, i], mark)


@inner_kernel
def _scattered(track: np.void) -> bool:
    """Whether a large box is nearly empty and no object. What lies in it does better with new tracks."""
    box_px = width(track) * height(track)
    seen = track["unseen"] == 0 and track["rigid"] == 0 and track["whole_age"] > 0.1 and track["misfit"] > 0.1
    return seen and box_px > 50**2 and track["area"] < 0.18 * box_px and track["odds"] < 1


@inner_kernel
def _contested_edges(tracks: np.ndarray, regions: np.ndarray, n: int) -> int:
    """The edges of track n that border on a neighbour. Also notes how crowded it is."""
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


@inner_kernel
def _keep_leaving(track: np.void, region: np.void, columns: int) -> None:
    """A track on its way out at a side takes nothing behind it: that would be whatever comes in there."""
    if track["age"] > 1 and track["advance"] > width(track):
        if track["left"] < 1.5 and track["vx"] < -_HIDING_SPEED:
            region["right"] = max(min(region["right"], track["right"]), region["left"] + 1)
        elif track["right"] > columns - 1.5 and track["vx"] > _HIDING_SPEED:
            region["left"] = min(max(region["left"], track["left"]), region["right"] - 1)


@inner_kernel
def _take(track: np.void, region: np.void, contested: int, seconds: float) -> None:
    age = track["age"]
    track["unseen"], track["visible"], track["stir"] = 0, covered(track, region), region["stir"]
    rate = max(seconds / age, seconds / (seconds + _SHRINK_SECONDS))
    track["area"] += rate * (region["area"] - track["area"])
    track["strength"] += rate * (region["strength"] - track["strength"])
    hidden = track["hidden"] = _hidden_ends(track, region, seconds)
    if track["rigid"] == 0:
        across = (track["left"], track["right"]), (region["left"], region["right"]), track["vx"]
        down = (track["top"], track["bottom"]), (region["top"], region["bottom"]), track["vy"]
        track["left"], track["right"] = _draw(*across, contested, hidden, seconds, age)
        track["top"], track["bottom"] = _draw(*down, contested >> 2, hidden >> 2, seconds, age)


@inner_kernel
def _hidden_ends(track: np.void, region: np.void, seconds: float) -> int:
    """The ends of a region that stay where they are while its pixels move: something stands in front."""
    hidden, speed = 0, abs(track["vx"])
    rate, most = seconds / min(track["age"], seconds + _END_SPEED_SECONDS), 2 * speed + 30
    for k in range(2):
        end = region["right"] if k else region["left"]
        # An end jumps when it comes out on the far side.
        step = min(max((end - track["ends"][k]) / seconds, -most), most)
        track["ends"][k] = end
        track["end_speeds"][k] += rate * (step - track["end_speeds"][k])
        hidden |= (abs(track["end_speeds"][k]) < _HIDDEN_SHARE * speed) << k
    return hidden if speed > _HIDING_SPEED and track["visible"] > 0.35 else 0


@inner_kernel
def _draw(
    box: tuple[float, float],
    region: tuple[float, float],
    velocity: float,
    contested: int,
    hidden: int,
    seconds: float,
    age: float,
) -> tuple[float, float]:
    """A box's two edges along one axis. What both are off by is a shift, and the rest a change of size."""
    before, after = region[0] - box[0], region[1] - box[1]
    # The object goes on behind what hides it.
    before, after = min(before, 0.0) if hidden & 1 else before, max(after, 0.0) if hidden & 2 else after
    both = math.copysign(min(abs(before), abs(after)), after) if before * after > 0 else 0.0
    size = box[1] - box[0]
    out_before = _growth(both - before, size, -velocity, contested & 1, hidden & 1, seconds, age)
    out_after = _growth(after - both, size, velocity, contested & 2, hidden & 2, seconds, age)
    both *= seconds / (seconds + _FOLLOW_SECONDS)
    return box[0] + both - out_before, box[1] + both + out_after


@inner_kernel
def _growth(
    excess: float, size: float, outward: float, contested: int, hidden: int, seconds: float, age: float
) -> float:
    """How far an edge moves out, when the region reaches `excess` beyond it and the track moves `outward`."""
    rate = max(seconds / age, seconds / (seconds + (_FOLLOW_SECONDS if excess > 0 else _SHRINK_SECONDS)))
    step = excess * rate * (_CONTESTED_GAIN if contested else 1)
    if hidden and outward < 0 and not contested:
        return max(step, min(excess, -outward * seconds))  # More of it is still coming out.
    if age < _MATURE_SECONDS:
        return step
    if excess > 0:
        return min(step, _MOST_GROWTH * (size + 10) * seconds)
    return max(step, -_MOST_RETREAT * size * seconds) if outward > 8 else step


@inner_kernel
def _note_travel(track: np.void, seconds: float) -> None:
    x, y = centre(track)
    track["resting"] += seconds
    if math.hypot(x - track["rest_x"], y - track["rest_y"]) > 2 + 0.03 * max(width(track), height(track)):
        track["resting"], track["rest_x"], track["rest_y"] = 0, x, y
    # Both its pixels and its box must have gone: leaves fake one or the other. An entering box's centre
    # moves at half its speed.
    by_pixels = math.hypot(track["travel_x"], track["travel_y"])
    by_box = 2 * math.hypot(x - track["origin_x"], y - track["origin_y"])
    track["excursion"] = max(track["excursion"], min(by_pixels, by_box))
    across = abs(x - track["origin_x"]) - abs(width(track) - track["first_width"]) / 2
    down = abs(y - track["origin_y"]) - abs(height(track) - track["first_height"]) / 2
    track["advance"] = max(track["advance"], math.hypot(max(across, 0.0), max(down, 0.0)))
