"""Boxes with known contents, and their silhouettes, from the labelled real clips."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ..replay.labels import Label, by_frame, read_labels
from ..replay.matching import overlaps
from .footage import read_clip

_FRAMES_A_CLIP = 60
_LEAST_SIDE_PX = 12


class Crop(NamedTuple):
    """`kind` is vehicle, person, blob, ghost, part or pair. The last two name the crop they compete with."""

    kind: str
    box: np.ndarray
    track: int = -1
    whole: int = -1


class Scene(NamedTuple):
    image: np.ndarray
    mask: np.ndarray
    crops: list[Crop]


def clip_scenes(data: Path, clip: str) -> Iterator[Scene]:
    """Evenly spaced frames, each followed by the empty background under that frame's silhouettes."""
    labels = by_frame(read_labels(data / "footage" / f"{clip}.gt.txt"))
    footage = read_clip(data, clip)
    frames = {frame.index: frame.pixels for frame in footage[:: len(footage) // _FRAMES_A_CLIP]}
    background = np.median(list(frames.values()), axis=0).astype(np.uint8)
    rng = np.random.default_rng(0)
    for index, image in frames.items():
        mask = _silhouettes(image, background)
        here = labels.get(index, [])
        objects = _objects(here, mask)
        yield Scene(image, mask, objects + _misframed(objects, rng) + _blobs(here, mask))
        yield Scene(background, mask, [Crop("ghost", crop.box) for crop in objects])


def _silhouettes(image: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Where the frame differs from the background, once the camera's changing tone curve is taken out."""
    levels = np.unique(background[::2, ::2] // 8)
    tone = [np.median(image[::2, ::2][background[::2, ::2] // 8 == level]) for level in levels]
    expected = np.interp(background, levels * 8 + 3.5, tone)
    difference = np.abs(cv2.medianBlur((image - expected).astype(np.float32), 3))
    return (difference > max(10, 5 * np.median(difference))).astype(np.uint8)


def _objects(labels: list[Label], mask: np.ndarray) -> list[Crop]:
    """Labels that move and stand mostly clear of the others, drawn in to their silhouettes."""
    boxes = np.array([label.box for label in labels]).reshape(-1, 4)
    covered = overlaps(boxes, boxes)[1].sum(axis=1) - 1
    crops = []
    for label, box, share in zip(labels, boxes, covered, strict=True):
        x, y, width, height = np.maximum(box, 0).round().astype(int)
        inside = mask[y : y + height, x : x + width]
        if label.category == "unknown" or share > 0.3 or inside.sum() < 0.15 * box[2] * box[3]:
            continue
        tight = np.add(cv2.boundingRect(inside), (x, y, 0, 0)).astype(float)
        if tight[2:].max() >= _LEAST_SIDE_PX:
            crops.append(Crop(label.category, tight, label.track))
    return crops


def _misframed(objects: list[Crop], rng: np.random.Generator) -> list[Crop]:
    """Half of each object, and a box over it and each close neighbour of like size."""
    crops = []
    for index, crop in enumerate(objects):
        half, axis = crop.box.copy(), int(crop.box[3] > crop.box[2])
        half[2 + axis] /= 2
        half[axis] += half[2 + axis] * rng.integers(2)
        crops.append(Crop("part", half, whole=index))
        for other in objects:
            low = np.minimum(crop.box[:2], other.box[:2])
            size = np.maximum(crop.box[:2] + crop.box[2:], other.box[:2] + other.box[2:]) - low
            areas = crop.box[2:].prod(), other.box[2:].prod()
            if other is not crop and 1.5 * max(areas) < size.prod() < 1.4 * sum(areas):
                crops.append(Crop("pair", np.concatenate([low, size]), whole=index))
    return crops


def _blobs(labels: list[Label], mask: np.ndarray) -> list[Crop]:
    """Patches of the mask that touch no label. A few are real objects that the labels miss."""
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((3, 3)))
    boxes = cv2.connectedComponentsWithStats(joined)[2][1:, :4].astype(float)
    labelled = np.array([label.box for label in labels]).reshape(-1, 4)
    wanted = (boxes[:, 2:].max(axis=1) >= _LEAST_SIDE_PX) & (boxes[:, 2:].min(axis=1) >= 5)
    return [Crop("blob", box) for box in boxes[wanted & ~overlaps(boxes, labelled)[0].any(axis=1)]]
