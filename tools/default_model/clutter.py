"""Views of what is not one whole object."""

import math
import string
from collections.abc import Sequence

import cv2
import numpy as np

from ..simulator.actor import HEAT_PARTS, Actor
from ..simulator.camera import Camera
from ..simulator.renderer import render
from ..simulator.scenery import HEIGHT, HORIZON, WIDTH, place
from ..simulator.sensor import blur
from ..simulator.training_views import (
    Stage,
    noise_piece,
    overlap,
    photograph,
    random_background,
    random_pose,
    random_size,
    random_weather,
    set_stage,
    tight_box,
)
from ..simulator.views import Box

Picture = tuple[np.ndarray, np.ndarray, Box]
"""An image, its motion mask and a box."""


def stirring(_: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """Scenery that shifts, as leaves, clouds and the edges of a shaken picture do."""
    stage = _empty_stage(rng)
    shift = np.array([[1, 0, rng.normal(0, 1.5)], [0, 1, rng.normal(0, 1)]])
    moved = cv2.warpAffine(stage.empty, shift, stage.empty.shape[::-1], borderMode=cv2.BORDER_REFLECT)
    stage.coverage = _blob(stage, rng)
    stage.empty += (moved - stage.empty) * np.maximum(stage.coverage, rng.random() < 0.3)
    return _boxed(stage, rng)


def patch(_: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """A soft change of level: a cloud, steam, a reflection in the road, a passing shadow."""
    stage = _empty_stage(rng)
    stage.coverage = blur(_blob(stage, rng), max(stage.box[2:]) * rng.uniform(0.03, 0.15))
    ripple = np.maximum(1 + rng.uniform(0, 1.5) * blur(noise_piece(stage.empty.shape, rng), 1), 0)
    stage.picture += rng.choice([-1, 1]) * rng.uniform(0.5, 5) * stage.coverage * ripple
    return _boxed(stage, rng)


def leaves(_: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """A ragged clump with sharp edges, such as a bough against the sky."""
    stage = _empty_stage(rng)
    gaps = noise_piece(stage.empty.shape, rng)
    stage.coverage = _blob(stage, rng) * np.clip(3 * (gaps + rng.uniform(-0.3, 1)), 0, 1)
    stage.picture += (rng.normal(0, 5) + noise_piece(gaps.shape, rng) - stage.picture) * stage.coverage
    return _boxed(stage, rng)


def text(_: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """A burnt-in clock or caption, some of whose characters have just changed."""
    height = int(rng.integers(8, 26))
    characters = rng.choice(list(string.digits * 6 + ":::-/ " + string.ascii_uppercase), 12)
    changed, font = (
        int(rng.integers(1, 5)),
        int(rng.choice([cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX])),
    )
    shape = 3 * height, (changed + 3) * height
    stage = Stage.bare(random_background(shape, 0, None, rng), (0, 0, height, height))
    level, scale = rng.choice([-15, 15, 15]), cv2.getFontScaleFromHeight(font, height)
    after = characters.copy()
    after[2 : 2 + changed] = characters[-changed:]
    for layer, line in ((stage.empty, characters), (stage.picture, after)):
        ink = np.zeros(shape, np.uint8)
        cv2.putText(ink, "".join(line[: rng.integers(2 + changed, 8)]), (0, 2 * height), font, scale, (255,))
        layer += (level - layer) * (ink / np.float32(255))
    stage.coverage = (stage.picture != stage.empty).astype(np.float32)
    return _boxed(stage, rng)


def ghost(actors: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """The silhouette of something that has left."""
    stage, _ = _staged(actors, 0, rng)
    stage.picture, stage.empty = stage.empty, stage.picture
    return *photograph(stage, rng)[:2], stage.box


def misframed(box: Box, rng: np.random.Generator) -> Box:
    """A piece of an object's box, or a box that has slipped off it."""
    corner, size = np.reshape(box, (2, 2))
    if rng.random() < 0.6:
        share = rng.uniform(0.35, 1.1, 2)
        share[int(rng.random() < size[1] / size.sum())] = rng.uniform(0.2, 0.52)
        corner = corner + size * (1 - share) * np.clip(rng.uniform(-0.5, 1.5, 2), 0, 1)
    else:
        share, slip = rng.uniform(0.6, 1.3, 2), rng.uniform(-0.25, 0.25, 2)
        slip[rng.integers(2)] = rng.choice([-1, 1]) * rng.uniform(0.38, 0.6)
        corner = corner + size * ((1 - share) / 2 + slip)
    x, y, width, height = np.append(corner, np.maximum(size * share, 3)).tolist()
    return x, y, width, height


def street(actors: Sequence[Actor], count: int, rng: np.random.Generator) -> tuple[np.ndarray, list[Box]]:
    """A street seen from low down, and up to `count` windows on it, none of which frames an actor."""
    stage = Stage.bare(place(rng).fine * np.float32(rng.uniform(0.5, 1.4)), (0, 0, 1, 1))
    camera, weather = Camera(WIDTH, HEIGHT, 45, rng.uniform(1.4, 3), 0), random_weather(rng)
    taken = []
    for away in np.sort(rng.uniform(5, 22, rng.integers(1, 5)))[::-1]:
        position, actor = (rng.uniform(-0.4, 0.4) * away, away), actors[int(rng.integers(len(actors)))]
        if sprite := render(actor, camera, position, rng.uniform(0, 360), weather):
            stage.add(sprite, weather, rng, subject=False)
            taken.append(sprite.box)
    longer, aspect = np.exp(rng.uniform(np.log(24), np.log(300), count)), np.exp(rng.normal(0.35, 0.5, count))
    size = longer[:, None] * np.minimum(np.column_stack([aspect, 1 / aspect]), 1)
    centre = np.column_stack([rng.uniform(0, WIDTH, count), rng.normal(HORIZON + 20, 80, count)])
    for start, (x, y, width, height) in enumerate(taken):  # parts of actors are the likeliest mistakes
        near = centre[start::10]
        near[:] = rng.uniform((x, y), (x + width, y + height), near.shape)
    windows = np.hstack([np.clip(centre - size / 2, 0, (WIDTH, HEIGHT) - size), size]).tolist()
    clear = [box for box in windows if all(min(overlap(box, own), overlap(own, box)) < 0.35 for own in taken)]
    return photograph(stage, rng)[0], clear


def several(actors: Sequence[Actor], rng: np.random.Generator) -> Picture:
    """A box over two objects, or over one and as much again of nothing."""
    stage, boxes = _staged(actors, rng.choice([0, 1, 1, 2, 3]), rng, margin=1.2)
    own = np.reshape(stage.box, (2, 2)).cumsum(axis=0)
    corners = np.vstack(
        [own, *(np.reshape(box, (2, 2)).cumsum(axis=0) for box in boxes[: rng.integers(1, 3)])]
    )
    low, high = np.maximum(corners.min(axis=0), 0), np.minimum(corners.max(axis=0), stage.empty.shape[::-1])
    while (high - low).prod() < (1.55 if boxes else 2.3) * stage.box[2] * stage.box[3]:
        growth = rng.exponential(0.15, (2, 2)) * stage.box[2:]
        low, high = low - growth[0], high + growth[1]
    x, y, width, height = np.append(low, high - low).tolist()
    return *photograph(stage, rng)[:2], (x, y, width, height)


def _staged(
    actors: Sequence[Actor], company: int, rng: np.random.Generator, margin: float = 0.4
) -> tuple[Stage, list[Box]]:
    actor, *others = (actors[index] for index in rng.integers(len(actors), size=1 + company))
    return set_stage(actor, *random_pose(rng), np.ones(len(HEAT_PARTS)), others, rng, margin=margin)


def _empty_stage(rng: np.random.Generator) -> Stage:
    longer, aspect = random_size(rng), math.exp(np.clip(rng.normal(0.15, 0.7), -1.5, 1.5))
    width, height = longer * min(aspect, 1), longer / max(aspect, 1)
    shape = math.ceil(height * 1.8), math.ceil(width * 1.8)
    background = random_background(shape, 1.4 * height, None if rng.random() < 0.5 else 0, rng)
    return Stage.bare(background, (0.4 * width, 0.4 * height, width, height))


def _blob(stage: Stage, rng: np.random.Generator) -> np.ndarray:
    """A random shape that about fills the stage's box."""
    height, width = stage.empty.shape
    down, across = np.ogrid[-1.8 : 1.8 : height * 1j, -1.8 : 1.8 : width * 1j]
    power = rng.uniform(1.5, 5)
    reach = (np.abs(down) ** power + np.abs(across + rng.normal(0, 0.3) * down) ** power) ** (1 / power)
    return (reach + rng.uniform(0.1, 0.4) * noise_piece((height, width), rng) < 0.95).astype(np.float32)


def _boxed(stage: Stage, rng: np.random.Generator) -> Picture:
    image, mask, _ = photograph(stage, rng)
    box = tight_box(mask & (stage.coverage > 0.2))
    return image, mask, box if min(box[2:]) >= 4 else stage.box
