"""Which looks at vehicles the type look repeats, and what its answers add up to along a track."""

import cmath
import math

import numpy as np

from .votes import WRONG_LABEL

# Each costs about as much as a whole frame, so there are only so many. Some are saved up for arrivals.
_LOOKS_A_SECOND, _MOST_SAVED = 3.0, 7.0


class Ration:
    """One scene's allowance of type looks and close looks, by the footage's time."""

    def __init__(self) -> None:
        self._saved, self._time = _MOST_SAVED, -math.inf

    def spend(self, time: float, worth: float) -> bool:
        """Whether a view may have one. When few are left, they go to views whose `worth` is near 1."""
        self._saved = min(self._saved + _LOOKS_A_SECOND * (time - self._time), _MOST_SAVED)
        self._time, allowed = time, self._saved >= 5 - 4 * min(worth, 1.0)
        self._saved -= allowed
        return allowed


class TypeVotes:
    """One track's, among the first `count` labels."""

    def __init__(self, count: int) -> None:
        self._votes, self._weight = np.zeros(count), 0.0
        self.close_looks = 0.0
        """How many clear looks with a second opinion the votes are worth."""

    def add(self, scores: np.ndarray, weight: float, *, close: bool) -> None:
        """`scores` are log likelihoods."""
        shares = np.exp(scores - scores.max())
        self.fade(1 - 0.1 * weight)
        self._votes += weight * np.log(shares / shares.sum() + WRONG_LABEL)
        self._weight += weight
        self.close_looks += weight * close

    def fade(self, keep: float) -> None:
        self._votes *= keep
        self._weight, self.close_looks = keep * self._weight, keep * self.close_looks

    def shares(self) -> np.ndarray:
        """Each type's probability. Looks share their errors, so n of them count as the square root of n."""
        shares = np.exp((self._votes - self._votes.max()) / math.sqrt(max(self._weight, 1.0)))
        return shares / shares.sum()


def mean_azimuth(azimuth: float, other: float) -> float:
    """Halfway between two, in degrees, with the front where `other` has it. NaN if the first is."""
    one, two = (cmath.rect(1, math.radians(each)) for each in (azimuth, other))
    return math.degrees(cmath.phase(two + math.copysign(1, (one / two).real) * one)) % 360
