"""From simulated views to a finished model."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from ...recognizer import CLUTTER, Appearance, Model, Options, Recognizer
from ...recognizer import likelihood as term
from ...recognizer.appearance import RAW
from ...recognizer.background import fit_background
from ...recognizer.calibration import Calibration
from ...recognizer.deep_model import DeepModel
from ...recognizer.interpolation import to_angles
from ...recognizer.manifold import Eigenspace, fit_eigenspace, lay_out
from ...recognizer.portraits import portrait
from ...recognizer.views import Samples, View
from ..simulator.actor import HEAT_PARTS
from ..simulator.catalogue import KINDS, make_actor
from ..simulator.views import render_view
from .close_learning import CloseLearner
from .examples import (
    FOUR_WHEELED,
    LABELS,
    MARGIN,
    SPACE_LABELS,
    scenery_windows,
    simulate,
    tabulate,
    with_mirror_images,
)
from .learning import DIMENSIONS, NOISE, Learner
from .specimens import collect_specimens
from .street_windows import set_exercises
from .thermometers import learn_thermometer
from .type_learning import TypeLearner

STAGES = 31
_STEPS = 20_000
_ROUNDS = 6  # each ends with a search of new scenes for what is wrongly taken for an object
_SCENES, _LOOKALIKES = 40, 4000  # in a round
_STREETS, _CLOSE_STEPS = 6000, 30_000
_CASTS, _TYPE_STEPS = 400, 24_000
_MOST_VIEWS = 8000  # for one eigenspace's poses and lines
_HEAT_VIEWS = 3200  # for each label's thermometer
# Log odds. Seen end on, a rider is much like a walker, and walkers are the commoner.
_RARITY = {"two-wheeler": 1.2}
_SEARCH_GAIN = 0.7  # log odds that the best of several windows gains by chance
# Of the full score. The rest is the plain projection's, which the filters were learnt for.
_ROBUST_SHARE = 0.25


def build(seed: int, advance: Callable[[], object]) -> tuple[Model, DeepModel, DeepModel]:
    """The model, its close look and its type look. `advance` is called after each of `STAGES`."""
    rng = np.random.default_rng(seed)
    with threadpool_limits(1):
        model = assemble(learn(rng, advance), _HEAT_VIEWS, rng)
        advance()
        # The close look starts from the scenery that the model takes for objects.
        close = _learn_deep(
            CloseLearner(set_exercises(_STREETS, Recognizer(model), rng), _CLOSE_STEPS, rng),
            _CLOSE_STEPS,
            advance,
        )
        types = _learn_deep(
            TypeLearner(collect_specimens(_CASTS, rng), _TYPE_STEPS, rng), _TYPE_STEPS, advance
        )
        return model, close, types


def learn(rng: np.random.Generator, advance: Callable[[], object]) -> Learner:
    steps = _STEPS // (_ROUNDS + 2)
    table = tabulate(with_mirror_images(simulate(1.0, rng), rng))
    learner = Learner(table.joined(tabulate(scenery_windows(_SCENES // 3, rng))), _STEPS, rng)
    advance()
    for _ in range(_ROUNDS):
        learner.descend(steps)
        learner.add_lookalikes(tabulate(scenery_windows(_SCENES, rng)), _LOOKALIKES)
        advance()
    learner.descend(2 * steps)
    learner.settle(len(learner.table.space))
    advance()
    return learner


def _learn_deep(learner: CloseLearner | TypeLearner, steps: int, advance: Callable[[], object]) -> DeepModel:
    advance()
    for _ in range(10):
        learner.descend(steps // 10)
        advance()
    return learner.finish()


def assemble(learner: Learner, heat_views: int, rng: np.random.Generator) -> Model:
    """The learner's eigenspaces, with their poses, heat lines, thermometers and portraits."""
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
    some = learner.bank.features(rng.choice(learner.table.pools, 3000))
    background = fit_background(some, options.appearance.channels, NOISE, rng)
    thermometers = {
        kind: learn_thermometer(kind, heat_views, options.appearance, rng) for kind in FOUR_WHEELED
    }
    fitted = [_eigenspace(learner, index, options, rng) for index in range(len(SPACE_LABELS))]
    spaces = tuple(replace(space, thermometer=thermometers.get(space.label)) for space in fitted)
    return Model(options, spaces, dict(KINDS.values()), background, _calibration(learner))


def _calibration(learner: Learner) -> Calibration:
    weights = np.exp(learner.decision.log_weights)
    plain, full = (np.zeros((2, count), np.float32) for count in (term.PLAIN_TERMS, term.TERMS))
    plain[:, [term.PLAIN_FIT, term.PLAIN_DISTANCE, term.PLAIN_VOLUME, term.PLAIN_ASPECT]] = weights
    full[:, : term.PLAIN_TERMS] = plain * (1 - _ROBUST_SHARE)
    full[:, [term.FIT, term.DISTANCE, term.VOLUME, term.ASPECT]] = weights * _ROBUST_SHARE
    plain[:, term.IS_OBJECT] = full[:, term.IS_OBJECT] = learner.decision.object_bias
    full[:, term.IS_OBJECT] -= _SEARCH_GAIN
    return Calibration(plain, full)


def _eigenspace(learner: Learner, index: int, options: Options, rng: np.random.Generator) -> Eigenspace:
    label, subspace = LABELS[SPACE_LABELS[index]], learner.subspaces[index]
    own = learner.table.rows(rng.permutation(np.flatnonzero(learner.table.space == index))[:_MOST_VIEWS])
    unkept = np.empty(0)
    samples = Samples(learner.bank.features(own.pools), np.arange(len(own.space)), own.aspect, unkept)
    heats = [
        {} if math.isnan(row[0]) else dict(zip(HEAT_PARTS, row, strict=True)) for row in own.heat.tolist()
    ]
    views = [
        View(unkept, None, unkept, label, index, 0, pose, heat, math.nan)
        for pose, heat in zip(own.pose.tolist(), heats, strict=True)
    ]
    # A non-linear appearance would be given a thermometer from these views, which are too spoilt for one.
    bare = replace(options, appearance=Appearance(scaling=RAW, orientations=0))
    space = fit_eigenspace(views, samples, lay_out(views, samples, bare, rng), subspace, bare, rng)

    # Keep the mean and the spread that the filters were learnt against, in the eigenspace's own coordinates.
    mean = subspace.mean + learner.decision.shifts[index] * subspace.noise
    turn = np.linalg.inv(space.basis @ subspace.basis.T)
    return replace(
        space,
        mean=mean,
        anchors=space.anchors + (space.mean - mean) / subspace.noise @ subspace.basis.T @ turn,
        spread=turn.T @ learner.spreads[index] @ turn,
        log_prior=float(learner.decision.log_priors[index]) - _RARITY.get(label, 0),
        portraits=None if label == CLUTTER else _portraits(space, options.appearance),
    )


def _portraits(space: Eigenspace, appearance: Appearance) -> np.ndarray:
    """The typical actor of the label, as seen from each node."""
    actor = make_actor(next(kind for kind, (label, _) in KINDS.items() if label == space.label))
    views = (render_view(actor, *pose) for pose in to_angles(space.directions).tolist())
    return np.array([portrait(view.image, np.array(view.box, np.float32), appearance) for view in views])
