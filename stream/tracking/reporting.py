"""Which tracks are reported, under which ids, and where."""

import math

import numpy as np

from ...kernels import brief_kernel, inlined_kernel, inner_kernel
from .evidence import weigh, worth_reporting
from .perspective import note_size
from .table import centre, covered, cut_off, entering, gaps, height, relative_speed, width

# Rain, noise and changing text don't move as one piece for this long, this far and this many frames.
_PROOF_SECONDS, _PROOF_PX, _PROOF_MATCHES = 0.15, 4.0, 3
# In rain, chance makes longer chains: each new region in this area asks for one more frame.
_PX_A_NEWBORN = 15_000
_PLAIN_ODDS, _FAIR_ODDS = 2.5, 1.0
# What cannot be named has to last longer before it is shown.
_UNNAMED_SECONDS = 0.6
_COAST_SECONDS, _PIECE_SECONDS = 0.1, 0.2
# A track that has been reported stays so until its log-odds fall this low.
_KEEP_ODDS = -0.3
_MOVING_SECONDS = 1.0
# The median filter and the trimming each take a little off an outline.
_PAD_PX = 0.5


@inlined_kernel
def confirm(
    tracks: np.ndarray,
    parked: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    next_id: int,
    shape: tuple[int, int],
) -> int:
    """Decide which tracks are shown, give ids to those shown for the first time, and return the next id."""
    newborn = 0
    for track in tracks:
        newborn += track["age"] == 0
    matches = _PROOF_MATCHES + newborn * _PX_A_NEWBORN / (shape[0] * shape[1])
    for track in tracks:
        if track["age"] >= _PROOF_SECONDS and track["matches"] >= matches:
            track["proven"] |= _moves(track, shape)
        if not track["proven"] or track["unseen"] > _COAST_SECONDS:
            track["shown"] = 0
        elif track["looks"] and track["unseen"] == 0:
            worth_reporting(track, sizes, shape)
            odds = weigh(track["cues"], weights)
            track["shown"] = odds > (_KEEP_ODDS if track["id"] else 0) or _unmistakable(track)
            doubtful = not track["id"] and (_suspect(track) or entering(track, shape))
            if track["shown"] and (doubtful or _echoes(track, tracks)):
                track["shown"] = 0
            if odds > 1 and track["look_wait"] == 0 and track["crowded"] < 0.2 and track["cloudy"] < 0.5:
                note_size(sizes, track)
        if track["shown"] and not track["id"]:
            track["id"] = _inherit(track, tracks) or _inherit(track, parked) or next_id
            next_id += track["id"] == next_id
    return next_id


@brief_kernel
def list_shown(
    tracks: np.ndarray,
    step: int,
    shake: tuple[float, float],
    ahead: float,
    shape: tuple[int, int],
    rows: np.ndarray,
) -> int:
    """Fill rows of id, serial, x, y, width, height and moving, in a frame of `shape`, `ahead` seconds on."""
    count = 0
    for track in tracks:
        dx, dy = shake[0] + ahead * track["vx"], shake[1] + ahead * track["vy"]
        left = max(round(step * (track["left"] + dx - _PAD_PX)), 0)
        top = max(round(step * (track["top"] + dy - _PAD_PX)), 0)
        right = min(round(step * (track["right"] + dx + _PAD_PX)), shape[1])
        bottom = min(round(step * (track["bottom"] + dy + _PAD_PX)), shape[0])
        if track["shown"] and right > left and bottom > top:
            row = rows[count]
            row[0], row[1], row[2], row[3] = track["id"], track["serial"], left, top
            row[4], row[5], row[6] = right - left, bottom - top, track["resting"] < _MOVING_SECONDS
            count += 1
    return count


@inner_kernel
def _moves(track: np.void, shape: tuple[int, int]) -> bool:
    """Someone who walks towards the camera hardly travels, but is plainly someone."""
    if track["excursion"] < _PROOF_PX:
        return track["looks"] >= 4 and track["odds"] > _PLAIN_ODDS
    at_side, at_end = cut_off(track, shape)
    one_end_seen = track["hidden"] > 0 or at_side or at_end
    advanced = track["advance"] >= (3 if track["strength"] > 4 else 5)
    return advanced or one_end_seen or (track["looks"] >= 4 and track["odds"] > _FAIR_ODDS)


