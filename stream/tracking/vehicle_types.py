"""Which looks at vehicles the type look repeats, and what its answers add up to along a track."""

import cmath
import math

import numpy as np

# Each costs about as much as four plain looks, so there are only so many. Some are saved up for arrivals.
_LOOKS_A_SECOND, _MOST_SAVED = 6.0, 4.0
# No single look may outvote many: each is taken to be wrong this often.
_WRONG = 0.01


class Ration:
    """One scene's allowance of type looks, by the footage's time."""

    def __init__(self) -> None:
        self._saved, self._time = _MOST_SAVED, -math.inf

    def spend(self, time: float, clarity: float) -> bool:
        """Whether a view may have one. When few are left, they go to clear views."""
        self._saved = min(self._saved + _LOOKS_A_SECOND * (time - self._time), _MOST_SAVED)
        self._time, allowed = time, self._saved >= 3 - 2 * min(clarity, 1.0)
        self._saved -= allowed
        return allowed


class TypeVotes:
    """One track's."""

    def __init__(self) -> None:
        self._votes, self.weight = np.zeros(1), 0.0
        self.best, self.sureness = -1, 0.0

    def add(self, scores: np.ndarray, clarity: float) -> None:
        """`scores` are log likelihoods. They already allow for much of what makes a view unclear."""
        shares, weight = np.exp(scores - scores.max()), math.sqrt(clarity)
        self.fade(1 - 0.1 * weight)
        self._votes = self._votes + weight * np.log(shares / shares.sum() + _WRONG)
        self.weight += weight
        self.best = int(self._votes.argmax())
        # Looks at one object share their errors, so n of them count as the square root of n.
        behind = (self._votes - self._votes[self.best]) / math.sqrt(max(self.weight, 1.0))
        self.sureness = 1 / float(np.exp(behind).sum())

    def fade(self, keep: float) -> None:
        self._votes, self.weight = keep * self._votes, keep * self.weight


def mean_azimuth(azimuth: float, other: float) -> float:
    """Halfway between two, in degrees, with the front where `other` has it. NaN if the first is."""
    one, two = (cmath.rect(1, math.radians(each)) for each in (azimuth, other))
    return math.degrees(cmath.phase(two + math.copysign(1, (one / two).real) * one)) % 360
