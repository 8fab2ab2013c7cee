"""Whole made-up pictures of standing vehicles, people and animals, among things a little like them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from .actor import Actor
from .camera import Camera
from .materials import Material
from .radiometry import Environment
from .renderer import Sprite, render
from .scenery import HEIGHT, HORIZON, WIDTH
from .sensor import add_noise, blur, gain_window, stretch
from .training_views import in_kelvin, random_heat, random_weather, through_camera

_SIZES_PX = (26, 260)
_LIVING_SHARE = 0.6  # of those sizes, for what is shorter than a car
_BODY = Material._fields.index("body_k")
_FOOTPRINTS = 0.5  # the share of actors that have stood long enough to shade or warm the ground


class Street(NamedTuple):
    """A picture, and a row for each actor in it."""

    image: np.ndarray  # uint8
    boxes: np.ndarray  # (n, 4) x, y, width and height of what lies in the picture
    labels: list[str]
    shown: (
        np.ndarray
    )  # (n,) the share of each actor that is not hidden, times the root of that in the picture


def street(backdrop: np.ndarray, actors: Sequence[Actor], rng: np.random.Generator) -> Street:
    """Some of `actors` before a `place` of scenery.py, seen from a car's roof or from a mast."""
    if rng.random() < 0.55:
        camera = Camera(WIDTH, HEIGHT, rng.uniform(25, 55), rng.uniform(1.2, 3.2), rng.uniform(-1, 4))
    else:
        camera = Camera(WIDTH, HEIGHT, rng.uniform(25, 55), rng.uniform(4, 30), rng.uniform(6, 35))
    weather, picture = random_weather(rng), _ground_for(backdrop, camera, rng)
    placed = sorted(_traffic(actors, camera, weather, rng), key=lambda pair: -pair[1].range_m)
    owner = np.full(picture.shape, -1, np.int8)
    for _, sprite in placed[::4]:
        _paint(_scrambled(sprite, rng), picture, weather, rng)
    for index, (_, sprite) in enumerate(placed):
        _paint(sprite, picture, weather, rng)
        owner[sprite.window][sprite.coverage > 0.5] = index
    for _ in range(rng.integers(4)):
        x, width = rng.integers(WIDTH), rng.integers(2, 12)
        picture[:, x : x + width], owner[:, x : x + width] = rng.normal(0, 3), -1

    whole = np.array([sprite.box for _, sprite in placed]).reshape(-1, 4)
    low, high = np.maximum(whole[:, :2], 0), np.minimum(whole[:, :2] + whole[:, 2:], (WIDTH, HEIGHT))
    unhidden = [
        np.count_nonzero(owner[sprite.window] == index) / (sprite.coverage.sum() + 1)
        for index, (_, sprite) in enumerate(placed)
    ]
    shown = unhidden * np.sqrt(((high - low) / whole[:, 2:]).prod(axis=1))
    return Street(_develop(picture, rng), np.hstack([low, high - low]), [label for label, _ in placed], shown)


