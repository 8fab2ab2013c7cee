"""False alarms on real backgrounds with nobody in them, under every fault of sensor and weather.

Example:
  python -m irwatch.tools.benchmarks.empty_scenes DATA --minutes 60
"""

import argparse
from pathlib import Path

import numpy as np
from msgspec import structs

from ..replay import reports
from ..replay.album import Album
from ..replay.runner import Replay
from ..replay.scores import summarise
from ..simulator.scenario import Planting
from ..simulator.scene import Scene
from ..simulator.sensor import Faults
from .real_scenes import PLACES, Place, random_spot

_FAULTS = Faults(
    noise=0.1, stripes=0.03, drift=2, stuck_pixels=8, shake_px=1.5, shutter_every_seconds=45, clock=True
)
_TREE_HEIGHTS_M = (2.0, 5.0, 8.0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with backgrounds/")
    parser.add_argument("--minutes", type=float, default=60, help="of footage, shared among the backgrounds")
    parser.add_argument("--places", nargs="+", choices=PLACES, default=list(PLACES))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--html", type=Path, help="write a report with pictures of the false alarms")
    args = parser.parse_args()
    sections, alarms = [], 0
    for name in args.places:
        replay = Replay(
            name, _windy(args.data, PLACES[name], 60 * args.minutes / len(args.places), args.seed)
        )
        album = Album(replay.site.rules)
        outcome = replay.run([album])
        sections.append(reports.illustrate(replay, outcome, album))
        # One box that says vehicle or person is enough to raise an alarm.
        raised = [
            summarise(wrong)
            for track in replay.matcher.reports.values()
            if (
                wrong := [
                    r for r in track if r.verdict == "false" and r.found.category in ("vehicle", "person")
                ]
            )
        ]
        alarms += len(raised)
        print(
            f"{name}: {len(raised)} vehicle or person tracks, {len(outcome.scores.false_tracks)} false in all"
        )
        for summary in raised[:10]:
            print(f"  {summary}")
    print(f"{alarms} vehicle or person tracks in {args.minutes:g} minutes (simulated faults on real stills)")
    if args.html:
        reports.write_html(args.html, sections)


def _windy(data: Path, place: Place, seconds: float, seed: int) -> Scene:
    scenario = place.scenario(data, seconds=seconds, seed=seed, sensor=_FAULTS)
    camera, rng = Scene(scenario).camera, np.random.default_rng(seed)
    trees = []
    for height_m in _TREE_HEIGHTS_M:
        x, y = camera.project([*random_spot(camera, height_m, 50, rng), 0])
        trees.append(Planting((float(x), float(y)), height_m, wind=1.0))
    return Scene(structs.replace(scenario, trees=tuple(trees)))


if __name__ == "__main__":
    main()
