"""Views as a real camera and motion difference would deliver them: cluttered, blurred and badly cut out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from .actor import HEAT_PARTS, Actor, overall_heat
from .radiometry import Environment
from .renderer import Sprite, render
from .scenery import PLACES, scenery
from .sensor import add_noise, blur
from .textures import smooth_noise
from .views import Box, View, frame_actor, full_coverage

SIZES_PX = (12.0, 100.0)
_MARGIN = 0.4


@dataclass
class Stage:
    """One picture in the making, in kelvin above the road."""

    picture: np.ndarray
    empty: np.ndarray  # the same without what moves
    coverage: np.ndarray  # what shows of the subject
    others: np.ndarray  # what shows of its neighbours
    box: Box

    @classmethod
    def bare(cls, background: np.ndarray, box: Box) -> "Stage":
        return cls(background.copy(), background, np.zeros_like(background), np.zeros_like(background), box)

    def add(
        self, sprite: Sprite, environment: Environment, rng: np.random.Generator, *, subject: bool
    ) -> None:
        """Paint an actor in front of all that is there."""
        in_kelvin(sprite, environment, 0.35, rng).paste(self.picture)
        cover = full_coverage(sprite, self.picture.shape)
        self.coverage += (subject - self.coverage) * cover
        self.others += ((not subject) - self.others) * cover

    def hide(self, cover: np.ndarray, kelvin: np.ndarray | float) -> None:
        """Put something that never moves in front."""
        for layer, value in (
            (self.picture, kelvin),
            (self.empty, kelvin),
            (self.coverage, 0),
            (self.others, 0),
        ):
            layer += (value - layer) * cover


def training_views(
    actor: Actor, count: int, rng: np.random.Generator, neighbours: Sequence[Actor] = ()
) -> Iterator[View]:
    """Views from random poses, in random weather, heat and scenery, at times partly hidden.

    `neighbours` appear beside and behind the actor in some of them; by default it is its own neighbour.
    """
    for _ in range(count):
        azimuth, elevation = random_pose(rng)
        heat = random_heat(rng)
        crowd = neighbours or [actor]
        company = [crowd[i] for i in rng.integers(len(crowd), size=rng.choice([0, 0, 0, 0, 1, 1, 2]))]
        stage, _ = set_stage(actor, azimuth, elevation, heat, company, rng)
        _obstruct(stage, rng)
        if rng.random() < 0.08:
            _set_off(stage, rng)
        image, mask, kelvin_per_level = photograph(stage, rng)
        view = View(
            image=image,
            mask=mask,
            coverage=stage.coverage,
            box=_found_box(stage, mask, rng),
            label=actor.label,
            category=actor.category,
            azimuth=azimuth,
            elevation=elevation,
            heat=overall_heat(heat),
            parts=dict(zip(HEAT_PARTS, heat.tolist(), strict=True)),
            kelvin_per_level=kelvin_per_level,
        )
        yield _cut_by_frame(view, rng) if rng.random() < 0.08 else view


def random_pose(rng: np.random.Generator) -> tuple[float, float]:
    """Azimuth and elevation. Most cameras look level rather than down, and along or across a road."""
    azimuth = rng.uniform(0, 360) if rng.random() < 0.7 else 90 * rng.integers(4) + rng.normal(0, 10)
    return azimuth % 360, 60 * rng.random() ** 2.7


def random_size(rng: np.random.Generator) -> float:
    low, high = np.log(SIZES_PX)
    return math.exp(rng.triangular(low, 0.3 * low + 0.7 * high, high))


def random_background(
    shape: tuple[int, ...], foot_row: float, elevation: float | None, rng: np.random.Generator
) -> np.ndarray:
    piece = scenery(int(rng.integers(PLACES))).cut(shape, foot_row, elevation, rng)
    ground = piece[min(int(foot_row), shape[0] - 1)].mean()
    return (piece - ground * np.float32(0.8)) * np.float32(math.exp(rng.uniform(-1.5, 0.7)))


def in_kelvin(sprite: Sprite, weather: Environment, footprints: float, rng: np.random.Generator) -> Sprite:
    """In kelvin above the road. `footprints` is the chance that it has shaded or warmed the ground."""
    kelvin = (sprite.radiance - weather.ground_radiance) / weather.radiance_per_kelvin
    # Real surfaces have more on them than the shapes do: folds, dirt, mirrored houses and trees.
    kelvin += np.float32(rng.exponential(0.7)) * noise_piece(kelvin.shape, rng)
    glow = sprite.glow / weather.radiance_per_kelvin
    if rng.random() < footprints:
        glow += _footprint(sprite) * np.float32(rng.uniform(-8 * weather.sun, 4))
    return replace(sprite, radiance=kelvin, glow=glow)


def set_stage(
    actor: Actor,
    azimuth: float,
    elevation: float,
    heat: np.ndarray,
    company: Sequence[Actor],
    rng: np.random.Generator,
    *,
    margin: float = _MARGIN,
) -> tuple[Stage, list[Box]]:
    """The actor in the middle of a picture with its company close by, and the company's boxes."""
    environment = random_weather(rng)
    travelled_m = None if rng.random() < 0.15 else rng.uniform(0, 10)
    camera, (x, y) = frame_actor(
        actor, azimuth, elevation, random_size(rng), margin,
        travelled_m=travelled_m, lengths_away=math.exp(rng.uniform(0.8, 2.8)),
    )  # fmt: skip
    subject = render(actor, camera, (x, y), azimuth, environment, heat, travelled_m)
    assert subject is not None
    _, top, width, height = subject.box
    sprites = []
    for other in company:
        # Side by side in the picture, and far enough behind or before not to collide.
        across = width * subject.range_m / camera.focal_px * rng.uniform(0.5, 1.15) * rng.choice([-1, 1])
        depth = max(actor.size[0], 0.6) * rng.uniform(-0.5, 1.3) * (1 - elevation / 75)
        heading = azimuth + rng.choice([0, 0, 180]) + rng.normal(0, 10)
        sprites.append(
            render(other, camera, (x + across, y + depth), heading, environment, 1.0, rng.uniform(0, 9))
        )
    seen = [sprite for sprite in sprites if sprite is not None]
    background = random_background((camera.height, camera.width), top + height, elevation, rng)
    stage = Stage.bare(background, subject.box)
    for sprite in sorted([subject, *seen], key=lambda sprite: -sprite.range_m):
        if sprite is subject or sprite.range_m > subject.range_m or overlap(sprite.box, subject.box) < 0.35:
            stage.add(sprite, environment, rng, subject=sprite is subject)
    return stage, [sprite.box for sprite in seen]


