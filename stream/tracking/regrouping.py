"""One object or two? Cuts propose partitions, and evidence over several frames splits or joins tracks."""

import math

import numpy as np

from ...kernels import inlined_kernel, inner_kernel
from ...segmentation.background import Motion
from ...segmentation.partitions import LYING, PARTITION, UPRIGHT, cut_between, cut_region
from .evidence import two_objects, weigh
from .table import MAX_CUES, centre, gaps, height, place, relative_speed, width, write_box

PROPOSAL = np.dtype(
    [*PARTITION.descr, ("first", "i8"), ("second", "i8"), ("turn", "i8"), ("cues", "f8", MAX_CUES)]
)
"""A partition of one track's region (first == second), or the present one between two tracks."""

# A track takes turns: cut as upright objects, cut as lying ones, compared with its neighbour.
_PAIR_TURN = 2
_SETTLED_SECONDS, _DOUBTFUL_SECONDS = 0.12, 0.03
# The weights were fitted with both answers equally common, but most regions are one object.
# A cut across an upright one mostly parts a body from its legs.
_WIDE_ODDS, _UPRIGHT_ODDS, _ACROSS_ODDS = -1.0, -0.7, -2.5
# A wide region is likelier to be two vehicles when others are about.
_TRAFFIC_ODDS = 0.8
_KEEP, _MOST_STEP = 0.7, 3.0
_SPLIT_AT, _JOIN_AT, _JOIN_YOUNG_AT = 1.0, 2.5, 0.5


@inlined_kernel
def propose(
    tracks: np.ndarray, motion: Motion, owners: np.ndarray, proposals: np.ndarray, boxes: np.ndarray
) -> int:
    """Cut the regions that have waited longest, as many as `proposals` holds, and return how many.

    `boxes` gets three rows a proposal, as left, top, right, bottom: the whole and its parts.
    """
    count = 0
    for _ in range(len(proposals)):
        n = _most_overdue(tracks)
        if n < 0:
            break
        track, proposal, neighbour = tracks[n], proposals[count], _neighbour(tracks, n)
        turn = track["cuts"] % 2 if neighbour < 0 else (track["cuts"] + _PAIR_TURN) % 3
        if neighbour >= 0 and (track["one"] > 0 or not track["proven"]) and track["cuts"] % 3 != 2:
            turn = _PAIR_TURN
        track["cut_wait"], track["cuts"] = 0, track["cuts"] + 1
        proposal["first"], proposal["second"], proposal["turn"] = n, n, turn
        if turn == _PAIR_TURN:
            proposal["second"] = neighbour
            made = cut_between(motion, owners, tracks, n, neighbour, proposal)
        else:
            made = cut_region(motion, owners, tracks, n, LYING if turn else UPRIGHT, proposal)
        if made:
            whole, one, other = boxes[3 * count], boxes[3 * count + 1], boxes[3 * count + 2]
            write_box(proposal["parts"][0], one)
            write_box(proposal["parts"][1], other)
            for k in range(2):
                whole[k], whole[k + 2] = min(one[k], other[k]), max(one[k + 2], other[k + 2])
            count += 1
    return count


@inlined_kernel
def regroup(
    tracks: np.ndarray,
    count: int,
    proposals: np.ndarray,
    odds: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    seconds: float,
    serial: int,
) -> int:
    """Add each proposal's evidence, and act where it suffices. Returns the new count of tracks.

    odds: the recognizer's, for each proposal's three boxes. New tracks are numbered from `serial`.
    """
    traffic = 0
    for n in range(count):
        traffic += _in_traffic(tracks[n])
    for p in range(len(proposals)):
        proposal = proposals[p]
        first, second, turn = tracks[proposal["first"]], tracks[proposal["second"]], proposal["turn"]
        two_objects(proposal, first, second, odds[3 * p :], sizes, seconds)
        if not first["serial"] or not second["serial"]:
            continue
        if width(second) > height(second):
            others = traffic - _in_traffic(second) - (turn == _PAIR_TURN and _in_traffic(first))
            prior = _WIDE_ODDS + _TRAFFIC_ODDS * min(max(others, 0) / 2, 1.0)
        else:
            prior = _ACROSS_ODDS if turn == 1 else _UPRIGHT_ODDS
        two = min(max(weigh(proposal["cues"], weights) + prior, -_MOST_STEP), _MOST_STEP)
        if turn == _PAIR_TURN:
            if first["partner"] != second["serial"]:
                first["partner"], first["one"] = second["serial"], 0.0
            first["one"] = max(_KEEP * first["one"] - two, -2.0)
            needed = _JOIN_AT if first["proven"] and second["proven"] else _JOIN_YOUNG_AT
            # A sudden large patch, as when the picture shifts, must not take over a known object.
            sudden = first["id"] and not second["proven"] and second["area"] > 4 * first["area"]
            if first["one"] > needed and not sudden and not _passes_behind(first, second):
                _join(first, second)
        else:
            two -= _wholeness(first, proposal["parts"])
            first["two"][turn] = max(_KEEP * first["two"][turn] + two, -1.0)
            if first["two"][turn] > _SPLIT_AT and count < len(tracks):
                tracks[count] = first
                _split(first, tracks[count], proposal["parts"], serial + p)
                count += 1
    return count


@inner_kernel
def _in_traffic(track: np.void) -> bool:
    return track["id"] > 0 and width(track) > height(track)


