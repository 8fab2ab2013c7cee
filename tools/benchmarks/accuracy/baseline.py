"""The scores that no change may fall below."""

from pathlib import Path

import msgspec

from .measure import Score

PATH = Path(__file__).with_name("baseline.json")

# Rounding differs between processors, and one tipped split changes the rest of a track. So a clip has wide
# slack, and the mean of the clips little.
_MAY_FALL = {"f1": 0.08, "named_f1": 0.08, "tracks_found": 4, "tracks_named_right": 4}
_MAY_RISE = {"id_switches": 12, "false_tracks": 8}
MEAN_SLACK = 0.02


def read_baseline() -> dict[str, Score]:
    return msgspec.json.decode(PATH.read_bytes(), type=dict[str, Score])


def write_baseline(scores: dict[str, Score]) -> None:
    PATH.write_bytes(msgspec.json.format(msgspec.json.encode(scores)) + b"\n")


def losses(now: Score, baseline: Score) -> list[str]:
    """A line for each measure that is worse by more than its slack."""
    worse = []
    for measure, slack in (_MAY_FALL | _MAY_RISE).items():
        old, new = getattr(baseline, measure), getattr(now, measure)
        if round(old - new if measure in _MAY_FALL else new - old, 3) > slack:
            worse.append(f"{measure} went from {old:g} to {new:g}")
    return worse
