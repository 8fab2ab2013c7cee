"""From simulated views to a finished model."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...recognizer import CLUTTER, Appearance, Model, Options, likelihood
from ...recognizer.background import fit_background
from ...recognizer.calibration import Calibration
from ...recognizer.manifold import Eigenspace, fit_eigenspace, lay_out
from ...recognizer.portraits import portrait
from ...recognizer.views import Samples, View
from ..simulator.actor import HEAT_PARTS
from ..simulator.catalogue import KINDS, make_actor
from ..simulator.views import render_view
from .examples import LABELS, MARGIN, SPACE_LABELS, scenery_windows, simulate, tabulate, with_mirror_images
from .learning import DIMENSIONS, NOISE, Learner

STAGES = 9
_STEPS = 16_000
_ROUNDS = 6  # each ends with a search of new scenes for what is wrongly taken for an object
_SCENES, _LOOKALIKES = 40, 4000  # in a round
_MOST_VIEWS = 8000  # for one eigenspace's poses and lines
_SEARCH_GAIN = 0.7  # log odds that the best of several windows gains by chance
_ROBUST_SHARE = (
    0.25  # of the full score; the rest is the plain projection's, which the filters were learnt for
)


def build(share: float = 1.0, seed: int = 0, advance: Callable[[], object] = lambda: None) -> Model:
    """`share` scales the views and the steps. `advance` is called after each of `STAGES`."""
    rng = np.random.default_rng(seed)
    scenes, steps = math.ceil(_SCENES * share), math.ceil(_STEPS * share / (_ROUNDS + 2))
    with threadpool_limits(1):
        table = tabulate(with_mirror_images(simulate(share, rng), rng))
        learner = Learner(
            table.joined(tabulate(scenery_windows(math.ceil(scenes / 3), rng))), (_ROUNDS + 2) * steps, rng
        )
        advance()
        for _ in range(_ROUNDS):
            learner.descend(steps)
            learner.add_lookalikes(tabulate(scenery_windows(scenes, rng)), math.ceil(_LOOKALIKES * share))
            advance()
        learner.descend(2 * steps)
        advance()
        learner.settle(len(learner.table.space))
        model = assemble(learner, rng)
        advance()
    return model


def assemble(learner: Learner, rng: np.random.Generator, **changes) -> Model:
    """The learner's eigenspaces, with their poses, heat lines and portraits."""
    options = Options(
        Appearance.with_filters(learner.bank.weights(), MARGIN),
        dimensions=DIMENSIONS,
        noise=NOISE,
        mirror=True,
        nodes=32,
        interpolation=1,
        covariance_rank=0,
        leaders=3,
        window_rounds=1,
    )
    options = replace(options, **changes)
    some = learner.bank.features(rng.choice(learner.table.pools, 3000))
    background = fit_background(some, options.appearance.channels, NOISE, rng)
    spaces = tuple(_eigenspace(learner, index, options, rng) for index in range(len(SPACE_LABELS)))
    return Model(options, spaces, dict(KINDS.values()), background, _calibration(learner))


def _calibration(learner: Learner) -> Calibration:
    weights = np.exp(learner.decision.log_weights)
    plain = np.zeros((2, likelihood.PLAIN_TERMS), np.float32)
    plain[
        :, [likelihood.PLAIN_FIT, likelihood.PLAIN_DISTANCE, likelihood.PLAIN_VOLUME, likelihood.PLAIN_ASPECT]
    ] = weights
    full = np.pad(plain * (1 - _ROBUST_SHARE), ((0, 0), (0, likelihood.TERMS - likelihood.PLAIN_TERMS)))
    full[:, [likelihood.FIT, likelihood.DISTANCE, likelihood.VOLUME, likelihood.ASPECT]] = (
        weights * _ROBUST_SHARE
    )
    plain[:, likelihood.IS_OBJECT] = full[:, likelihood.IS_OBJECT] = learner.decision.object_bias
    full[:, likelihood.IS_OBJECT] -= _SEARCH_GAIN
    return Calibration(plain, full)


def _eigenspace(learner: Learner, index: int, options: Options, rng: np.random.Generator) -> Eigenspace:
    label, subspace = LABELS[SPACE_LABELS[index]], learner.subspaces[index]
    own = learner.table.rows(rng.permutation(np.flatnonzero(learner.table.space == index))[:_MOST_VIEWS])
    samples = Samples(learner.bank.features(own.pools), np.arange(len(own.space)), own.aspect, own.thumbnail)
    heats = [
        {} if math.isnan(row[0]) else dict(zip(HEAT_PARTS, row, strict=True)) for row in own.heat.tolist()
    ]
    unkept = np.empty(0)
    views = [
        View(unkept, None, unkept, label, index, 0, *truth)
        for truth in zip(own.pose.tolist(), heats, own.kelvin_per_level.tolist(), strict=True)
    ]
    space = fit_eigenspace(views, samples, lay_out(views, samples, options, rng), subspace, options, rng)

    # Keep the mean and the spread that the filters were learnt against, in the eigenspace's own coordinates.
    mean = subspace.mean + learner.decision.shifts[index] * subspace.noise
    turn = np.linalg.inv(space.basis @ subspace.basis.T)
    return replace(
        space,
        mean=mean,
        anchors=space.anchors + (space.mean - mean) / subspace.noise @ subspace.basis.T @ turn,
        spread=turn.T @ learner.spreads[index] @ turn,
        log_prior=float(learner.decision.log_priors[index]),
        portraits=None if label == CLUTTER else _portraits(space, options.appearance),
    )


def _portraits(space: Eigenspace, appearance: Appearance) -> np.ndarray:
    """The typical actor of the label, as seen from each node."""
    actor = make_actor(next(kind for kind, (label, _) in KINDS.items() if label == space.label))
    x, y, z = space.directions.T.astype(float)
    views = (render_view(actor, *pose) for pose in np.degrees([np.arctan2(y, x), np.arcsin(z)]).T.tolist())
    return np.array([portrait(view.image, np.array(view.box, np.float32), appearance) for view in views])