@inner_kernel
def _suspect(track: np.void) -> bool:
    """Whether a track that has never been shown may be a ghost, a cloud or a passing flicker."""
    plain = track["odds"] > _PLAIN_ODDS and track["advance"] > 5 and track["misfit"] < 0.2
    longer = max(width(track), height(track))
    # A digit of a clock creeps as it changes, and a faint spot spreads as it warms.
    strong = track["strength"] > 4
    gone = track["excursion"] if strong else track["advance"]
    certain = strong and track["looks"] >= 4 and track["odds"] > _PLAIN_ODDS + 0.5
    creeping = longer < 25 and not certain and gone < min(longer, 2.5 * track["age"])
    if creeping or (longer < 20 and track["looks"] < (1.5 if plain else 3)):
        return True
    if track["area"] < 0.22 * width(track) * height(track) and track["odds"] < _FAIR_ODDS:
        return True  # Leaves.
    size = math.sqrt(width(track) * height(track))
    ghost = track["edges"] < 0 and track["advance"] < 3 + 0.1 * size and track["excursion"] < size
    ghost &= track["stir"] < 0.5 or track["looks"] < 4 or track["odds"] < _PLAIN_ODDS
    return ghost or track["cloudy"] > 0.5 or (track["doubtful"] and track["age"] < _UNNAMED_SECONDS)


@inner_kernel
def _echoes(track: np.void, tracks: np.ndarray) -> bool:
    """Whether a track may be a shown one's reflection in the road, a piece of it, or the spot it has left."""
    for other in tracks:
        if not other["shown"] or not other["id"]:
            continue
        across, down = gaps(track, other)
        below = (
            track["top"] > centre(other)[1] and down < 0.3 * height(other) and -across > 0.6 * width(track)
        )
        touching = max(across, down) < 0
        faint = (
            track["rigid"] == 0 and track["strength"] < (0.5 if below else 0.3 * touching) * other["strength"]
        )
        apart = relative_speed(track, other)
        along = apart < 5 + 0.3 * math.hypot(other["vx"], other["vy"])
        # A wrong split is soon undone, and must not raise an alarm meanwhile.
        unsettled = (track["one"] > 0 and track["whole_age"] < 1) or track["whole_age"] < _PIECE_SECONDS * (
            1 + 2 * covered(track, other)
        )
        piece = along and unsettled and max(across, down) < 3 and other["area"] > 0.6 * track["area"]
        # The wheels of a vehicle that is still coming in have speeds of their own.
        piece |= touching and other["age"] < 1 and track["age"] < 0.5 and other["area"] > 3 * track["area"]
        if (faint and along) or (not track["id"] and (faint or piece or (touching and other["rigid"] > 0))):
            return True
    return False


@inner_kernel
def _unmistakable(track: np.void) -> bool:
    """A solid thing of strong contrast that has gone far is reported, whatever the model makes of it."""
    area = width(track) * height(track)
    solid = track["area"] > 0.6 * area and track["visible"] > 0.7 and track["crowded"] < 0.1
    return solid and track["strength"] > 8 and area > 20**2 and track["excursion"] > math.sqrt(area)


@inner_kernel
def _inherit(track: np.void, others: np.ndarray) -> int:
    """Take over the id of a like track that has vanished where this one is; or return 0."""
    x, y = centre(track)
    best, nearest = -1, 1.0
    for n in range(len(others)):
        other = others[n]
        # A parked track whose looks have changed may be this one, setting off.
        stirring = other["resting"] > _MOVING_SECONDS and other["mismatch"] > 0.35 and other["crowded"] == 0
        if other["id"] and (stirring or not other["shown"]) and other["kind"] == track["kind"]:
            other_x, other_y = centre(other)
            across = (x - other_x) / (width(track) + width(other))
            down = (y - other_y) / (height(track) + height(other))
            apart = relative_speed(track, other)
            distance = math.hypot(across, down) + abs(math.log(height(track) / height(other))) / 2
            if other["resting"] < _MOVING_SECONDS:
                distance += apart / (80 + 2 * math.hypot(other["vx"], other["vy"]))
            if distance < nearest:
                best, nearest = n, distance
    if best < 0:
        return 0
    inherited, others[best]["id"], others[best]["shown"] = others[best]["id"], 0, 0
    return inherited
