"""Training views: checked, cut down to what matters, and turned into features."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from .appearance import Appearance
from .cropping import Surroundings, Window, look
from .options import Degradation
from .pictures import checked_box, checked_image, checked_mask
from .thermometer import SIDE, make_thumbnail

CLUTTER = "clutter"
WHOLE_BODY = "body"

_CONTEXT = 0.5  # kept on each side of a view's box, as a fraction of it


@dataclass(frozen=True, eq=False)
class View:
    """One picture of one object."""

    image: np.ndarray
    mask: np.ndarray | None
    box: np.ndarray  # x, y, width, height in `image`
    label: str
    variant: int
    group: int
    pose: tuple[float, float]  # azimuth and elevation in degrees, NaN where unknown
    heats: dict[str, float]
    kelvin_per_level: float  # NaN where unknown


class Samples(NamedTuple):
    """The features of some views and of their degraded copies."""

    features: np.ndarray  # (samples, features)
    view: np.ndarray  # (samples,) index of the view that each came from
    aspect: np.ndarray  # (samples,) log of width over height
    thumbnails: np.ndarray  # (samples, SIDE x SIDE) linear intensities


def gather_views(
    images: Sequence[ArrayLike] | np.ndarray,
    labels: Sequence[str],
    poses: ArrayLike | None,
    masks: Sequence[ArrayLike | None] | np.ndarray | None,
    boxes: ArrayLike | None,
    heats: ArrayLike | Mapping[str, ArrayLike] | None,
    kelvin_per_level: ArrayLike | None,
    groups: Sequence[Hashable] | None,
    variants: Sequence[Hashable] | None,
) -> list[View]:
    """Check the arguments of `train` and join them view by view."""
    count = len(images)
    if count == 0:
        raise InputError("there are no images to train on: give at least one for each label")
    for name, values in {"labels": labels, "masks": masks, "groups": groups, "variants": variants}.items():
        if values is not None and len(values) != count:
            raise InputError(f"there are {count} images but {len(values)} {name}: give one for each image")
    angles = _table("poses", poses, count, (1, 2))
    if angles.shape[1] == 1:
        angles = np.column_stack([angles, np.full(count, np.nan)])
    places = None if boxes is None else _table("boxes", boxes, count, (4,))
    by_part = heats if isinstance(heats, Mapping) else {WHOLE_BODY: heats}
    states = {str(part): _table("heats", values, count, (1,))[:, 0] for part, values in by_part.items()}
    gains = _table("kelvin_per_level", kelvin_per_level, count, (1,))[:, 0]
    group_of = _numbered(range(count) if groups is None else groups)
    variant_of = _numbered([0] * count if variants is None else variants)

    views = []
    for i in range(count):
        name = f"image {i} ({labels[i]})"
        if not str(labels[i]).strip():
            raise InputError(f"image {i} has an empty label: name its class")
        image = checked_image(images[i], name)
        mask = checked_mask(None if masks is None else masks[i], image, name)
        box = checked_box(None if places is None else places[i], image, mask, name)
        left, top = np.maximum(np.floor(box[:2] - _CONTEXT * box[2:]), 0).astype(int)
        right, bottom = np.ceil(box[:2] + (1 + _CONTEXT) * box[2:]).astype(int)
        kept = np.s_[top:bottom, left:right]
        views.append(
            View(
                image[kept].copy(),
                None if mask is None else mask[kept].copy(),
                box - np.array([left, top, 0, 0], np.float32),
                str(labels[i]),
                variant_of[i],
                group_of[i],
                (float(angles[i, 0] % 360), float(angles[i, 1])),
                {part: float(values[i]) for part, values in states.items() if not np.isnan(values[i])},
                float(gains[i]),
            )
        )
    return views


def sample_views(
    views: Sequence[View], appearance: Appearance, degradation: Degradation, rng: np.random.Generator
) -> Samples:
    """Describe each view and its degraded copies."""
    copies = min(degradation.copies, degradation.budget // len(views))
    surroundings, window = Surroundings.empty(appearance, 1), Window.empty(appearance)
    origin = np.repeat(np.arange(len(views)), 1 + copies)
    features = np.empty((len(origin), len(window.features)), np.float32)
    aspect, thumbnails = np.empty(len(origin)), np.empty((len(origin), SIDE * SIDE), np.float32)
    for i, index in enumerate(origin.tolist()):
        view = views[index]
        if i % (1 + copies):
            view = degrade(view, degradation, rng)
        surroundings.cut(appearance, view.image, view.box[None], view.mask, 1, 0.0)
        look(appearance, surroundings, view.box, window)
        features[i] = window.features
        make_thumbnail(window.patches[0], thumbnails[i])
        aspect[i] = math.log(view.box[2] / view.box[3])
    return Samples(features, origin, aspect, thumbnails)


def degrade(view: View, limits: Degradation, rng: np.random.Generator) -> View:
    """A copy that is misplaced, rotated or blurred, by a random amount."""
    image, mask, box = view.image, view.mask, view.box
    centre, extent = box[:2] + box[2:] / 2, box[2:]
    amounts = np.array([limits.shift + limits.scale, limits.rotation_degrees, limits.blur])
    odds = (amounts > 0) * np.array([2.0, 1.0, 1.0])
    kind = rng.choice(3, p=odds / odds.sum()) if odds.any() else 0
    if kind == 0:
        centre = centre + extent * limits.shift * rng.uniform(-1, 1, 2)
        extent = extent * (1 + limits.scale * rng.uniform(-1, 1, 2))
        box = np.concatenate([centre - extent / 2, extent]).astype(np.float32)
    elif kind == 1:
        turn = cv2.getRotationMatrix2D((centre - 0.5).tolist(), amounts[1] * rng.uniform(-1, 1), 1)
        image = cv2.warpAffine(image, turn, image.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        mask = None if mask is None else cv2.warpAffine(mask, turn, mask.shape[::-1])
    else:
        length = 1 + 2 * round(extent[0] * limits.blur * rng.uniform() / 2)
        image = cv2.blur(image, (length, 1), borderType=cv2.BORDER_REPLICATE)
    return replace(view, image=image, mask=mask, box=box)


def with_silhouette(view: View) -> View:
    """A view without a mask takes what stands out from its border, which is what motion would have found."""
    if view.mask is not None:
        return view
    image = view.image.astype(np.float32)
    contrast = np.abs(image - np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])))
    left, top, right, bottom = np.maximum(view.box.reshape(2, 2).cumsum(axis=0), 0).round().astype(int).flat
    inside, mask = np.s_[top : bottom + 1, left : right + 1], np.zeros(image.shape, np.uint8)
    mask[inside] = contrast[inside] > contrast.mean()
    return replace(view, mask=mask)


def mirrored(view: View) -> View:
    x, y, width, height = view.box
    return replace(
        view,
        image=view.image[:, ::-1].copy(),
        mask=None if view.mask is None else view.mask[:, ::-1].copy(),
        box=np.array([view.image.shape[1] - x - width, y, width, height], np.float32),
    )


def _table(name: str, values: ArrayLike | None, count: int, widths: tuple[int, ...]) -> np.ndarray:
    if values is None:
        return np.full((count, widths[0]), np.nan)
    wanted = f"give {' or '.join(map(str, widths))} finite numbers for each of the {count} images"
    try:
        table = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} is not a table of numbers: {wanted}") from None
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or len(table) != count or table.shape[1] not in widths or np.isinf(table).any():
        raise InputError(f"{name} has shape {np.shape(values)} or an infinite value: {wanted}")
    return table


def _numbered(keys: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]
