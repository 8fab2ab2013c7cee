"""One object or two? Cuts propose partitions, and evidence over several frames splits or joins tracks."""

import math

import numpy as np

from ...kernels import kernel
from ...segmentation.motion_difference import Motion
from ...segmentation.partitions import LYING, PARTITION, UPRIGHT, cut_between, cut_region
from .perspective import oversize
from .table import centre, covered, gaps, height, place, width, write_box
from .tuning import Tuning

PROPOSAL = np.dtype(
    [*PARTITION.descr, ("first", "i8"), ("second", "i8"), ("stretch", "i8"), ("features", "f8", 20)]
)
"""A partition of one track's region (first == second), or the present one between two tracks."""


@kernel
def propose(
    tracks: np.ndarray,
    motion: Motion,
    owners: np.ndarray,
    proposals: np.ndarray,
    boxes: np.ndarray,
    tuning: Tuning,
) -> int:
    """Cut the regions that have waited longest, as many as `proposals` holds, and return how many.

    `boxes` gets three rows a proposal, as left, top, right, bottom: the whole and its parts.
    """
    count = 0
    for _ in range(len(proposals)):
        n, longest = -1, 0.0
        for m in range(len(tracks)):
            track = tracks[m]
            doubt = max(track["two"][0], track["two"][1], track["one"])
            wait = (
                track["cut_wait"]
                * (1 + 3 * (doubt > 0 or track["age"] < 0.4))
                * min(track["area"] / 100, 1.0)
            )
            if wait > max(longest, 0.06) and track["unseen"] == 0 and track["rigid"] == 0:
                n, longest = m, wait
        if n < 0:
            break
        track, proposal = tracks[n], proposals[count]
        track["cut_wait"] = 0
        neighbour = _neighbour(tracks, n)
        turn = track["cuts"] % 2 if neighbour < 0 else (track["cuts"] + 2) % 3
        if neighbour >= 0 and (track["one"] > 0 or not track["proven"]) and track["cuts"] % 3 != 2:
            turn = 2
        track["cuts"] += 1
        proposal["first"], proposal["second"], proposal["stretch"] = n, neighbour if turn == 2 else n, turn
        if turn == 2:
            made = cut_between(motion, owners, tracks, n, neighbour, proposal, tuning)
        else:
            made = cut_region(motion, owners, tracks, n, LYING if turn else UPRIGHT, proposal, tuning)
        if made:
            for k in range(2):
                write_box(proposal["parts"][k], boxes[3 * count + 1 + k])
            for k in range(4):
                one, other = boxes[3 * count + 1, k], boxes[3 * count + 2, k]
                boxes[3 * count, k] = min(one, other) if k < 2 else max(one, other)
            count += 1
    return count


@kernel
def _neighbour(tracks: np.ndarray, n: int) -> int:
    """The larger track nearby that track n is likeliest to be a piece of, or -1."""
    track, best, nearest = tracks[n], -1, np.inf
    for m in range(len(tracks)):
        other = tracks[m]
        if other["area"] <= track["area"] or other["unseen"] > 0:
            continue
        across, down = gaps(track, other)
        if max(across, down) > 6 + 0.3 * max(width(other), height(other)):
            continue
        apart = math.hypot(track["vx"] - other["vx"], track["vy"] - other["vy"])
        speed = math.hypot(other["vx"], other["vy"])
        distance = max(across, down) / math.sqrt(width(track) * height(track)) + 2 * apart / (20 + speed)
        if distance < nearest:
            best, nearest = m, distance
    return best


@kernel
def _twoness(
    tracks: np.ndarray,
    proposal: np.void,
    named: np.ndarray,
    sizes: np.ndarray,
    seconds: float,
    tuning: Tuning,
) -> float:
    """Log-odds that a partition's parts are two objects."""
    one, other = proposal["parts"][0], proposal["parts"][1]
    first, second = tracks[proposal["first"]], tracks[proposal["second"]]
    pair = proposal["first"] != proposal["second"]
    if pair:
        apart = math.hypot(first["vx"] - second["vx"], first["vy"] - second["vy"])
    else:
        apart = math.hypot(one["dx"] - other["dx"], one["dy"] - other["dy"]) / seconds
    speed = math.hypot(second["vx"], second["vy"])
    wide = max(one["right"], other["right"]) - min(one["left"], other["left"])
    high = max(one["bottom"], other["bottom"]) - min(one["top"], other["top"])
    f = proposal["features"]
    f[0] = -math.log(proposal["cut"] + 0.01) - 3
    f[1] = min(apart / (20 + speed), 1.5)
    f[2] = math.log(wide * high / (width(one) * height(one) + width(other) * height(other)))
    f[3] = math.log(min(one["area"], other["area"]) / max(one["area"], other["area"]))
    f[4] = math.log(wide / high)
    f[5] = max(covered(one, other), covered(other, one))
    f[6] = pair
    f[7] = min(one["area"] / (width(one) * height(one)), other["area"] / (width(other) * height(other)))
    f[8] = math.log(min(one["area"], other["area"]))
    f[12] = pair * min(math.log(min(first["whole_age"], second["whole_age"]) + 0.1), 1.0)
    f[13] = pair * (first["id"] > 0 and second["id"] > 0)
    f[14] = pair * min(
        math.log(
            1
            + math.hypot(first["origin_x"] - second["origin_x"], first["origin_y"] - second["origin_y"])
            / math.sqrt(wide * high)
        ),
        1.5,
    )
    f[15] = abs(centre(one)[0] - centre(other)[0]) / wide - abs(centre(one)[1] - centre(other)[1]) / high
    f[9], f[10], f[11] = named[0], min(named[1], named[2]), max(named[1], named[2])
    for k in range(9, 12):
        f[k] = tuning.clip * math.tanh(f[k] / tuning.clip)
    kind = second["kind"]
    f[16] = oversize(sizes, kind, max(one["bottom"], other["bottom"]), wide * high)
    f[17] = min(
        oversize(sizes, kind, one["bottom"], width(one) * height(one)),
        oversize(sizes, kind, other["bottom"], width(other) * height(other)),
        0.0,
    )
    f[18] = pair * (first["kind"] != second["kind"] and first["kind"] >= 0 and second["kind"] >= 0)
    f[19] = pair * min(first["odds"], second["odds"])
    total = tuning.w_bias
    for k in range(20):
        total += tuning.w[k] * f[k]
    return tuning.w_gain * total


