"""Weights that turn likelihood terms into log odds. None of them depends on the class."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from . import likelihood as term

_REJECTED_SHARE = 0.03  # of known objects, in a model with no clutter to compare with
_PLAIN = [term.PLAIN_FIT, term.PLAIN_DISTANCE, term.PLAIN_VOLUME, term.PLAIN_ASPECT]
_FULL = [term.FIT, term.DISTANCE, term.VOLUME, term.ASPECT]


class Calibration(NamedTuple):
    """Weights of the terms in likelihood.py. Row 0 is used without a silhouette and row 1 with one."""

    plain: np.ndarray  # (2, PLAIN_TERMS) float32
    full: np.ndarray  # (2, TERMS) float32

    @classmethod
    def guess(cls, features: int) -> "Calibration":
        """A starting point: a window holds some dozens of independent features, however many it has."""
        weights = [min(40 / features, 0.5), 0.2, 0.1, 0.5]
        plain, full = np.zeros((2, term.PLAIN_TERMS), np.float32), np.zeros((2, term.TERMS), np.float32)
        plain[:, _PLAIN] = full[:, _FULL] = weights
        return cls(plain, full)


def fit_weights(terms: np.ndarray, column: np.ndarray, truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """Maximise the probability of the true labels.

    `terms` is (views, eigenspaces, terms), NaN where not computed. `column` (eigenspaces,) and `truth`
    (views,) are label indices, -1 for clutter. Weights that `guess` has at zero stay there, but for the
    bias; the others stay positive, and near the guess while the views say little.
    """
    terms = terms[:, :, : len(guess)].astype(float)
    present = ~np.isnan(terms).any(axis=2)
    right = present & (column == truth[:, None])
    usable = right.any(axis=1)
    terms, present, right = np.nan_to_num(terms[usable]), present[usable], right[usable]
    free = np.flatnonzero(guess > 0)

    def weights_of(parameters: np.ndarray) -> np.ndarray:
        weights = guess.astype(float)
        weights[free] *= np.exp(parameters[0] + parameters[2:])
        weights[term.IS_OBJECT] = parameters[1]
        return weights

    stiffness = np.concatenate([[1.0, 0.05], np.full(len(free), 4.0)])

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = weights_of(parameters)
        scores = terms @ weights
        everyone = log_softmax(np.where(present, scores, -np.inf), axis=1)
        true_ones = log_softmax(np.where(right, scores, -np.inf), axis=1)
        first = right.argmax(axis=1)[:, None]
        value = np.take_along_axis(true_ones, first, 1).sum() - np.take_along_axis(everyone, first, 1).sum()
        slope = np.einsum("vs,vst->t", np.exp(everyone) - np.exp(true_ones), terms)
        relative = slope[free] * weights[free]
        gradient = np.concatenate([[relative.sum(), slope[term.IS_OBJECT]], relative])
        return value + stiffness @ parameters**2 / 2, gradient + stiffness * parameters

    if not usable.any():
        return guess
    bounds = [(-5, 5), (-50, 50)] + [(-4, 4)] * len(free)
    weights = weights_of(minimize(loss, np.zeros(len(stiffness)), jac=True, bounds=bounds).x)
    if (column >= 0).all():
        weights[term.IS_OBJECT] = 0
        weights[term.IS_OBJECT] = -_threshold(np.where(right, terms @ weights, -np.inf).max(axis=1))
    return weights.astype(np.float32)


def _threshold(scores: np.ndarray) -> float:
    """The score below which the answer is "none". A few views can't show how low a known object may go."""
    low = np.quantile(scores, _REJECTED_SHARE)
    return float(low - (abs(low) + 3) / np.sqrt(1 + len(scores) ** 2 / 4))
