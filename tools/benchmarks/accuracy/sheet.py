"""A sheet of named crops, on which an absurd name stands out. It shows others' footage: don't publish it."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from ....stream.frame import Frame
from ....stream.messages import DetectedObject
from ....stream.overlay import to_grey
from ..footage import read_clip
from .clips import plain_detections

_TILE_PX, _CAPTION_PX, _COLUMNS = 96, 26, 16
_LEAST_FRAMES = 10


def draw_sheet(data: Path, clips: Sequence[str]) -> np.ndarray:
    """A row or two for each clip: the names that its tracks held longest, with every name that occurs."""
    rows = []
    for clip in clips:
        sightings: dict[tuple[str, int], list[tuple[Frame, DetectedObject]]] = defaultdict(list)
        for frame, message in zip(read_clip(data, clip), plain_detections(data, clip), strict=True):
            for found in message.objects:
                sightings[found.name, found.track].append((frame, found))
        longest = sorted(sightings, key=lambda key: -len(sightings[key]))
        longest = [key for key in longest if len(sightings[key]) >= _LEAST_FRAMES]
        turn = {key: sum(other[0] == key[0] for other in longest[:n]) for n, key in enumerate(longest)}
        shown = sorted(sorted(longest, key=turn.__getitem__)[: 2 * _COLUMNS])
        tiles = [_tile(clip, *sightings[key][len(sightings[key]) // 2]) for key in shown]
        tiles += [_blank()] * (-len(tiles) % _COLUMNS)
        rows += [np.hstack(tiles[start : start + _COLUMNS]) for start in range(0, len(tiles), _COLUMNS)]
    return np.vstack(rows or [_blank()])


def _tile(clip: str, frame: Frame, found: DetectedObject) -> np.ndarray:
    x, y, width, height = found.box
    zoom = _TILE_PX / (1.4 * max(width, height))
    left, top = (_TILE_PX - zoom * width) / 2, (_TILE_PX - zoom * height) / 2
    shift = np.array([[zoom, 0, left - zoom * x], [0, zoom, top - zoom * y]])
    tile = _blank()
    tile[_CAPTION_PX:] = cv2.warpAffine(to_grey(frame.pixels), shift, (_TILE_PX, _TILE_PX))[..., None]
    box = round(left), round(top) + _CAPTION_PX, round(zoom * width), round(zoom * height)
    cv2.rectangle(tile, box, (0, 159, 230))
    cv2.putText(tile, f"{found.name} {found.track}", (2, 12), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255, 255, 255))
    cv2.putText(tile, f"{clip[:11]} {frame.index}", (2, 23), cv2.FONT_HERSHEY_SIMPLEX, 0.34, (170, 170, 170))
    return tile


def _blank() -> np.ndarray:
    return np.zeros((_TILE_PX + _CAPTION_PX, _TILE_PX, 3), np.uint8)
