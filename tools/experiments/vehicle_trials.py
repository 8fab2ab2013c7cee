"""Experiments on simulated vehicles. Every picture has fresh sensor noise.

Where the crops are exact, the published protocol has no window search, and neither has the first row.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...recognizer import Match, Recognizer
from ...recognizer.interpolation import to_directions
from ...recognizer.nearest_points import nearest_points
from ..simulator.actor import HEAT_PARTS
from ..simulator.catalogue import make_actor
from ..simulator.training_views import training_views
from ..simulator.views import View
from .fleet import EDGES, PUBLISHED, RADIANCE, WARM, Fleet, Heat, Shot, only
from .result import Result, percent

_STATES = np.linspace(0, 1, 10).tolist()  # thermal states 1 to 10


def poses_left_out(fleet: Fleet) -> Result:
    """Six poses at a time are left out of training, and are the test."""
    rng = np.random.default_rng(0)
    everything = fleet.shots(range(len(fleet.viewpoints)), WARM, [1], rng)
    order = rng.permutation(len(fleet.viewpoints))
    outcomes: dict[str, list[tuple[str, bool]]] = {
        "irwatch": [],
        "with window search": [],
        "as published": [],
    }
    for left_out in order[: 6 * 14].reshape(-1, 6):
        training = [shot for shot in everything if shot.pose not in left_out]
        probes = fleet.shots(left_out, WARM, [1], rng)
        model = fleet.train(training, EDGES)
        ways = Recognizer(model, window_search=False), Recognizer(model), _plain(fleet, training)
        for found, recognizer in zip(outcomes.values(), ways, strict=True):
            found += [(shot.label, _match(recognizer, shot).best == shot.label) for shot in probes]
    cars = fleet.labels[:3]
    groups = {"all": fleet.labels} | {car: [car] for car in cars} | {"without the cars": fleet.labels[3:]}
    rows: dict[str, Sequence[float]] = {
        name: [percent(right for label, right in found if label in group) for group in groups.values()]
        for name, found in outcomes.items()
    }
    return Result("Vehicles: poses left out", list(groups), rows, {"all": 96} | dict.fromkeys(cars, 85))


def shifted(fleet: Fleet) -> Result:
    """The vehicle lies higher in its window by 2 to 16 parts in 200 of its longer side."""
    rng = np.random.default_rng(0)
    poses = range(len(fleet.viewpoints))
    training, centred = fleet.shots(poses, WARM, [1], rng), fleet.shots(poses[::3], WARM, [1], rng)
    moved = [
        shot._replace(box=shot.box + np.array([0, rng.uniform(2, 16) / 200 * shot.box[2:].max(), 0, 0]))
        for shot in centred
    ]
    model = fleet.train(training, EDGES)
    ways = {
        "irwatch": Recognizer(model),
        "no window search": Recognizer(model, window_search=False),
        "as published, no window search": _plain(fleet, training),
    }
    rows: dict[str, Sequence[float]] = {
        name: [percent(_match(way, shot).best == shot.label for shot in shots) for shots in (moved, centred)]
        for name, way in ways.items()
    }
    return Result("Vehicles: shifted", ["shifted", "centred"], rows, {"shifted": 93})


def whole_body_warming(fleet: Fleet) -> Result:
    return _warming(fleet, WARM, "the whole vehicle")


def engine_warming(fleet: Fleet) -> Result:
    return _warming(fleet, only("engine"), "the engine")


def two_parts(fleet: Fleet) -> Result:
    """Training shows a cold vehicle, a warm engine and warm tyres. The test warms both together."""
    rng = np.random.default_rng(0)
    poses, parts = range(len(fleet.viewpoints)), ("engine", "tyres")
    training = fleet.shots(poses, only("engine"), [0, 1], rng) + fleet.shots(poses, only("tyres"), [1], rng)
    probes = fleet.shots(poses[::3], only(*parts), [0.5, 1], rng)
    return _lines_on_and_off(
        "Vehicles: two parts warm together", fleet, training, probes, parts, {"pose": 98}
    )


def heat_by_source(_: Fleet) -> Result:
    """What the default model reads of fresh road vehicles of 32 px or more, in random weather and scenery."""
    rng, recognizer = np.random.default_rng(1), Recognizer()
    actors = [make_actor(kind, rng) for kind in ("car", "suv", "pickup", "van", "truck") * 30]
    views = [view for actor in actors for view in training_views(actor, 16, rng) if max(view.box[2:]) >= 32]
    sources: dict[str, list[tuple[View, float | None]]] = {
        "radiometric": [(view, view.kelvin_per_level) for view in views if view.kelvin_per_level > 0],
        "automatic gain": [(view, None) for view in views if not view.kelvin_per_level > 0],
    }
    rows: dict[str, Sequence[float]] = {}
    for name, pairs in sources.items():
        heats = [
            recognizer.recognize(v.image, v.box, v.mask, kelvin_per_level=gain).heat for v, gain in pairs
        ]
        read, truth = np.array(heats, float), np.array([min(view.heat, 1) for view, _ in pairs])
        shown = ~np.isnan(read)
        rows[name] = [
            percent(shown),
            percent(abs(read - truth)[shown] <= 0.25),
            percent(abs(np.median(truth) - truth) <= 0.25),
        ]
    return Result(
        "Default model: heat", ["reported", "of those, within 0.25", "a fixed guess"], rows, unit="%"
    )


def _warming(fleet: Fleet, warming: Heat, name: str) -> Result:
    """Trained on states 1 to 3; each of the states 4 to 10 is tested on its own seventh of the poses."""
    rng = np.random.default_rng(0)
    poses = range(len(fleet.viewpoints))
    training = fleet.shots(poses, warming, _STATES[:3], rng)
    probes = [shot for pose in poses for shot in fleet.shots([pose], warming, [_STATES[3 + pose % 7]], rng)]
    targets = {"object": 98.0, "pose": 99.0, "heat within 0.1": 90.0}
    return _lines_on_and_off(f"Vehicles: {name} warms", fleet, training, probes, ["engine"], targets)


def _lines_on_and_off(
    title: str,
    fleet: Fleet,
    training: Sequence[Shot],
    probes: Sequence[Shot],
    parts: Sequence[str],
    targets: dict[str, float],
) -> Result:
    model = fleet.train(training, RADIANCE, parts)
    ways = {
        "nearest line": Recognizer(model, window_search=False),
        "with window search": Recognizer(model),
        "nearest neighbour": Recognizer(model, window_search=False, nearest_line=False),
    }
    rows: dict[str, Sequence[float]] = {}
    for name, recognizer in ways.items():
        pairs = [(_match(recognizer, shot), shot) for shot in probes]
        errors = [
            abs(heat - shot.heat[HEAT_PARTS.index(part)])
            for match, shot in pairs
            for part, heat in match.parts.items()
        ]
        rows[name] = [
            percent(match.best == shot.label for match, shot in pairs),
            percent(_nearest_viewpoint(fleet, match) == shot.pose for match, shot in pairs),
            percent(error <= 0.1 for error in errors),
            100 * len(errors) / (len(parts) * len(pairs)),
        ]
    return Result(title, ["object", "pose", "heat within 0.1", "heat reported"], rows, targets, unit="%")


def _plain(fleet: Fleet, training: Sequence[Shot]) -> Recognizer:
    return Recognizer(fleet.train(training, replace(PUBLISHED, window_rounds=0)), robust_sampling=False)


def _match(recognizer: Recognizer, shot: Shot) -> Match:
    return recognizer.recognize(shot.image, shot.box)


def _nearest_viewpoint(fleet: Fleet, match: Match) -> int | None:
    if match.pose is None:
        return None
    return int(
        nearest_points(to_directions(fleet.viewpoints), to_directions(np.array([match.pose])))[1].item()
    )
