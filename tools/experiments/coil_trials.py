"""Experiments on COIL. Unless one says otherwise, it uses the default options and tests on unseen views."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...recognizer import Appearance, Degradation, Match, Options, Recognizer
from ...recognizer.appearance import RAW, STANDARDISED, UNIT_ENERGY
from . import spoiling
from .coil import EVEN, ODD, VIEWS, train_on
from .result import Result, percent

_BORDER = 32
_PIXELS = Appearance(size=32, grid=8, intensities=4, scaling=UNIT_ENERGY, orientations=0)
_NO_COPIES = Degradation(copies=0)


class Probe(NamedTuple):
    """A test picture with its truth."""

    thing: int
    view: int
    image: np.ndarray
    box: Sequence[float] | None = None


def training_views(images: np.ndarray) -> Result:
    """Recognition from fewer and fewer views."""
    settings = {
        "irwatch": Options(),
        "no interpolation, no copies": Options(interpolation=1, degradation=_NO_COPIES),
        "unit-energy pixels": Options(_PIXELS),
    }
    rows: dict[str, list[float]] = {name: [] for name in settings}
    for step in (2, 4, 9):
        probes = _probes(images, [view for view in range(VIEWS) if view % step])
        for name, options in settings.items():
            rows[name].append(_accuracy(Recognizer(train_on(images, range(0, VIEWS, step), options)), probes))
    columns = ["36 views", "18 views", "8 views"]
    targets = dict(zip(columns, (99.2, 98.3, 92), strict=True))
    return Result(f"COIL-{len(images)}: number of training views", columns, {**rows}, targets)


def confidence(images: np.ndarray) -> Result:
    """How often an answer is right, by its confidence, with eight training views so that some are wrong.

    Views drawn at random resemble the test. Evenly spaced ones lie further from each other than from it.
    """
    bands = {"under 0.5": 0.0, "0.5-0.7": 0.5, "0.7-0.85": 0.7, "0.85-0.95": 0.85, "over 0.95": 0.95}
    drawn = np.random.default_rng(0).choice(VIEWS, 8, replace=False).tolist()
    rows: dict[str, Sequence[float]] = {}
    for name, views in {"random views": drawn, "evenly spaced views": range(0, VIEWS, 9)}.items():
        probes = _probes(images, [view for view in range(VIEWS) if view not in views])
        matches = _matches(Recognizer(train_on(images, views, Options())), probes)
        right = np.array(
            [match.best == str(probe.thing) for match, probe in zip(matches, probes, strict=True)]
        )
        band = np.digitize([match.confidence for match in matches], list(bands.values())) - 1
        rows[name] = [percent(right[band == index]) for index in range(len(bands))]
    return Result(f"COIL-{len(images)}: right answers by confidence", list(bands), rows)


def eigenspaces(images: np.ndarray) -> Result:
    """The published recognizer: pixels, plain projection, one eigenspace for all objects or one each."""
    dimensions = (2, 5, 10, 20)
    plain = Options(_PIXELS, degradation=_NO_COPIES, covariance_rank=0)
    settings = {
        "per object, unit energy": plain,
        "universal, unit energy": replace(plain, universal=True),
        "universal, raw": replace(plain, universal=True, appearance=_PIXELS._replace(scaling=RAW)),
        "universal, standardised": replace(
            plain, universal=True, appearance=_PIXELS._replace(scaling=STANDARDISED)
        ),
    }
    probes = _probes(images, ODD)
    rows: dict[str, Sequence[float]] = {}
    for name, options in settings.items():
        models = (train_on(images, EVEN, replace(options, dimensions=count)) for count in dimensions)
        rows[name] = [
            _accuracy(Recognizer(model, window_search=False, robust_sampling=False), probes)
            for model in models
        ]
    return Result("COIL-20: kinds of eigenspace", [f"{count} dimensions" for count in dimensions], rows)


def interpolation(images: np.ndarray) -> Result:
    """Azimuth error between training views. An answer without a pose counts as 180 degrees off."""
    rows: dict[str, list[float]] = {"4 points a step": [], "2 points a step": [], "training poses only": []}
    for step in (4, 8):
        probes = _probes(images, [view for view in range(VIEWS) if view % step])
        for values, points in zip(rows.values(), (4, 2, 1), strict=True):
            model = train_on(images, range(0, VIEWS, step), Options(interpolation=points))
            errors = [
                abs((match.pose[0] - 5 * probe.view + 180) % 360 - 180) if match.pose else 180
                for match, probe in zip(_matches(Recognizer(model), probes), probes, strict=True)
            ]
            values.append(float(np.median(errors)))
    return Result(
        "COIL-20: manifold interpolation", ["18 views", "9 views"], {**rows}, unit="median degrees off"
    )


def occlusion(images: np.ndarray) -> Result:
    """Each test picture is covered from a random side."""
    rng = np.random.default_rng(0)

    def covered(probe: Probe, share: float, kind: str) -> np.ndarray:
        other = images[(probe.thing + rng.integers(1, len(images))) % len(images), rng.integers(VIEWS)]
        occluder = {"black": 0, "white": 255}.get(kind, other)
        return spoiling.cover(probe.image, share, spoiling.SIDES[rng.integers(4)], occluder)

    conditions, targets = {}, {}
    for share, target in ((0.3, 95.0), (0.5, 80.0)):
        for kind in ("black", "white", "object"):
            conditions[f"{share:.0%} {kind}"] = _spoiled(images, partial(covered, share=share, kind=kind))
            targets[f"{share:.0%} {kind}"] = target
    model = train_on(images, EVEN, Options())
    ways = {"irwatch": Recognizer(model), "no robust sampling": Recognizer(model, robust_sampling=False)}
    return _compare("COIL-20: occlusion", ways, conditions, targets)


def salt_and_pepper(images: np.ndarray) -> Result:
    """The default clears impulses first. The other rows meet them at 32x32 with one pixel to a cell."""
    rng = np.random.default_rng(0)
    small = np.array([[spoiling.shrink(view) for view in row] for row in images])
    pixels = Appearance(size=32, grid=32, intensities=1, scaling=RAW, orientations=0)
    model = train_on(small, EVEN, Options(pixels, dimensions=10, leaders=len(images), window_rounds=0))
    default = Recognizer(train_on(images, EVEN, Options()))
    whole = np.array([[0, 0, 32, 32]])

    def noisy(pictures: np.ndarray, share: float) -> list[Probe]:
        return _spoiled(pictures, lambda probe: spoiling.salt_and_pepper(probe.image, share, rng))

    def uncleared(recognizer: Recognizer, share: float) -> float:
        return percent(
            recognizer.recognize_regions(probe.image, whole).scores[0, :-1].argmax() == probe.thing
            for probe in noisy(small, share)
        )

    shares = (0.15, 0.3, 0.5)
    rows: dict[str, Sequence[float]] = {
        "irwatch": [_accuracy(default, noisy(images, share)) for share in shares],
        "pixels, robust sampling": [uncleared(Recognizer(model), share) for share in shares],
        "pixels, plain projection": [
            uncleared(Recognizer(model, robust_sampling=False), share) for share in shares
        ],
    }
    return Result("COIL-20: salt-and-pepper noise", [f"{share:.0%}" for share in shares], rows, {"50%": 97})


def misplaced_box(images: np.ndarray) -> Result:
    rng = np.random.default_rng(0)
    side = images.shape[2]

    def misplaced(probe: Probe, shift: float, scale: float) -> Probe:
        length = side * (1 + rng.uniform(-scale, scale))
        corner = _BORDER + (side - length) / 2 + side * rng.uniform(-shift, shift, 2)
        return probe._replace(image=np.pad(probe.image, _BORDER), box=(*corner, length, length))

    conditions = {
        f"shift {shift:.0%}, scale {scale:.0%}": [
            misplaced(probe, shift, scale) for probe in _probes(images, ODD)
        ]
        for shift, scale in ((0.08, 0.1), (0.16, 0.2))
    }
    model = train_on(images, EVEN, Options())
    ways = {"irwatch": Recognizer(model), "no window search": Recognizer(model, window_search=False)}
    return _compare("COIL-20: misplaced box", ways, conditions, {"shift 8%, scale 10%": 96})


def view_covariance(images: np.ndarray) -> Result:
    """The protocol of Lina et al. Window search and robust sampling are off, to show the covariance alone."""
    rng = np.random.default_rng(0)

    def either_way(low: float, high: float) -> float:
        return rng.uniform(low, high) * rng.choice([-1, 1])

    conditions = {
        "clean": _probes(images, ODD),
        "shifted": _spoiled(
            images, lambda p: spoiling.shift(p.image, *rng.permutation([either_way(3, 15), 0]))
        ),
        "rotated": _spoiled(images, lambda p: spoiling.rotate(p.image, either_way(5, 25))),
        "blurred": _spoiled(images, lambda p: spoiling.motion_blur(p.image, rng.uniform(0.05, 0.25))),
    }
    copies = Degradation(24, 24 * len(EVEN), 15 / images.shape[3], scale=0, rotation_degrees=25, blur=0.25)
    vcei = Options(degradation=copies, covariance_rank=8)
    published = replace(vcei, appearance=_PIXELS, universal=True, dimensions=16)
    settings = {
        "VCEI": vcei,
        "one covariance an object": replace(vcei, covariance_rank=0),
        "means only": replace(vcei, covariance_rank=0, degradation=_NO_COPIES),
        "universal pixels, VCEI": published,
        "universal pixels, one covariance": replace(published, covariance_rank=0),
    }
    ways = {
        name: Recognizer(train_on(images, EVEN, options, _BORDER), window_search=False, robust_sampling=False)
        for name, options in settings.items()
    }
    targets = dict(zip(conditions, (99.0, 90.0, 95.0, 97.0), strict=True))
    return _compare("COIL-20: view-dependent covariance", ways, conditions, targets)


def rejection(images: np.ndarray) -> Result:
    """Half of the objects are trained and all are shown, with the threshold that training chose."""
    count = len(images)
    halves = {"first": range(count // 2), "last": range(count // 2, count)}
    halves |= {"even": range(0, count, 2), "odd": range(1, count, 2)}
    rows: dict[str, Sequence[float]] = {}
    for name, known in halves.items():
        recognizer = Recognizer(train_on(images[known], EVEN, Options()))
        accepted, rejected = (
            _matches(recognizer, _probes(some, ODD)) for some in (images[known], np.delete(images, known, 0))
        )
        rows[f"{name} half trained"] = [
            percent(match.label is not None for match in accepted),
            percent(match.label is None for match in rejected),
        ]
    rows = {"mean": np.mean(list(rows.values()), axis=0).tolist(), **rows}
    targets = {"known accepted": 95.0, "unknown rejected": 90.0}
    return Result("COIL-20: objects never trained", list(targets), rows, targets, unit="%")


def _probes(images: np.ndarray, views: Iterable[int]) -> list[Probe]:
    return [Probe(thing, view, images[thing, view]) for view in views for thing in range(len(images))]


def _spoiled(images: np.ndarray, spoil: Callable[[Probe], np.ndarray]) -> list[Probe]:
    return [probe._replace(image=spoil(probe)) for probe in _probes(images, ODD)]


def _matches(recognizer: Recognizer, probes: Sequence[Probe]) -> list[Match]:
    return [recognizer.recognize(probe.image, probe.box) for probe in probes]


def _accuracy(recognizer: Recognizer, probes: Sequence[Probe]) -> float:
    return percent(recognizer.recognize(probe.image, probe.box).best == str(probe.thing) for probe in probes)


def _compare(
    title: str, ways: dict[str, Recognizer], conditions: dict[str, list[Probe]], targets: dict[str, float]
) -> Result:
    rows: dict[str, Sequence[float]] = {
        name: [_accuracy(recognizer, probes) for probes in conditions.values()]
        for name, recognizer in ways.items()
    }
    return Result(title, list(conditions), rows, targets)
