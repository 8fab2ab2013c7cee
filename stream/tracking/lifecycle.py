"""When a track is believed, when it is looked at, and when it is removed."""

import math

import numpy as np

from ...kernels import kernel
from ...segmentation.motion_difference import Motion
from .association import begin, travelled
from .table import height, width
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
def _ready(track: np.void, tuning: Tuning) -> float:
    """How far a track has come towards proving that it moves; 1 is enough."""
    if max(width(track), height(track)) < tuning.min_size_px or track["unseen"] > 0:
        return 0.0
    need = tuning.travel_px + tuning.travel_share * math.sqrt(width(track) * height(track))
    return min(
        track["age"] / tuning.confirm_seconds,
        travelled(track) / need * 2.0 ** (tuning.odds_gain * (track["odds"] - tuning.odds_zero)),
    )


@kernel
def choose_looks(tracks: np.ndarray, chosen: np.ndarray, tuning: Tuning) -> int:
    """Put in `chosen` the tracks that most need the recognizer, and return how many do."""
    for count in range(len(chosen)):
        best, most = -1, 1.0
        for n in range(len(tracks)):
            track = tracks[n]
            if track["unseen"] > 0 or (
                not track["id"]
                and (
                    track["age"] < 0.06
                    or travelled(track) < 1.5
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
        tracks[best]["look_wait"] = 0
        tracks[best]["looks"] += 1
    return len(chosen)


@kernel
def confirm(tracks: np.ndarray, next_id: int, tuning: Tuning) -> int:
    """Give ids to the tracks that have earned one, and return the next free id."""
    for track in tracks:
        if not track["id"] and track["looks"] > 0 and _ready(track, tuning) >= 1:
            track["id"] = next_id
            next_id += 1
    return next_id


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
        if not track["id"] or track["unseen"] > tuning.report_seconds or track["odds"] < tuning.show_odds:
            continue
        dx, dy = shake[0] + ahead * track["vx"], shake[1] + ahead * track["vy"]
        # The median filter and the trimming each take a little off an outline.
        left, top = (
            max(round(step * (track["left"] + dx - 1)), 0),
            max(round(step * (track["top"] + dy - 1)), 0),
        )
        right = min(round(step * (track["right"] + dx + 1)), shape[1])
        bottom = min(round(step * (track["bottom"] + dy + 1)), shape[0])
        if right > left and bottom > top:
            row = rows[count]
            row[0], row[1], row[2], row[3] = track["id"], track["serial"], left, top
            row[4], row[5], row[6] = right - left, bottom - top, track["resting"] < 1
            count += 1
    return rows[:count]
