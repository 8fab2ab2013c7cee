"""Simulated vehicles, outside meshes and animals passing through real backgrounds.

Each trip is a replay of its own, with random dimensions, paint, heat, heading and range.

Example:
  python -m irwatch.tools.benchmarks.embedded DATA --trips 16 --sets vehicles hidden --html trips.html
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from msgspec import structs

from ..replay import reports
from ..replay.album import Album
from ..replay.runner import Outcome, Replay
from ..replay.scores import MISSED, azimuth_error
from ..simulator.scenario import Role
from ..simulator.scene import Scene
from .real_scenes import MESHES, PLACES, VEHICLES, Place, random_role, random_trip

SETS = ("vehicles", "hidden", "meshes", "animals")
_ANIMALS = ("dog", "sheep", "cattle")
_VEHICLE_PX, _ANIMAL_PX = 32, 16
_HIDDEN = 0.3
_TRIP_SECONDS = 6.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with backgrounds/ and meshes/")
    parser.add_argument("--trips", type=int, default=16, help="for each set and background")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--places", nargs="+", choices=PLACES, default=list(PLACES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--html", type=Path, help="write a report with pictures of every trip")
    args = parser.parse_args()
    sections = []
    for name in args.sets:
        played = []
        for place in args.places:
            rng = np.random.default_rng([args.seed, SETS.index(name), list(PLACES).index(place)])
            for number, scene in enumerate(trips(args.data, PLACES[place], name, args.trips, rng)):
                replay = Replay(f"{name} {place} {number} {scene.cast[0].name}", scene)
                album = Album(replay.site.rules)
                outcome = replay.run([album] if args.html else [])
                if outcome.scores.targets[0].required_frames:
                    played.append((replay, outcome))
                    sections += [reports.illustrate(replay, outcome, album)] if args.html else []
        _print_set(name, played)
    if args.html:
        reports.write_html(args.html, sections)


def trips(data: Path, place: Place, name: str, count: int, rng: np.random.Generator) -> Iterator[Scene]:
    least_px = _ANIMAL_PX if name == "animals" else _VEHICLE_PX
    stage = Scene(place.scenario(data, min_size_px=least_px, seconds=1))
    first = int(rng.integers(100))
    for number in range(first, first + count):
        if name == "meshes":
            file, (length_m, up, forward) = list(MESHES.items())[number % len(MESHES)]
            role = Role(
                mesh=data / "meshes" / file, length_m=length_m, up=up, forward=forward, path_m=((0, 50),)
            )
            role = structs.replace(role, heat=rng.uniform(0, 1.2))
        else:
            kinds = _ANIMALS if name == "animals" else VEHICLES
            role = random_role(kinds[number % len(kinds)], rng)
        length_m = stage.recast(role, seconds=1).cast[0].actor.size[0]
        path = random_trip(stage.camera, length_m, 1.25 * least_px, rng, across=name == "hidden")
        speed_kmh = np.clip(
            3.6 * math.dist(*path) / _TRIP_SECONDS, *((4, 12) if name == "animals" else (10, 70))
        )
        role = structs.replace(role, path_m=path, speed_kmh=float(speed_kmh), start_seconds=1.5)
        scene = stage.recast(role)
        scene.scenario = structs.replace(scene.scenario, seed=int(rng.integers(2**32)))
        if name == "hidden":
            _put_up_posts(scene, float(np.mean(path, axis=0)[1]), length_m)
        yield scene


def _put_up_posts(scene: Scene, distance_m: float, length_m: float) -> None:
    """One post for each length of the vehicle, so that the same share is hidden all the way across."""
    camera, scenario = scene.camera, scene.scenario
    period = float(camera.project([length_m, distance_m, 0])[0]) - camera.width / 2
    posts = tuple(
        [(left, 0), (right, 0), (right, camera.height), (left, camera.height)]
        for left in np.arange(0, camera.width, period)
        for right in [left + _HIDDEN * period]
    )
    scene.scenario = structs.replace(
        scenario, background=structs.replace(scenario.background, foreground=posts)
    )


def _print_set(name: str, played: list[tuple[Replay, Outcome]]) -> None:
    scores = [outcome.scores for _, outcome in played]
    targets = [each.targets[0] for each in scores]
    moments = [
        m
        for replay, _ in played
        for each in replay.matcher.moments.values()
        for m in each
        if m.target.required
    ]
    hits, false = sum(each.hits for each in scores), sum(each.false_boxes for each in scores)
    print(f"\n{name} (simulated): {len(targets)} trips, {len(moments)} required boxes")
    if not moments:
        return
    print(f"  hidden {1 - np.mean([moment.target.visible for moment in moments]):.2f}")
    print(f"  recall {hits / len(moments):.3f}, precision {hits / max(hits + false, 1):.3f}")
    categories = Counter(target.seen_category or MISSED for target in targets)
    print("  category:", ", ".join(f"{word} {n / len(targets):.3f}" for word, n in categories.most_common()))
    if name in ("vehicles", "hidden"):
        errors = [error for error in map(azimuth_error, moments) if error is not None]
        print(f"  type right {np.mean([target.seen_label == target.label for target in targets]):.3f}")
        if errors:
            print(f"  median azimuth error {np.median(errors):.1f} deg, on {len(errors) / hits:.0%} of hits")
    for kind in sorted({target.name for target in targets}):
        answers = Counter(t.seen_label or t.seen_category or MISSED for t in targets if t.name == kind)
        print(f"    {kind:<11}", ", ".join(f"{word} {n}" for word, n in answers.most_common()))


if __name__ == "__main__":
    main()