@kernel
def regroup(
    tracks: np.ndarray,
    count: int,
    proposals: np.ndarray,
    named: np.ndarray,
    sizes: np.ndarray,
    seconds: float,
    serial: int,
    tuning: Tuning,
) -> int:
    """Add each proposal's evidence, and act where it suffices. Returns the new count of tracks.

    named: the recognizer's log-odds for each proposal's three boxes. New tracks take serials from `serial`.
    """
    for p in range(len(proposals)):
        proposal = proposals[p]
        first, second = tracks[proposal["first"]], tracks[proposal["second"]]
        if not first["serial"] or not second["serial"]:
            continue
        twoness = min(
            max(_twoness(tracks, proposal, named[3 * p : 3 * p + 3], sizes, seconds, tuning), -3.0), 3.0
        )
        if proposal["first"] != proposal["second"]:
            if first["partner"] != second["serial"]:
                first["partner"], first["one"] = second["serial"], 0.0
            first["one"] = max(tuning.evidence_keep * first["one"] - twoness, -2.0)
            if first["one"] > (
                tuning.merge_at if first["proven"] and second["proven"] else tuning.young_merge
            ):
                _join(first, second)
        else:
            k = proposal["stretch"]
            first["two"][k] = max(tuning.evidence_keep * first["two"][k] + twoness, -1.0)
            if first["two"][k] > tuning.split_at and count < len(tracks):
                first["two"][0] = first["two"][1] = 0
                tracks[count] = first
                larger = int(proposal["parts"][1]["area"] > proposal["parts"][0]["area"])
                _become(first, proposal["parts"][larger])
                _become(tracks[count], proposal["parts"][1 - larger])
                tracks[count]["serial"], tracks[count]["id"] = serial, 0
                tracks[count]["shown"], tracks[count]["odds"], tracks[count]["kind"] = 0, 0.0, -1
                serial, count = serial + 1, count + 1
    return count


@kernel
def _join(piece: np.void, track: np.void) -> None:
    """The larger track takes the piece in, and the older id."""
    x, y = centre(track)
    track["left"], track["top"] = min(track["left"], piece["left"]), min(track["top"], piece["top"])
    track["right"], track["bottom"] = (
        max(track["right"], piece["right"]),
        max(track["bottom"], piece["bottom"]),
    )
    track["origin_x"] += centre(track)[0] - x
    track["origin_y"] += centre(track)[1] - y
    if piece["area"] > 0.3 * track["area"]:
        track["looks"] = 0
    track["area"] += piece["area"]
    track["proven"] |= piece["proven"]
    track["shown"] |= piece["shown"] and track["kind"] >= 0
    track["two"][0] = track["two"][1] = -1
    if piece["id"] and (not track["id"] or piece["id"] < track["id"]):
        track["id"] = piece["id"]
    piece["serial"] = 0


@kernel
def _become(track: np.void, part: np.void) -> None:
    """Narrow a track to one part of its region."""
    x, y = centre(track)
    place(track, part)
    track["origin_x"] += centre(track)[0] - x
    track["origin_y"] += centre(track)[1] - y
    track["whole_age"] = 0
    track["area"], track["one"], track["looks"] = part["area"], 0.0, 0
    samples, kept = track["samples"], 0
    for n in range(track["sampled"]):
        if part["left"] <= samples[n, 0] < part["right"] and part["top"] <= samples[n, 1] < part["bottom"]:
            samples[kept, 0], samples[kept, 1], samples[kept, 2] = samples[n, 0], samples[n, 1], samples[n, 2]
            kept += 1
    track["sampled"] = kept
