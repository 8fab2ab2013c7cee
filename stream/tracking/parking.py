"""Objects that stand. They sink into the background, so that traffic passes them cleanly, and are watched
through their own edges until they move again."""

import math

import numpy as np

from ...kernels import brief_kernel, inlined_kernel, inner_kernel, kernel
from ...segmentation.background import Motion
from ...segmentation.block_matching import best_shift, sample_edges
from ...segmentation.regions import cell_span, outline
from .table import SAMPLES, centre, covered, has_travelled, height, move, width, write_box

_PARK_SECONDS = 2.0
_GONE_SECONDS = 2.0
# As shares of the bare ground's mismatch: the object is there below the first, and gone above the second.
_PRESENT, _ABSENT, _USUALLY_ABSENT = 0.35, 0.7, 0.75
_WAKE_PX = 1.5
_LOOK_SECONDS, _RECHECK_SECONDS = 2.0, 0.45
# Slow enough that a departure isn't learnt, quick enough for an engine that cools.
_REFRESH_SECONDS = 10.0


@inlined_kernel
def park(tracks: np.ndarray, parked: np.ndarray, count: int, motion: Motion, owners: np.ndarray) -> int:
    """Move the tracks that have come to rest to `parked`, end the ghosts, and return the new count."""
    for n in range(len(tracks)):
        track = tracks[n]
        if track["resting"] < _PARK_SECONDS or not track["serial"] or track["unseen"] > 0:
            continue
        outlined = track["rigid"] > 0 or outline(motion, owners, n, track)[0] > 0
        # An object that has only crept from where it stood at start-up has no more edges than its ghost.
        crept = (
            has_travelled(track) and track["odds"] > 1 and track["area"] > 0.25 * width(track) * height(track)
        )
        real = track["id"] and (outlined or crept)
        # Noise alone stirs a textured object, but leaves its samples matching.
        fidgets = track["stir"] > 0.15 and (
            track["mismatch"] > 0.03 or track["resting"] < 1.5 * _PARK_SECONDS
        )
        if real and track["shown"] and fidgets and track["rigid"] == 0:
            continue
        if real and track["shown"] and count < len(parked):
            parked[count] = track
            settle(parked[count], motion)
            bare = best_shift(
                motion.background, parked[count]["samples"], (0.0, 0.0), np.int64(0), 3 * motion.contrast
            )[2]
            # Where the object has already sunk into the background, that is no bare ground.
            parked[count]["absent"] = bare if bare > 0.3 else _USUALLY_ABSENT
            parked[count]["witnessed"] = outlined
            count += 1
        track["serial"] = 0
    return count


@kernel
def place_standing(parked: np.ndarray, moving: np.ndarray, box: np.ndarray, motion: Motion) -> bool:
    """Fill the last, blank record of `parked` with a box. False if a track is there already."""
    track = parked[-1]
    rows, columns = motion.picture.shape
    track["left"], track["top"] = max(box[0], 0.0), max(box[1], 0.0)
    track["right"], track["bottom"] = min(box[2], columns), min(box[3], rows)
    for others in (parked[:-1], moving):
        for other in others:
            if other["id"] and max(covered(track, other), covered(other, track)) > 0.5:
                return False
    track["origin_x"], track["origin_y"] = centre(track)
    track["first_width"], track["first_height"] = width(track), height(track)
    track["proven"] = track["shown"] = 1
    track["age"] = track["whole_age"] = _PARK_SECONDS
    track["area"], track["excursion"] = 0.6 * width(track) * height(track), width(track)
    settle(track, motion)
    return True


@brief_kernel
def choose_parked(parked: np.ndarray, boxes: np.ndarray) -> int:
    """A parked track in clear view that is due a look, with its box in `boxes`; or -1.

    One that is in place has its heat read. One that seems gone may only have turned, or opened a door.
    """
    for n in range(len(parked)):
        track = parked[n]
        wait = _LOOK_SECONDS if track["unseen"] < _RECHECK_SECONDS else _RECHECK_SECONDS
        if track["look_wait"] > wait and track["crowded"] == 0 and not 0 < track["unseen"] < _RECHECK_SECONDS:
            track["look_wait"] = 0
            write_box(track, boxes[0])
            return n
    return -1


@kernel
def settle(track: np.void, motion: Motion) -> None:
    """Take the samples by which a standing object is watched."""
    box = round(track["left"]), round(track["top"]), round(track["right"]), round(track["bottom"])
    sample_edges(motion.picture, box, track["samples"])
    track["sampled"], track["vx"], track["vy"] = SAMPLES, 0.0, 0.0
    track["absent"], track["unseen"] = _USUALLY_ABSENT, 0.0
    track["resting"] = max(track["resting"], _PARK_SECONDS)


@inlined_kernel
def watch(
    parked: np.ndarray, tracks: np.ndarray, count: int, motion: Motion, trust: np.ndarray, seconds: float
) -> int:
    """Return to `tracks` those that have begun to move, and end those that are gone. Gives the new count.

    trust: the background's, which is taken away where it shows an object that leaves.
    """
    for track in parked:
        track["look_wait"] += seconds
        samples, cap = track["samples"], 3 * motion.contrast
        _, _, in_place = best_shift(motion.picture, samples, (0.0, 0.0), np.int64(0), cap)
        track["mismatch"] = in_place = in_place / track["absent"]
        if in_place > 0.5 * _PRESENT:
            reach = min(3 + math.ceil(60 * seconds), 20)
            dx, dy, moved = best_shift(motion.picture, samples, (0.0, 0.0), reach, cap)
            moved /= track["absent"]
            if (
                math.hypot(dx, dy) >= _WAKE_PX
                and moved < min(0.75 * in_place, _ABSENT)
                and count < len(tracks)
            ):
                tracks[count] = track
                _wake(tracks[count], tracks[:count], trust, dx, dy)
                track["serial"] = 0
                count += 1
                continue
        hidden = 0.0
        for n in range(count):
            if tracks[n]["proven"] and not _born_in(tracks[n], track):
                hidden += covered(track, tracks[n])
        track["crowded"] = hidden
        if in_place < _ABSENT:
            track["unseen"] = 0
        elif hidden < 0.3:
            track["unseen"] += seconds
        if in_place < _PRESENT and hidden == 0:
            for n in range(SAMPLES):
                level = motion.background[round(samples[n, 1]), round(samples[n, 0])]
                samples[n, 2] += min(seconds / _REFRESH_SECONDS, 0.5) * (level - samples[n, 2])
        track["shown"] = track["unseen"] < 0.2
        if track["unseen"] > _GONE_SECONDS or not track["id"]:
            track["serial"] = 0
    return count


@inner_kernel
def _born_in(track: np.void, box: np.void) -> bool:
    return (
        box["left"] <= track["origin_x"] <= box["right"] and box["top"] <= track["origin_y"] <= box["bottom"]
    )


@inner_kernel
def _wake(track: np.void, others: np.ndarray, trust: np.ndarray, dx: float, dy: float) -> None:
    # Its first stirrings have started tracks of their own.
    for other in others:
        if not other["id"] and covered(other, track) > 0.6 and _born_in(other, track):
            other["serial"] = 0
    move(track, dx, dy)
    left, top, right, bottom = cell_span(track, 4.0, trust.shape)
    for j in range(top, bottom):
        for i in range(left, right):
            trust[j, i] = 0
    track["rest_x"], track["rest_y"] = centre(track)
    track["resting"], track["unseen"], track["shown"], track["visible"] = 0.0, 0.0, 1, 1.0
    track["rigid"] = abs(dx * width(track) + dy * height(track)) / math.hypot(dx, dy)
