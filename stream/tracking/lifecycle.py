"""When a track is believed, when it is looked at, and when it is removed."""

import math

import numpy as np

from ...kernels import kernel
from ...segmentation.motion_difference import Motion
from .association import begin, travelled
from .perspective import note_size, oversize
from .table import centre, height, width, write_box
from .tuning import Tuning


@kernel
def begin_all(
    tracks: np.ndarray, known: int, regions: np.ndarray, motion: Motion, owners: np.ndarray, serial: int
) -> None:
    """Start a track in each record after the `known` ones. The records are blank."""
    for n in range(known, len(tracks)):
        begin(tracks[n], regions[n], motion, owners, n, serial + n - known)


@kernel
def compact(tracks: np.ndarray) -> int:
    """Close the gaps left by ended tracks, keeping the order. Returns how many remain."""
    count = 0
    for n in range(len(tracks)):
        if tracks[n]["serial"]:
            if count < n:
                tracks[count] = tracks[n]
            count += 1
    return count


@kernel
def _belief(track: np.void, sizes: np.ndarray, shape: tuple[int, int], tuning: Tuning) -> float:
    """Log-odds that a track is one whole object."""
    size = math.sqrt(width(track) * height(track))
    f = track["features"]
    f[0] = track["odds"]
    f[1] = min(math.log(max(width(track), height(track)) / 32), 0.0)
    f[2] = min(math.log((track["excursion"] + 1) / size), 1.0)
    f[3] = track["left"] < 1.5 or track["right"] > shape[1] - 1.5
    f[4] = track["top"] < 1.5 or track["bottom"] > shape[0] - 1.5
    f[5] = min(track["crowded"], 1.0)
    f[6] = track["visible"]
    f[7] = track["steadiness"]
    f[8] = math.log(track["strength"] + 0.1)
    f[9] = min(track["area"] / size**2, 1.0)
    f[10] = min(math.log(track["age"] + 0.03), 0.0)
    f[11] = min(math.log((track["excursion"] + 1) / 16), 0.0)
    over = oversize(sizes, track["kind"], track["bottom"], size**2)
    f[12], f[13] = min(over, 0.0), max(over, 0.0)
    total = tuning.s_bias
    for k in range(14):
        total += tuning.s[k] * f[k]
    return total


@kernel
def choose_looks(
    tracks: np.ndarray, chosen: np.ndarray, boxes: np.ndarray, shape: tuple[int, int], tuning: Tuning
) -> int:
    """Put in `chosen` the tracks that most need the recognizer, and return how many do."""
    for count in range(len(chosen)):
        best, most = -1, 1.0
        for n in range(len(tracks)):
            track = tracks[n]
            if track["unseen"] > 0 or (
                not track["id"]
                and (
                    track["age"] < 0.06
                    or track["excursion"] < 1.5
                    or max(width(track), height(track)) < tuning.min_size_px
                )
            ):
                continue
            need = track["look_wait"] / min(0.03 + tuning.look_seconds * track["looks"], 0.5)
            if need > most:
                best, most = n, need
        if best < 0:
            return count
        chosen[count] = best
        track = tracks[best]
        write_box(track, boxes[count])
        cut_off = (
            min(track["left"], track["top"], shape[1] - track["right"], shape[0] - track["bottom"]) < 1.5
        )
        track["clarity"] = (
            max(1 - track["crowded"], 0.3)
            * track["visible"]
            * (0.15 if cut_off else 1.0)
            * min(max(width(track), height(track)) / 32, 1.0)
            + 0.01
        )
        tracks[best]["look_wait"] = 0
        tracks[best]["looks"] += 0.3 if cut_off else 1.0
    return len(chosen)


@kernel
def confirm(
    tracks: np.ndarray,
    parked: np.ndarray,
    sizes: np.ndarray,
    next_id: int,
    shape: tuple[int, int],
    tuning: Tuning,
) -> int:
    """Decide which tracks are shown, give ids to those shown for the first time, and return the next id."""
    for track in tracks:
        if (
            track["age"] >= tuning.confirm_seconds
            and track["matches"] >= 3
            and track["excursion"] >= tuning.travel_px
        ):
            track["proven"] = 1
        if not track["proven"] or track["unseen"] > tuning.report_seconds:
            track["shown"] = 0
        elif track["looks"] and track["unseen"] == 0:
            track["belief"] = _belief(track, sizes, shape, tuning)
            track["shown"] = track["belief"] > (-tuning.s_keep if track["id"] else 0)
        if track["shown"] and track["look_wait"] == 0 and track["belief"] > 1 and track["crowded"] < 0.2:
            note_size(sizes, track)
        if track["shown"] and not track["id"]:
            track["id"] = _inherit(track, tracks, tuning) or _inherit(track, parked, tuning) or next_id
            next_id += track["id"] == next_id
    return next_id


@kernel
def _inherit(track: np.void, others: np.ndarray, tuning: Tuning) -> int:
    """The id of a track that vanished where this one has appeared, and which ends now; or 0."""
    x, y = centre(track)
    best, nearest = -1, tuning.inherit
    for n in range(len(others)):
        other = others[n]
        if other["id"] and other["serial"] and not other["shown"] and other["kind"] == track["kind"]:
            other_x, other_y = centre(other)
            distance = math.hypot(
                (x - other_x) / (width(track) + width(other)), (y - other_y) / (height(track) + height(other))
            )
            distance += abs(math.log(height(track) / height(other))) / 2
            distance += math.hypot(track["vx"] - other["vx"], track["vy"] - other["vy"]) / (
                80 + 2 * math.hypot(other["vx"], other["vy"])
            )
            if distance < nearest:
                best, nearest = n, distance
    if best < 0:
        return 0
    inherited, others[best]["id"] = others[best]["id"], 0
    return inherited


@kernel
def list_shown(
    tracks: np.ndarray,
    step: int,
    shake: tuple[float, float],
    ahead: float,
    shape: tuple[int, int],
    tuning: Tuning,
) -> np.ndarray:
    """Rows of id, serial, x, y, width, height in source pixels, and moving, `ahead` seconds from now."""
    rows = np.empty((len(tracks), 7), np.int64)
    count = 0
    for track in tracks:
        if not track["shown"]:
            continue
        dx, dy = shake[0] + ahead * track["vx"], shake[1] + ahead * track["vy"]
        # The median filter and the trimming each take a little off an outline.
        left, top = (
            max(round(step * (track["left"] + dx - tuning.pad)), 0),
            max(round(step * (track["top"] + dy - tuning.pad)), 0),
        )
        right = min(round(step * (track["right"] + dx + tuning.pad)), shape[1])
        bottom = min(round(step * (track["bottom"] + dy + tuning.pad)), shape[0])
        if right > left and bottom > top:
            row = rows[count]
            row[0], row[1], row[2], row[3] = track["id"], track["serial"], left, top
            row[4], row[5], row[6] = right - left, bottom - top, track["resting"] < 1
            count += 1
    return rows[:count]
