"""Simulated vehicles of 40 px or more that stand in real backgrounds, searched for in single pictures.

Example:
  python -m irwatch.tools.benchmarks.standing DATA --pictures 20 --folder pictures
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs

from ...stream.pipeline import Pipeline
from ...stream.rules import CameraRules
from ..replay.album import draw_step
from ..replay.matching import Matcher, overlaps
from ..replay.runner import Step
from ..replay.targets import Identity, Target
from ..simulator.scenario import Role
from ..simulator.scene import Scene, Shot
from .real_scenes import PLACES, VEHICLES, random_role, random_spot

_LEAST_PX = 40


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with backgrounds/")
    parser.add_argument("--pictures", type=int, default=20, help="for each background")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--folder", type=Path, help="write the marked pictures here")
    args = parser.parse_args()
    pipeline, rng = Pipeline(), np.random.default_rng(args.seed)
    total: Counter[str] = Counter()
    for name, place in PLACES.items():
        stage, counts = Scene(place.scenario(args.data, seconds=1)), Counter[str]()
        for number in range(args.pictures):
            shot = _car_park(stage, 1 + number % 3, rng)
            targets = [
                Target(Identity(each.actor, "", "vehicle", None), each.box, True) for each in shot.sightings
            ]
            detections = pipeline.process_still(shot.frame)
            scoring = stage.scenario.scoring
            step = Step(shot, detections, *Matcher(scoring.min_iou, scoring.ignore).add(detections, targets))
            counts["due"] += len(targets)
            counts["reported"] += sum(report.verdict != "optional" for report in step.reports)
            counts["hits"] += sum(r.verdict == "hit" and r.found.category == "vehicle" for r in step.reports)
            if args.folder:
                args.folder.mkdir(parents=True, exist_ok=True)
                picture = cv2.imencode(".png", draw_step(step, CameraRules()))[1]
                (args.folder / f"{name}-{number}.png").write_bytes(picture.tobytes())
        _print(name, counts)
        total += counts
    _print("all (simulated)", total)


def _car_park(stage: Scene, count: int, rng: np.random.Generator) -> Shot:
    """Up to `count` vehicles at any heading and heat, each whole, large enough and clear of the others."""
    roles: list[Role] = []
    shot = next(stage.shots())
    for _ in range(10 * count):
        role = random_role(str(rng.choice(VEHICLES)), rng)
        length_m = stage.recast(role, seconds=1).cast[0].actor.size[0]
        x, y = random_spot(stage.camera, length_m, _LEAST_PX, rng)
        role = structs.replace(role, path_m=((x, y),), heading_degrees=rng.uniform(0, 360))
        trial = next(stage.recast(*roles, role, seconds=1).shots())
        boxes = [each.box for each in trial.sightings]
        whole = all(each.inside > 0.999 and max(each.box[2:]) >= _LEAST_PX for each in trial.sightings)
        if whole and np.count_nonzero(overlaps(boxes, boxes)[0]) == len(boxes) == len(roles) + 1:
            roles, shot = [*roles, role], trial
        if len(roles) == count:
            break
    return shot


def _print(name: str, counts: Counter[str]) -> None:
    recall, precision = (counts["hits"] / max(counts[key], 1) for key in ("due", "reported"))
    print(f"{name:<16} {counts['due']:>4} vehicles, recall {recall:.3f}, precision {precision:.3f}")


if __name__ == "__main__":
    main()