def _ground_for(backdrop: np.ndarray, camera: Camera, rng: np.random.Generator) -> np.ndarray:
    """The backdrop stretched, mirrored and toned anew, with its horizon about where the camera's is."""
    across, down = rng.choice([-1, 1]) * rng.uniform(0.6, 1.3), rng.uniform(0.6, 1.3)
    horizon = max(camera.horizon_row, rng.uniform(-100, 250)) + rng.normal(0, 15)
    down = min(down, (HEIGHT - HORIZON) / (HEIGHT - horizon))
    placing = np.array([[across, 0, rng.uniform(0, WIDTH)], [0, down, HORIZON - down * horizon]])
    if camera.horizon_row < 0:  # Seen from above, roads and their markings run any way.
        placing = placing @ np.vstack(
            [cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), rng.normal(0, 25), 1), (0, 0, 1)]
        )
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    picture = cv2.warpAffine(backdrop, placing, (WIDTH, HEIGHT), flags=flags, borderMode=cv2.BORDER_REFLECT)
    pace, phase, swing = rng.uniform((0.2, 0, 0), (1, 6.3, 2.5)).astype(np.float32)
    picture += swing * np.sin(pace * picture + phase)
    level = picture[-HEIGHT // 3 :].mean() + np.float32(rng.normal(0, 1.5))
    return (picture - level) * np.float32(math.exp(rng.uniform(-0.8, 1.1)))


def _traffic(
    actors: Sequence[Actor], camera: Camera, weather: Environment, rng: np.random.Generator
) -> Iterator[tuple[str, Sprite]]:
    """Lone actors and parked rows, each with its label. A low camera sees most of them end on."""
    taken: list[tuple[float, float, float]] = []
    along = rng.normal(0, 8) if rng.random() < 0.5 else rng.uniform(0, 180)
    columns, rows = WIDTH * rng.beta(0.75, 0.75, 400), rng.random(400) ** 2
    top = max(camera.horizon_row + 2, 0)
    spots = np.column_stack(camera.ground(columns, top + rows * (HEIGHT - top)))
    px_per_m = camera.focal_px / np.hypot(spots[:, 1], camera.height_m)
    for _ in range(rng.integers(6, 13)):
        actor = actors[int(rng.integers(len(actors)))]
        heading = along + rng.choice([0, 0, 180, 180, 90, 270]) if rng.random() < 0.6 else rng.uniform(0, 360)
        length, width, height = actor.size
        seen_m = max(length * abs(math.sin(math.radians(heading))) + width / 2, width, height)
        wanted = math.exp(rng.uniform(*np.log(_SIZES_PX))) * (_LIVING_SHARE if length < 3 else 1)
        x, y = spots[np.abs(np.log(px_per_m * seen_m / wanted) + rng.normal(0, 0.1, len(spots))).argmin()]
        turn = math.radians(heading + rng.choice([0, 0, 90]))
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            length = actor.size[0]
            if y > length and all(math.hypot(x - u, y - v) > 0.4 * (length + own) for u, v, own in taken):
                heat = random_heat(rng) * (rng.random() < 0.8)
                travelled_m = None if rng.random() < 0.3 else rng.uniform(0, 9)
                sprite = render(restyled(actor, rng), camera, (x, y), heading, weather, heat, travelled_m)
                if sprite and max(sprite.box[2:]) < 0.55 * WIDTH:
                    taken.append((x, y, length))
                    yield actor.label, sprite
            step = length * rng.uniform(0.9, 1.5) + 0.3
            x, y = x + step * math.sin(turn), y - step * math.cos(turn)
            alike = [other for other in actors if abs(other.size[0] - length) < 0.3 * length]
            actor = alike[rng.integers(len(alike))]


def restyled(actor: Actor, rng: np.random.Generator) -> Actor:
    """Real makes differ more than the designs do: in their curves, and in how warm each material looks."""
    if actor.joints:
        return actor
    vertices, size = actor.vertices.copy(), np.array(actor.size)
    x, y, z = (vertices / size).T
    vertices[:, 2] *= 1 + rng.normal(0, 0.04) - rng.uniform(0, 0.4) * z * y**2 + rng.normal(0, 0.08) * x * z
    vertices[:, 1] *= 1 + rng.normal(0, 0.04) - rng.uniform(0, 0.12) * z**2 - rng.uniform(0, 0.4) * x**2
    surface = actor.surface.copy()
    material = np.unique(surface[:, 0], return_inverse=True)[1]
    surface[:, _BODY] += rng.normal(0, rng.uniform(0, 3.5), material.max() + 1)[material]
    # Roof, bonnet and glass mirror the sky.
    surface[:, 0] **= math.exp(rng.normal(0.1, 0.5))
    return replace(actor, vertices=vertices, surface=surface)


def _paint(sprite: Sprite, picture: np.ndarray, weather: Environment, rng: np.random.Generator) -> None:
    """With the plates, badges and other trim that the shapes lack."""
    sprite = in_kelvin(sprite, weather, _FOOTPRINTS, rng)
    trim, (height, width) = np.zeros_like(sprite.radiance), sprite.radiance.shape
    for x, y, wide, tall in rng.random((rng.integers(12), 4)) ** (1, 1, 2, 3) * (1, 0.7, 0.5, 0.15):
        start, end = (np.array([(x, y), (x + wide, y + tall)]) * (width, height)).astype(int).tolist()
        cv2.rectangle(trim, start, end, (rng.normal(0, 2),), int(rng.choice([-1, 1])))
    replace(sprite, radiance=sprite.radiance + trim + np.float32(rng.normal(0, 1.3))).paste(picture)


def _scrambled(sprite: Sprite, rng: np.random.Generator) -> Sprite:
    """An actor's surfaces in no actor's shape, somewhere else: being rendered must not give objects away."""
    layers = np.dstack([sprite.radiance, sprite.coverage])[::-1]
    if rng.random() < 0.5:
        layers = layers.swapaxes(0, 1)[:HEIGHT]
    layers = np.roll(layers, rng.integers(layers.shape[1]), axis=1)
    x, y = (rng.random(2) * np.subtract((WIDTH, HEIGHT), layers.shape[1::-1])).astype(int).tolist()
    radiance, coverage = np.ascontiguousarray(layers.transpose(2, 0, 1))
    return Sprite(x, y, radiance, coverage, 0 * coverage, (x, y, *coverage.shape[::-1]), sprite.range_m)


def _develop(kelvin: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Eight bits, as often as not with the histogram partly equalised and local contrast raised."""
    noise = math.exp(rng.uniform(-3.2, -1.2))
    if rng.random() < 0.3:  # a soft lens, or an enlarged picture
        kelvin = blur(kelvin, rng.uniform(0.8, 1.8))
    picture = add_noise(
        through_camera(kelvin, rng, enhanced=rng.random() < 0.6), noise, rng, stripes=noise / 5
    )
    image = stretch(picture, *np.add(gain_window(picture), (-1, 3)))
    if rng.random() < 0.5:
        share, detail = rng.uniform(0.3, 1), rng.uniform(0, 1.5) * (image - blur(image.astype(np.float32), 2))
        image = stretch(share * cv2.equalizeHist(image) + (1 - share) * image + detail, -15, 270)
    return image