@inner_kernel
def _most_overdue(tracks: np.ndarray) -> int:
    best, most = -1, 1.0
    for n in range(len(tracks)):
        track = tracks[n]
        doubtful = max(track["two"][0], track["two"][1], track["one"]) > 0 or track["age"] < 0.4
        wait = (
            track["cut_wait"]
            * min(track["area"] / 100, 1.0)
            / (_DOUBTFUL_SECONDS if doubtful else _SETTLED_SECONDS)
        )
        if wait > most and track["unseen"] == 0 and track["rigid"] == 0:
            best, most = n, wait
    return best


@inner_kernel
def _neighbour(tracks: np.ndarray, n: int) -> int:
    """The larger track nearby that track n is likeliest to be a piece of, or -1.

    One in the same rows may be farther off, beyond a post or a tree.
    """
    track, best, nearest = tracks[n], -1, np.inf
    for m in range(len(tracks)):
        other = tracks[m]
        across, down = gaps(track, other)
        gap = max(across, down)
        if (
            other["area"] <= track["area"]
            or other["unseen"] > 0
            or gap > 6 + max(0.3 * max(width(other), height(other)), -0.8 * down)
        ):
            continue
        apart = relative_speed(track, other)
        speed = math.hypot(other["vx"], other["vy"])
        distance = gap / math.sqrt(width(track) * height(track)) + 2 * apart / (20 + speed)
        if distance < nearest:
            best, nearest = m, distance
    return best


@inner_kernel
def _wholeness(track: np.void, parts: np.ndarray) -> float:
    """Log-odds against a split. Full looks know better than a quick one, which takes legs for a person."""
    across, _ = gaps(parts[0], parts[1])
    stacked = height(track) > 1.5 * width(track) and -across > 0.5 * min(width(parts[0]), width(parts[1]))
    sure = (2.0 if stacked else 0.6) * max(track["odds"] - 2.5, 0.0) * (track["looks"] >= 3)
    # What passes behind a tree looks like two, but two would need a larger box.
    lately = track["age"] - track["sure_age"] < 1.5 and width(track) > height(track)
    return max(sure, 3.0 * (lately and width(track) * height(track) < 1.4 * track["sure_px"]))


@inner_kernel
def _passes_behind(piece: np.void, track: np.void) -> bool:
    """Whether the piece has long been an object of another category, such as a walker beyond a van."""
    known = piece["id"] and track["id"] and min(piece["whole_age"], piece["odds"]) > 1
    return known and track["odds"] > 0 and piece["kind"] != track["kind"]


@inner_kernel
def _join(piece: np.void, track: np.void) -> None:
    """The larger track takes the piece in, and the older id."""
    before, size = centre(track), (width(track), height(track))
    # A track that went the other way has only strayed onto this object.
    strayed = (before[0] - track["origin_x"]) * (centre(piece)[0] - piece["origin_x"]) < 0
    track["left"], track["top"] = min(track["left"], piece["left"]), min(track["top"], piece["top"])
    track["right"] = max(track["right"], piece["right"])
    track["bottom"] = max(track["bottom"], piece["bottom"])
    _reframed(track, before, size)
    if piece["area"] > 0.3 * track["area"]:
        track["looks"] = 0
    track["area"] += piece["area"]
    track["proven"] |= piece["proven"]
    track["shown"] |= piece["shown"] and track["kind"] >= 0
    track["two"][0] = track["two"][1] = -1
    if piece["id"] and (not track["id"] or (piece["id"] < track["id"] and not strayed)):
        track["id"] = piece["id"]
    piece["serial"] = 0


@inner_kernel
def _split(track: np.void, copy: np.void, parts: np.ndarray, serial: int) -> None:
    """The track keeps the larger part and its id, and its copy starts afresh on the other."""
    larger = int(parts[1]["area"] > parts[0]["area"])
    _narrow(track, parts[larger])
    _narrow(copy, parts[1 - larger])
    copy["serial"], copy["id"], copy["shown"], copy["odds"], copy["kind"] = serial, 0, 0, 0.0, -1
    # It may be the ghost of the place that the track has just left, until its own outline is measured.
    copy["edges"], copy["advance"] = -1, 0.0
    copy["origin_x"], copy["origin_y"] = centre(copy)
    copy["first_width"], copy["first_height"] = width(copy), height(copy)


@inner_kernel
def _narrow(track: np.void, part: np.void) -> None:
    before, size = centre(track), (width(track), height(track))
    place(track, part)
    _reframed(track, before, size)
    track["area"] = part["area"]
    track["whole_age"] = track["looks"] = track["one"] = track["two"][0] = track["two"][1] = 0.0
    samples, kept = track["samples"], 0
    for n in range(track["sampled"]):
        if part["left"] <= samples[n, 0] < part["right"] and part["top"] <= samples[n, 1] < part["bottom"]:
            samples[kept, 0], samples[kept, 1], samples[kept, 2] = samples[n, 0], samples[n, 1], samples[n, 2]
            kept += 1
    track["sampled"] = kept


@inner_kernel
def _reframed(track: np.void, before: tuple[float, float], size: tuple[float, float]) -> None:
    """Keep a change of box from counting as travel."""
    x, y = centre(track)
    track["origin_x"] += x - before[0]
    track["origin_y"] += y - before[1]
    track["first_width"] += width(track) - size[0]
    track["first_height"] += height(track) - size[1]
