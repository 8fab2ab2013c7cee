"""Cluttered made-up places to put behind training views: streets, buildings, trees, poles and shadows."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from .foliage import Tree
from .radiometry import NIGHT
from .textures import smooth_noise

HEIGHT, WIDTH, HORIZON = 560, 720, 280
PLACES = 96


class Scenery(NamedTuple):
    """Kelvin above the road, at full size and at half size."""

    fine: np.ndarray
    coarse: np.ndarray

    def cut(
        self, shape: tuple[int, ...], foot_row: float, elevation: float | None, rng: np.random.Generator
    ) -> np.ndarray:
        """A random piece. With an elevation, the ground reaches at least up to its `foot_row`."""
        height, width = shape
        pitch = min(np.exp(rng.uniform(np.log(70), np.log(420))) / max(shape), 3.5)
        top = rng.uniform(0, HEIGHT - height * pitch)
        if elevation is not None:
            top = HORIZON + (rng.uniform(0.02, 0.35) + elevation / 25) * foot_row * pitch - foot_row * pitch
            top = min(top, HEIGHT - height * pitch)
        left = rng.uniform(0, WIDTH - width * pitch)
        source, scale = (self.coarse, 0.5) if pitch > 1.6 else (self.fine, 1.0)
        placing = np.array([[pitch, 0, left], [0, pitch, top]]) * scale
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(source, placing, (width, height), flags=flags, borderMode=cv2.BORDER_REFLECT)


@cache
def scenery(number: int) -> Scenery:
    """One of `PLACES` places, always the same for a number."""
    return place(np.random.default_rng(number))


def place(rng: np.random.Generator, *, ornate: bool = False) -> Scenery:
    """An `ornate` place has more that is shaped like an object: palms, lamps, shop fronts, small clouds."""
    picture = np.vstack([_sky(rng, ornate), _ground(rng)])
    skyline = [_building] * rng.integers(0, 9) + [_tree] * rng.integers(2, 9)
    street = [_pole] * rng.integers(0, 9) + [_fence] * rng.integers(0, 2) + [_bush] * rng.integers(0, 7)
    if ornate:
        skyline += [_palm] * rng.integers(0, 4) + [_jumble] * rng.integers(0, 4)
        street += [_lamp] * rng.integers(0, 5)
    for layer in (skyline, street + [_oddment] * rng.integers(5, 60) + [_kerb] * rng.integers(0, 14)):
        for index in rng.permutation(len(layer)):
            layer[index](picture, rng)
    picture += rng.uniform(0.1, 0.5) * _mottle(picture.shape, rng)
    # Nothing real is quite straight, or evenly sharp.
    rows, columns = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    bend = [
        np.float32(rng.uniform(0, 3.5)) * smooth_noise(picture.shape, rng.uniform(30, 120), rng) for _ in "xy"
    ]
    picture = cv2.remap(
        picture, columns + bend[0], rows + bend[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    soft = np.clip(smooth_noise(picture.shape, 150, rng), 0, 1)
    picture = cv2.GaussianBlur(picture + soft * (cv2.blur(picture, (7, 5)) - picture), (0, 0), 0.5)
    return Scenery(picture, cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _mottle(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    return sum(rng.uniform(0.2, 1) * smooth_noise(shape, grain, rng) for grain in (5, 14, 60))  # type: ignore[return-value]


def _fill(picture: np.ndarray, corners: object, kelvin: float) -> None:
    cv2.fillPoly(picture, [np.array(corners).astype(np.int32)], (float(kelvin),))


def _line(picture: np.ndarray, start: tuple, end: tuple, kelvin: float, width: float) -> None:
    ends = [(int(x), int(y)) for x, y in (start, end)]
    cv2.line(picture, ends[0], ends[1], (float(kelvin),), max(int(width), 1))


def _sky(rng: np.random.Generator, ornate: bool) -> np.ndarray:
    clouds = cv2.resize(_mottle((HORIZON, WIDTH // 3), rng), (WIDTH, HORIZON))
    fall = np.linspace(1, 0.4, HORIZON, dtype=np.float32)[:, None]
    if ornate and rng.random() < 0.4:
        clouds = 2 * np.clip(3 * (clouds - np.float32(rng.uniform(0, 1))), 0, 1) + np.float32(0.3) * clouds
    return np.float32(-rng.uniform(4, 20)) * fall + np.float32(rng.uniform(0, 2.5)) * np.maximum(clouds, 0)


def _ground(rng: np.random.Generator) -> np.ndarray:
    """Lanes, verges, markings and shadows, drawn from above and then put in perspective."""
    side = 512
    plan = np.zeros((side, side), np.float32)
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)]) + rng.normal(0, 0.1)
    for _ in range(rng.integers(3, 26)):
        turn = angle + (np.pi / 2 if rng.random() < 0.2 else 0)
        middle, along = rng.uniform(0, side, 2), np.array([np.cos(turn), np.sin(turn)])
        along *= rng.choice([side, side, 30])
        _line(plan, middle - along, middle + along, rng.normal(0, 2), rng.choice([1, 2, 3, 6, 20, 70]))
    shadows = np.clip(3 * (_mottle(plan.shape, rng) - rng.uniform(0.3, 2.5)), 0, 1)
    rough = smooth_noise(plan.shape, 4, rng) * (smooth_noise(plan.shape, 150, rng) > rng.uniform(0, 2))
    plan += rng.uniform(0, 1.5) * rough - rng.uniform(0, 5) * shadows
    rows, columns = np.mgrid[: HEIGHT - HORIZON, -WIDTH // 2 : WIDTH // 2].astype(np.float32)
    nearness = (rows + np.float32(rng.uniform(25, 200))) / 280
    x, y = side / 2 + columns / nearness / 3, np.float32(rng.uniform(120, 300)) / nearness
    return cv2.remap(plan, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def _building(picture: np.ndarray, rng: np.random.Generator) -> None:
    left, width, height = rng.uniform(-100, WIDTH), rng.uniform(50, 300), rng.uniform(30, 280)
    foot, wall, recede = (
        HORIZON + rng.uniform(0, 25),
        rng.normal(-1, 3),
        rng.choice([0, rng.uniform(-0.6, 0.6)]),
    )

    def face(u: tuple[float, float], v: tuple[float, float], kelvin: float) -> None:
        corners = (u[0], v[0]), (u[1], v[0]), (u[1], v[1]), (u[0], v[1])
        _fill(picture, [(left + a * width, foot - b * height * (1 + recede * a)) for a, b in corners], kelvin)

    face((0, 1), (0, 1), wall)
    if rng.random() < 0.4:
        eaves, inset, ridge = foot - height, rng.uniform(0.1, 0.5) * width, rng.uniform(10, 50)
        roof = [(left - 8, eaves), (left + inset, eaves - ridge), (left + width - inset, eaves - ridge)]
        _fill(picture, [*roof, (left + width + 8, eaves - recede * height)], rng.normal(-3, 5))
    columns, floors = rng.integers(1, 12), int(height / rng.uniform(14, 60)) + 1
    pane, wide, tall = wall + rng.normal(0, 4), rng.uniform(0.3, 0.95), rng.uniform(0.3, 0.75)
    for floor in range(floors):
        face((0, 1), ((floor + 0.95) / floors, (floor + 1) / floors), wall + rng.normal(0, 1.5))
        for column in range(columns):
            across = (column + 0.5 - wide / 2) / columns, (column + 0.5 + wide / 2) / columns
            face(across, ((floor + 0.15) / floors, (floor + 0.15 + tall) / floors), pane + rng.normal(0, 0.8))


def _tree(picture: np.ndarray, rng: np.random.Generator) -> None:
    foot, height = (rng.uniform(0, WIDTH), HORIZON + rng.uniform(0, 50)), rng.uniform(50, 260)
    kelvin = rng.normal(-1, 2.5)
    if rng.random() < 0.3:
        _branch(picture, np.array(foot), -np.pi / 2, height / 3, kelvin + 2, rng)
        return
    sprite = Tree(picture.shape, foot, height, wind=0, range_m=50, environment=NIGHT, rng=rng).sprite(0)
    leaves = (sprite.radiance - NIGHT.air_radiance) / NIGHT.radiance_per_kelvin * rng.uniform(0.7, 2.5)
    behind = picture[sprite.window]
    behind += (leaves + kelvin - behind) * sprite.coverage


def _branch(
    picture: np.ndarray,
    start: np.ndarray,
    angle: float,
    length: float,
    kelvin: float,
    rng: np.random.Generator,
) -> None:
    end = start + length * np.array([np.cos(angle), np.sin(angle)])
    _line(picture, tuple(start), tuple(end), kelvin, length / 9)
    for _ in range(3 if length > 14 else 0):
        _branch(picture, end, angle + rng.normal(0, 0.55), length * rng.uniform(0.5, 0.75), kelvin, rng)


def _palm(picture: np.ndarray, rng: np.random.Generator) -> None:
    foot = np.array([rng.uniform(0, WIDTH), HORIZON + rng.uniform(0, 60)])
    top, reach = np.add(foot, (rng.normal(0, 10), -rng.uniform(20, 280))), rng.uniform(12, 50)
    kelvin = rng.normal(0, 2.5)
    _line(picture, tuple(foot), tuple(top), kelvin + 2, reach / 5)
    for way in rng.normal(0, 0.4 * reach, (40, 2)):
        tip, own = top + 1.6 * way + (0, 0.3 * abs(way[0])), kelvin + rng.normal(0, 1)
        _line(picture, tuple(top), tuple(top + way), own, 3)
        _line(picture, tuple(top + way), tuple(tip), own, 2)


def _jumble(picture: np.ndarray, rng: np.random.Generator) -> None:
    """Shop fronts, porches, stacked goods: blocks, bars and arches of all sizes, the small on the large."""
    middle, reach = (rng.uniform(0, WIDTH), HORIZON - rng.uniform(-20, 120)), rng.uniform(20, 70, 2)
    level, contrast, slant = rng.normal(0, 3), rng.uniform(1, 4), rng.choice([0, rng.normal(0, 0.25)])
    for size in np.sort(np.exp(rng.uniform(0.7, 3.6, rng.integers(15, 90))))[::-1]:
        centre, half = rng.normal(middle, reach * (1.4, 0.6)), size * np.exp(rng.normal(-0.2, 0.6, 2))
        kelvin = rng.normal(level, contrast)
        if rng.random() < 0.25:
            axes, sweep = half.astype(int).tolist(), int(rng.choice([180, 360]))
            thickness = int(rng.choice([-1, -1, 2, 4]))
            cv2.ellipse(picture, centre.astype(int).tolist(), axes, 180, 0, sweep, (kelvin,), thickness)
        else:
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * half
            _fill(picture, centre + corners @ [[1, slant], [0, 1]], kelvin)


def _bush(picture: np.ndarray, rng: np.random.Generator) -> None:
    height, width = int(rng.integers(14, 70)), int(rng.integers(20, 160))
    x, y = rng.integers(WIDTH - width), HORIZON + rng.integers(0, 90) - height
    up, across = np.ogrid[1 : -0.4 : height * 1j, -1 : 1 : width * 1j]
    leaves = smooth_noise((height, width), rng.uniform(3, 9), rng)
    cover = np.clip(6 * (0.8 - np.hypot(up, across) + 0.12 * leaves), 0, 1)
    behind = picture[y : y + height, x : x + width]
    behind += (rng.normal(-1, 3) + rng.normal(0, 2) * up + rng.uniform(0.3, 1.5) * leaves - behind) * cover


def _pole(picture: np.ndarray, rng: np.random.Generator) -> None:
    x, foot, height = rng.uniform(0, WIDTH), HORIZON + rng.uniform(0, 120), rng.uniform(25, 300)
    kelvin, top, size = rng.normal(1, 3), foot - height, rng.uniform(4, 20)
    _line(picture, (x, foot), (x + rng.normal(0, 3), top), kelvin, rng.uniform(2, 11))
    kind = rng.integers(4)
    if kind == 0:
        cv2.circle(picture, (int(x), int(top)), int(size * 0.7), (rng.normal(0, 6),), -1)
    elif kind == 1:
        corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (size, rng.uniform(6, 22))
        _fill(picture, corners + np.array([x, top]), rng.normal(-2, 6))
    elif kind == 2:
        reach, drop = rng.uniform(-400, 400), rng.normal(0, 40)
        for wire in range(rng.integers(1, 4)):
            _line(picture, (x, top + 9 * wire), (x + reach, top + 9 * wire + drop), kelvin, rng.uniform(1, 4))


def _lamp(picture: np.ndarray, rng: np.random.Generator) -> None:
    """A lantern, urn or clipped shrub on a stem: upright, evenly shaped and often warm, as a person is."""
    x, y, height = rng.uniform(0, WIDTH), HORIZON + rng.uniform(-220, 40), rng.uniform(15, 70)
    kelvin, count = rng.normal(6, 5), rng.integers(4, 9)
    _line(picture, (x, y), (x, HORIZON + rng.uniform(20, 90)), rng.normal(1, 2), height / rng.uniform(5, 12))
    down = np.sort(rng.random(count))
    half = height * rng.uniform(0.15, 0.5) * (0.15 + np.sin(3 * down)) * rng.uniform(0.5, 1, count)
    side = np.column_stack([half, height * (down - 1)])
    _fill(picture, np.vstack([side, side[::-1] * (-1, 1)]) + np.array([x, y]), kelvin)


def _fence(picture: np.ndarray, rng: np.random.Generator) -> None:
    ends = np.column_stack([rng.uniform(-100, WIDTH + 100, 2), HORIZON + rng.uniform(5, 110, 2)])
    heights, kelvin = (ends[:, 1] - HORIZON + 20) * rng.uniform(0.3, 0.9), rng.normal(0, 3)
    posts = int(rng.integers(5, 40))
    for (x, y), height in zip(
        np.linspace(ends[0], ends[1], posts), np.linspace(heights[0], heights[1], posts), strict=True
    ):
        _line(picture, (x, y), (x, y - height), kelvin, height / 14)
    for share in np.linspace(1, 0.3, rng.integers(1, 4)):
        start, end = ends - np.outer(share * heights, (0, 1))
        _line(picture, tuple(start), tuple(end), kelvin, 2)


def _kerb(picture: np.ndarray, rng: np.random.Generator) -> None:
    """A kerb, rail, marking or low wall that runs into the distance, at times round a bend."""
    far = np.array([WIDTH * rng.uniform(0.2, 0.8), HORIZON])
    way = np.array([rng.normal(0, 600), rng.uniform(40, 280)])
    share = np.linspace(rng.uniform(0, 0.3), rng.uniform(0.4, 1.2), 12)[:, None]
    edge = far + share * way + np.sin(3 * share) * (rng.choice([0, rng.normal(0, 200)]), 0)
    for _ in range(rng.integers(1, 4)):
        other = edge + share * (rng.normal(0, 25), rng.choice([0, -rng.exponential(25)]))
        _fill(picture, np.vstack([edge, other[::-1]]), rng.normal(0, 3))
        edge = other


def _oddment(picture: np.ndarray, rng: np.random.Generator) -> None:
    """A bin, a bench, a rock, a wall: whatever else stands about, as a few plain shapes."""
    centre = np.array([rng.uniform(0, WIDTH), HORIZON + rng.normal(5, 45)])
    size = np.exp(rng.uniform(1, 3.6)) * np.exp(rng.normal(0, 0.45, 2))
    for _ in range(rng.integers(1, 4)):
        if rng.random() < 0.3:
            oval = (tuple(centre), tuple(2 * size), rng.normal(0, 15))
            cv2.ellipse(picture, oval, (rng.normal(0, 4),), -1)
        else:
            corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) + rng.normal(
                0, rng.choice([0.02, 0.3]), (4, 2)
            )
            _fill(picture, centre + corners * size, rng.normal(0, 4))
        centre, size = centre + rng.normal(0, 0.5, 2) * size, size * rng.uniform(0.2, 0.9, 2)