def photograph(stage: Stage, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
    """Grey levels, the mask that a difference from the background gives, and kelvin per level or NaN."""
    pair = np.dstack([stage.picture, stage.empty])
    if rng.random() < 0.5:
        pair = _tilted(pair, rng.normal(0, 3))
    enhanced = rng.random() < 0.6
    pair = through_camera(pair, rng, enhanced=enhanced)
    noise = math.exp(rng.uniform(-3, -0.9))
    picture = add_noise(pair[..., 0], noise, rng, stripes=0.3 * noise * rng.random())
    difference = np.abs(cv2.medianBlur(picture - pair[..., 1], 3))
    contrast = float((difference * stage.coverage).sum() / (stage.coverage.sum() + 1e-6))
    threshold = max(contrast * math.exp(rng.uniform(-1.7, 0.1)), 1.5 * noise)
    mask = difference > threshold * np.exp(0.3 * noise_piece(picture.shape, rng))
    if rng.random() < 0.15:
        # Where a slow object has been, the background has learnt some of it.
        trail = np.roll(mask, round(rng.normal(0, 0.2) * stage.box[2]), axis=1)
        mask |= trail & (noise_piece(picture.shape, rng) > 0)
    if rng.random() < 0.25:
        mask = mask[::2, ::2].repeat(2, axis=0).repeat(2, axis=1)[: len(mask), : mask.shape[1]]
    gain = rng.uniform(4, 14)
    return 128 + gain * picture, mask, math.nan if enhanced else 1 / gain


def through_camera(kelvin: np.ndarray, rng: np.random.Generator, *, enhanced: bool) -> np.ndarray:
    """Blur a picture. An `enhanced` one also gets more local contrast, with halos, and squeezed extremes."""
    kelvin = blur(kelvin, 0.4 + rng.triangular(0, 0.2, 1.1))
    if rng.random() < 0.2:
        kelvin = cv2.blur(kelvin, (3, 1))
    if not enhanced:
        return kelvin
    kelvin += np.float32(rng.uniform(0, 2.2)) * (kelvin - blur(kelvin, rng.uniform(1, 3)))
    knee = np.float32(rng.uniform(3, 14))
    return knee * np.tanh((kelvin - np.float32(rng.uniform(0, 1)) * kelvin.mean()) / knee)


def noise_piece(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of unit variance and a random grain, cut from one sheet since making it is slow."""
    sheet = _noise_sheet()
    tall, wide, y, x = (rng.random(4) * (52, 52, 450, 450) + (8, 8, 0, 0)).astype(int).tolist()
    return cv2.resize(sheet[y : y + tall, x : x + wide], shape[::-1])


def tight_box(mask: np.ndarray) -> Box:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return float(x), float(y), float(width), float(height)


@cache
def _noise_sheet() -> np.ndarray:
    return smooth_noise((512, 512), 4, np.random.default_rng(0))


def random_weather(rng: np.random.Generator) -> Environment:
    air_k = rng.uniform(270, 303)
    sun = rng.uniform(0.2, 1) if rng.random() < 0.5 else 0.0
    return Environment(
        air_k=air_k,
        ground_k=air_k + rng.uniform(-2, 4) + sun * rng.uniform(0, 16),
        sky_k=air_k - rng.uniform(5, 55),
        sun=sun,
        sun_azimuth=rng.uniform(0, 360),
        sun_elevation=rng.uniform(10, 70),
        road_mirror=rng.choice([0, rng.uniform(0.03, 0.2), rng.uniform(0.1, 0.45)]),
    )


def random_heat(rng: np.random.Generator) -> np.ndarray:
    """Most vehicles that move are warm, and their parts warm together."""
    level = rng.uniform(0.7, 1.1) if rng.random() < 0.5 else rng.uniform(0, 1)
    return np.clip(level + rng.normal(0, 0.22, len(HEAT_PARTS)), 0, 1.3)


def _footprint(sprite: Sprite) -> np.ndarray:
    """The ground under an actor, which it shades or warms if it stays a while."""
    _, top, _, height = sprite.box
    low = np.arange(len(sprite.coverage))[:, None] > top - sprite.y + 0.6 * height
    under = cv2.blur(sprite.coverage * low, (max(round(0.15 * height), 1),) * 2)
    return np.minimum(3 * np.roll(under, round(0.04 * height), axis=0), 1)


def _set_off(stage: Stage, rng: np.random.Generator) -> None:
    """The background still holds the actor where it stood, so that little more than its outline differs."""
    step = round(rng.normal(0, 0.05) * stage.box[3]), round(rng.normal(0, 0.2) * stage.box[2])
    stage.empty += np.roll(stage.picture - stage.empty, step, axis=(0, 1))


def _obstruct(stage: Stage, rng: np.random.Generator) -> None:
    """Now and then a post, a hedge, a wall or leaves stand in front."""
    if rng.random() > 0.3:
        return
    x, y, width, height = stage.box
    rows, columns = np.ogrid[: len(stage.picture), : stage.picture.shape[1]]
    across, down = (columns - x) / width, (rows - y) / height
    ragged = noise_piece(stage.picture.shape, rng)
    inside = [
        (rng.uniform(0.01, 0.19) - np.abs(across - rng.random())) * width + 0 * down,
        (down - rng.uniform(0.5, 0.95) + rng.uniform(0, 0.05) * ragged) * height,
        (np.abs(across - rng.choice([-1, 2])) < rng.uniform(1.1, 1.35)) + 0 * down - 0.5,
        3 * (ragged - rng.uniform(0.4, 1.2)),
    ][rng.integers(4)]
    own = rng.normal(-1, 3) + rng.uniform(0, 1) * ragged
    stage.hide(np.clip(inside + 0.5, 0, 1), own if rng.random() < 0.6 else stage.empty.copy())


def jittered(box: Box, rng: np.random.Generator, amount: float = 1.0) -> Box:
    """A box as a tracker might hold it: a little off, and now and then loose."""
    x, y, width, height = box
    spread = (0.025 * np.array([width, height] * 2) + 0.012 * max(width, height)) * rng.choice([0.6, 1, 1.7])
    left, top, right, bottom = (amount * spread * rng.normal(0.3, 1, 4)).tolist()
    return x - left, y - top, max(width + left + right, 2), max(height + top + bottom, 2)


def _found_box(stage: Stage, mask: np.ndarray, rng: np.random.Generator) -> Box:
    """The box of the whole object, of what shows of it, or of its mask where that is nearly as good."""
    shown = tight_box(stage.coverage > 0.4)
    if rng.random() < 0.4 or overlap(shown, stage.box) < 0.4:
        return jittered(stage.box, rng)
    # Blur widens a mask, and a reflection in the road lengthens it.
    reach = np.ones((7 + round(rng.uniform(0, 0.25) * stage.box[3]), 7))
    found = tight_box(mask & (cv2.dilate(stage.coverage, reach, anchor=(3, len(reach) - 4)) > 0.3))
    if rng.random() < 0.7 and min(overlap(found, shown), overlap(shown, found)) > 0.55:
        return found
    return jittered(shown, rng)


def _cut_by_frame(view: View, rng: np.random.Generator) -> View:
    """The view with nearly up to half of the object beyond the picture's left, right or bottom edge."""
    x, y, width, height = view.box
    kept, side = rng.uniform(0.55, 1), int(rng.integers(3))
    if view.category == "person":  # head and shoulders are enough to go by
        kept, side = rng.uniform(0.35, 1), 2
    left = round(x + width * (1 - kept)) if side == 0 else 0
    right = math.ceil(x + width * kept) if side == 1 else view.image.shape[1]
    bottom = math.ceil(y + height * kept) if side == 2 else len(view.image)
    window, start = np.s_[:bottom, left:right], max(x, left)
    box = start - left, y, min(x + width, right) - start, min(y + height, bottom) - y
    return replace(
        view, image=view.image[window], mask=view.mask[window], coverage=view.coverage[window], box=box
    )


def _tilted(image: np.ndarray, degrees: float) -> np.ndarray:
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)


def overlap(a: Box, b: Box) -> float:
    """The share of `b` that lies in `a`."""
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(width, 0) * max(height, 0) / max(b[2] * b[3], 1e-9)
