"""Learning the appearance step's filters, so that plain eigenspaces on top of them tell the classes apart.

Two steps take turns. The eigenspaces are fitted to recent features by principal components. Then the
filters descend the gradient of the error that those eigenspaces make, and each eigenspace's mean is nudged
away from what it is mistaken for.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...recognizer.eigenspace import Subspace, principal_components
from ...recognizer.filters import CELLS, CHANNELS, IMAGE_CHANNELS
from .adam import Adam
from .batch_scores import Spaces, Terms
from .examples import CATEGORY_OF, NONE, SPACE_LABELS, Table
from .filter_bank import FilterBank

DIMENSIONS = 12
NOISE = 0.2  # added to each feature's residual variance, as a share of its channel's variance

_BATCH = 64  # without a silhouette, and as many again with one
_REFIT_STEPS = 200
_RATE = 4e-3
_RESEMBLANCE = 0.12  # a badly framed object is taught as this probable, which keeps it above mere clutter
_FEATURES = IMAGE_CHANNELS * CELLS, CHANNELS * CELLS


class Decision(NamedTuple):
    """What is learnt besides the filters. Pairs of rows are without and with a silhouette."""

    shifts: np.ndarray  # (spaces, features) of the means, in units of the noise
    log_priors: np.ndarray  # (spaces,)
    log_weights: np.ndarray  # (2, 4) of fit, distance, volume and aspect
    object_bias: np.ndarray  # (2,)


class Learner:
    """Call `descend` until `total_steps` are made; the learning rate falls to zero by then."""

    def __init__(self, table: Table, total_steps: int, rng: np.random.Generator) -> None:
        self.table = table
        self.bank = FilterBank.random(rng)
        counts = np.bincount(table.space)
        start = (
            np.zeros((len(counts), _FEATURES[1])),
            np.log(counts),
            np.log([[0.15, 0.6, 0.3, 1]] * 2),
            [0, 0],
        )
        self.decision = Decision(*(np.array(values, np.float32) for values in start))
        self._rng = rng
        self._adam = Adam([*self.bank, *self.decision], len(self.bank) + 1, _RATE, total_steps)
        self._recent: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=_REFIT_STEPS)
        aspects = [table.aspect[table.space == space] for space in range(len(counts))]
        self.aspects = np.array([(own.mean(), own.std()) for own in aspects]).T
        rows = self._draw(_BATCH * _REFIT_STEPS)
        self._refit(self.bank.features(table.pools[rows]), rows)

    def descend(self, steps: int) -> None:
        for batch in self._draw(steps * _BATCH).reshape(2, steps, _BATCH).swapaxes(0, 1):
            self._adam.step(self._gradients(batch))
            if self._adam.steps % _REFIT_STEPS == 0:
                self._refit(*map(np.concatenate, zip(*self._recent, strict=True)))

    def settle(self, count: int) -> None:
        """Fit the eigenspaces once more, to many windows."""
        rows = self._draw(count // 2)
        self._refit(self.bank.features(self.table.pools[rows]), rows)

    def add_lookalikes(self, clutter: Table, count: int) -> None:
        """Learn also from the `count` windows that look most like objects."""
        none = softmax(self.scores(clutter, masked=False), axis=1)[:, SPACE_LABELS == NONE].sum(axis=1)
        self.table = self.table.joined(clutter.rows(np.argsort(none)[:count]))

    def scores(self, table: Table, *, masked: bool) -> np.ndarray:
        """(n, spaces) log probabilities, but for a constant in each row."""
        chunks = (np.s_[start : start + 1024] for start in range(0, len(table.pools), 1024))
        return np.vstack(
            [self._score(self.bank.features(table.pools[c]), table.aspect[c], masked)[0] for c in chunks]
        )

    def _draw(self, count: int) -> np.ndarray:
        """Rows: `count` to show without a silhouette, then as many to show with one."""
        fit = self.table.plain, self.table.masked
        return np.concatenate([self._rng.choice(np.flatnonzero(allowed), count) for allowed in fit])

    def _refit(self, features: np.ndarray, rows: np.ndarray) -> None:
        members = [self.table.space[rows] == space for space in range(len(SPACE_LABELS))]
        means = [features[own].mean(axis=0) for own in members]
        centred = [features[own] - mean for own, mean in zip(members, means, strict=True)]
        components = [principal_components(own, DIMENSIONS, self._rng) for own in centred]
        # One noise level for all: with their own, the loosest eigenspace would win whatever is unfamiliar.
        left = sum(
            ((own - own @ axes.T @ axes) ** 2).sum(axis=0)
            for own, axes in zip(centred, components, strict=True)
        )
        floor = NOISE * features[::8].reshape(-1, CHANNELS, CELLS).var(axis=(0, 2)).repeat(CELLS)
        noise = np.sqrt(left / len(rows) + floor + 1e-6)
        bases = [np.linalg.qr((axes / noise).T)[0].T for axes in components]
        self.subspaces = [Subspace(mean, noise, basis) for mean, basis in zip(means, bases, strict=True)]
        points = [own @ (basis / noise).T for own, basis in zip(centred, bases, strict=True)]
        self.spreads = np.array([own.T @ own / len(own) for own in points]) + np.eye(DIMENSIONS, dtype="f4")
        self._spaces = [Spaces.of(self.subspaces, self.spreads, used) for used in _FEATURES]

        masked, targets = self._spaces[1], np.nan_to_num(self._targets(rows))
        readouts = []
        for own, inside, basis, shift in zip(
            members, centred, masked.bases, self.decision.shifts, strict=True
        ):
            design = np.column_stack([(inside / noise - shift) @ basis.T, np.ones(len(inside))])
            readouts.append(
                np.linalg.solve(design.T @ design + np.eye(DIMENSIONS + 1), design.T @ targets[own])
            )
        self._readouts = np.array(readouts, np.float32)

    def _targets(self, rows: np.ndarray) -> np.ndarray:
        """Pose and heat, which are read inside an eigenspace and so must show there. NaN where unknown."""
        azimuth = np.radians(self.table.pose[rows, :1])
        waves = [1.5 * wave(times * azimuth) for times in (1, 2) for wave in (np.cos, np.sin)]
        return np.hstack([*waves, self.table.heat[rows]])

    def _score(
        self, features: np.ndarray, aspect: np.ndarray, masked: int
    ) -> tuple[np.ndarray, np.ndarray, Terms]:
        decision = self.decision
        terms = self._spaces[masked].terms(features, decision.shifts)
        usual, spread = self.aspects
        shapeliness = -2.5 * np.log1p(((aspect[:, None] - usual) / spread) ** 2 / 4) - np.log(spread)
        values = np.dstack([terms.values, shapeliness])
        biases = decision.log_priors + decision.object_bias[int(masked)] * (SPACE_LABELS != NONE)
        return values @ np.exp(decision.log_weights[int(masked)]) + biases, values, terms

    def _gradients(self, batch: np.ndarray) -> list[np.ndarray]:
        done = self.bank.forward(self.table.pools[batch.ravel()])
        self._recent.append((done.features, batch.ravel()))
        by_feature, slopes = [], Decision(*map(np.zeros_like, self.decision))
        for masked, (rows, features) in enumerate(zip(batch, np.split(done.features, 2), strict=True)):
            scores, values, terms = self._score(features, self.table.aspect[rows], masked)
            by_score, by_point = self._surprise(scores, rows, masked), np.zeros_like(terms.points)
            if masked:
                own = np.arange(len(rows)), self.table.space[rows]
                readout = self._readouts[own[1]]
                misses = np.einsum("nk,nkt->nt", terms.points[own], readout[:, :-1]) + readout[:, -1]
                by_point[own] = np.einsum(
                    "nt,nkt->nk", np.nan_to_num(misses - self._targets(rows)), readout[:, :-1]
                )
            weights = np.exp(self.decision.log_weights[masked])
            by_terms = by_score * weights[0], by_score * weights[1], by_point
            along_features, along_shifts = self._spaces[masked].backward(
                terms, self.decision.shifts, *by_terms
            )
            by_feature.append(along_features)
            slopes.shifts[:] += along_shifts
            slopes.log_priors[:] += by_score.sum(axis=0)
            slopes.log_weights[masked] = np.einsum("ns,nst->t", by_score, values - values[:, :1]) * weights
            slopes.object_bias[masked] = by_score[:, SPACE_LABELS != NONE].sum()
        return [*self.bank.backward(done, np.vstack(by_feature)), *slopes]

    def _surprise(self, scores: np.ndarray, rows: np.ndarray, masked: int) -> np.ndarray:
        """The slope along the scores of the cross-entropy of the label, plus that of the category."""
        label, resembles = SPACE_LABELS[self.table.space[rows], None], self.table.resembles[rows, None]

        def among(spaces: np.ndarray) -> np.ndarray:
            return softmax(np.where(spaces, scores, -np.inf), axis=1)

        categories = CATEGORY_OF[SPACE_LABELS]
        wanted = (among(label == SPACE_LABELS) + among(CATEGORY_OF[label] == categories)) / 2
        wanted += _RESEMBLANCE * (resembles != NONE) * (among(CATEGORY_OF[resembles] == categories) - wanted)
        slope = (softmax(scores, axis=1) - wanted).astype(np.float32)
        # Were it an object, it should be of the right category: a group of people is no vehicle.
        mistaken = among(SPACE_LABELS != NONE) - among(CATEGORY_OF[resembles] == categories)
        slope += 0.4 * masked * (resembles != NONE) * mistaken
        slope[np.abs(slope) < 1e-6] = 0  # denormal numbers would slow every product that follows
        return 2 * slope
