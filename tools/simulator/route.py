"""Where an actor is at each moment, which way it faces, and how warm it is."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from .heating import warm

_ACCELERATION = 2.5  # m/s2: unhurried driving
_STEP_M = 0.05
_MAX_STEPS = 50_000


@dataclass(frozen=True, slots=True)
class Halt:
    point: int
    """Index into the route's points."""
    seconds: float
    engine_on: bool = True


@dataclass(frozen=True, slots=True)
class State:
    position: tuple[float, float]
    heading: float
    heat: np.ndarray
    travelled_m: float | None
    """None while standing."""


@dataclass(frozen=True, slots=True)
class _Leg:
    """A drive between two halts, or a halt, for which `start_m` equals `end_m`."""

    seconds: float
    start_m: float
    end_m: float
    engine_on: bool = True
    speed: float = 0.0
    speed_up_seconds: float = 0.0
    slow_down_seconds: float = 0.0

    def distance(self, time: float) -> float:
        left = self.seconds - time
        if time < self.speed_up_seconds:
            return self.start_m + _ACCELERATION * time**2 / 2
        if left < self.slow_down_seconds:
            return self.end_m - _ACCELERATION * left**2 / 2
        return self.start_m + self.speed * (time - self.speed_up_seconds / 2)

    def warmed(self, heat: np.ndarray, time: float) -> np.ndarray:
        return warm(heat, time, running=self.engine_on, moving=self.speed > 0)


class Route:
    """A trip through `points` (n, 2) on the ground, in metres, at `speed` in m/s.

    Corners are rounded over about `turn_m`. `heading` holds only for a route of one point.
    """

    def __init__(
        self,
        points: np.ndarray,
        speed: float,
        heat: np.ndarray,
        *,
        halts: Sequence[Halt] = (),
        turn_m: float = 1.0,
        heading: float = 90.0,
    ) -> None:
        marks = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
        if marks[-1] > 0:
            self._marks, self.line = _round_corners(points, marks, turn_m)
            along = np.gradient(self.line, axis=0)
            self._headings = np.degrees(np.unwrap(np.arctan2(along[:, 0], -along[:, 1])))
        else:
            self._marks, self.line, self._headings = marks[:1], points[:1], np.array([heading])
        self._legs = _legs(marks, speed, halts)
        self._starts, self._heats = [0.0], [heat]
        for leg in self._legs[:-1]:
            self._starts.append(self._starts[-1] + leg.seconds)
            self._heats.append(leg.warmed(self._heats[-1], leg.seconds))
        self.seconds = self._starts[-1] + self._legs[-1].seconds

    def at(self, time: float) -> State | None:
        """None before the trip begins and after it ends."""
        if not 0 <= time <= self.seconds:
            return None
        index = bisect_right(self._starts, time) - 1
        leg, time = self._legs[index], time - self._starts[index]
        distance = leg.distance(time)
        x, y, heading = (
            float(np.interp(distance, self._marks, values)) for values in (*self.line.T, self._headings)
        )
        return State(
            (x, y), heading % 360, leg.warmed(self._heats[index], time), distance if leg.speed else None
        )


def _round_corners(points: np.ndarray, marks: np.ndarray, turn_m: float) -> tuple[np.ndarray, np.ndarray]:
    dense = np.linspace(0, marks[-1], int(np.clip(marks[-1] / _STEP_M, 3, _MAX_STEPS)))
    line = np.column_stack([np.interp(dense, marks, values) for values in points.T])
    sigma = min(turn_m / dense[1], len(dense) / 4)
    margin = math.ceil(4 * sigma) + 1
    # Mirroring through the end points keeps them in place.
    padded = np.pad(line, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    return dense, np.asfortranarray(gaussian_filter1d(padded, sigma, axis=0)[margin:-margin])


def _legs(marks: np.ndarray, speed: float, halts: Sequence[Halt]) -> list[_Leg]:
    stopping = {halt.point for halt in halts}

    def waits(point: int) -> list[_Leg]:
        mark = float(marks[point])
        return [_Leg(halt.seconds, mark, mark, halt.engine_on) for halt in halts if halt.point == point]

    legs = waits(0)
    for first, last in pairwise(sorted(stopping | {0, len(marks) - 1})):
        start, end = float(marks[first]), float(marks[last])
        if end > start:
            ramps = (first in stopping) + (last in stopping)
            top = min(speed, math.sqrt(2 * _ACCELERATION * (end - start) / ramps)) if ramps else speed
            up, down = (top / _ACCELERATION * (point in stopping) for point in (first, last))
            legs.append(_Leg((end - start) / top + (up + down) / 2, start, end, True, top, up, down))
        legs += waits(last)
    return legs or [_Leg(math.inf, 0.0, 0.0)]
