"""Fitting a model to views, or adding classes to one."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ..errors import InputError
from .background import fit_background
from .calibration import Calibration, fit_weights
from .eigenspace import fit_subspace
from .manifold import Eigenspace, fit_eigenspace, lay_out
from .model import Lesson, Model
from .nearest_line import extended_states
from .options import Degradation, Options
from .portraits import typical_views
from .recognition import Recognizer
from .refinement import find_parent
from .views import CLUTTER, View, degrade, gather_views, mirrored, sample_views, with_silhouette

_HELD_OUT_EVERY = 5
_MOST_HELD_OUT = 600
_FEWEST_HELD_OUT = 40  # made up with degraded copies
_BACKGROUND_VIEWS = 300
_LEAD_VIEWS = 100
# Log odds over its parent for a refinement taught from one track. More tracks leave less of it unseen.
_BENEFIT_OF_DOUBT = 7.0


def train(
    images: Sequence[ArrayLike] | np.ndarray,
    labels: Sequence[str],
    poses: ArrayLike | None = None,
    *,
    masks: Sequence[ArrayLike | None] | np.ndarray | None = None,
    boxes: ArrayLike | None = None,
    heats: ArrayLike | Mapping[str, ArrayLike] | None = None,
    kelvin_per_level: ArrayLike | None = None,
    groups: Sequence[Hashable] | None = None,
    variants: Sequence[Hashable] | None = None,
    categories: Mapping[str, str] | None = None,
    base: Model | None = None,
    options: Options | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Model:
    """Learn one eigenspace for each label.

    images: n grey pictures of any sizes.
    labels: n names. Views labelled `CLUTTER` teach what is no object.
    poses: (n,) azimuths or (n, 2) azimuths and elevations, in degrees; NaN where unknown.
    masks: n silhouettes, each the shape of its image.
    boxes: (n, 4) x, y, width, height. By default the mask's tight box, or else the whole image.
    heats: (n,) for the whole body, or such an array for each named part; 0 is cold and 1 fully warm.
    kelvin_per_level: (n,) for pictures linear in temperature, else NaN. It serves to read heat.
    groups: n keys, such as track ids. A group is held out for calibration whole or not at all.
    variants: n keys. A label gets an eigenspace for each of its variants.
    categories: the category of each label; by default that in `base`, or else the label itself.
    base: a model to add to. It keeps its eigenspaces, its appearance and its calibration.
    progress: called with the steps done and their total.
    """
    views = gather_views(images, labels, poses, masks, boxes, heats, kelvin_per_level, groups, variants)
    names = {view.label for view in views}
    if base is None and names == {CLUTTER}:
        raise InputError(f"every image is labelled {CLUTTER}: add views of at least one object")
    if empty := set(categories or ()) - names - set(base.labels if base else ()):
        raise InputError(f"the class {min(empty)} has no images: add some, or leave it out of the categories")
    if options is None:
        options = replace(base.options, degradation=Degradation()) if base else Options()
    return teach(Lesson(tuple(views), options), categories or {}, base, progress)


def teach(
    lesson: Lesson,
    categories: Mapping[str, str],
    base: Model | None,
    progress: Callable[[int, int], None] | None = None,
) -> Model:
    """Fit part of the views and calibrate on the rest; then fit them all."""
    options = replace(lesson.options, appearance=base.options.appearance) if base else lesson.options
    rng = np.random.default_rng(options.seed)
    classes = defaultdict(list)
    for view in lesson.views:
        view = with_silhouette(view) if options.appearance.silhouette else view
        classes[view.label, view.variant].append(view)
        if options.mirror and math.isnan(view.pose[0]):
            classes[view.label, view.variant].append(mirrored(view))
    kept, held_out = zip(*(_split(views) for views in classes.values()), strict=True)
    steps = iter(range(1, 2 * len(classes) + 2))

    def step() -> None:
        if progress:
            progress(next(steps), 2 * len(classes) + 1)

    def fitted(start: Model, view_sets: Sequence[Sequence[View]], priors: Sequence[float]) -> Model:
        spaces = []
        floor = _noise_floor(start) * np.float32(options.noise / start.options.noise)
        for space, prior in zip(_fit_classes(view_sets, options, floor, rng), priors, strict=True):
            spaces.append(replace(space, log_prior=prior))
            step()
        return replace(start, eigenspaces=(*start.eigenspaces, *spaces))

    # The matrices are small: more threads only get in each other's way, and change the rounding.
    with threadpool_limits(1):
        start = base or _empty_model(list(chain(*classes.values())), options, rng)
        own = {label: label for label, _ in classes if label != CLUTTER}
        start = replace(start, category_of={**own, **start.category_of, **categories})
        priors = [_usual_prior(start, label) for label, _ in classes]
        trial = fitted(start, kept, priors)
        if base:
            recognizer = Recognizer(trial)
            for i, split in enumerate(zip(kept, held_out, strict=True)):
                priors[i] += _head_start(recognizer, base, *split)
        else:
            probes = _probes(list(chain(*held_out)), options.degradation, rng)
            start = replace(start, calibration=_calibrate(trial, probes))
        step()
        model = fitted(start, list(classes.values()), priors)
        if base:
            model = _with_parents(model, base, list(chain(*classes.values())))
    root = base.root if base and base.lessons else base
    return replace(model, lessons=(*start.lessons, lesson), root=root)


def _empty_model(views: Sequence[View], options: Options, rng: np.random.Generator) -> Model:
    some = [views[i] for i in rng.permutation(len(views))[:_BACKGROUND_VIEWS]]
    features = sample_views(some, options.appearance, options.degradation, rng).features
    background = fit_background(features, options.appearance.channels, options.noise, rng)
    return Model(options, (), {}, background, Calibration.guess(features.shape[1]))


def _split(views: Sequence[View]) -> tuple[Sequence[View], Sequence[View]]:
    """Views to fit and views to hold out. A class of one group has to serve as both."""
    groups = list(dict.fromkeys(view.group for view in views))
    if len(groups) == 1:
        return views, views
    held = set(groups[min(_HELD_OUT_EVERY // 2, len(groups) - 1) :: _HELD_OUT_EVERY])
    return [view for view in views if view.group not in held], [view for view in views if view.group in held]


def _fit_classes(
    classes: Sequence[Sequence[View]], options: Options, floor: np.ndarray, rng: np.random.Generator
) -> Iterator[Eigenspace]:
    look = options.appearance
    for batch in [classes] if options.universal else [[views] for views in classes]:
        samples = [sample_views(views, look, options.degradation, rng) for views in batch]
        layouts = [lay_out(*pair, options, rng) for pair in zip(batch, samples, strict=True)]
        features = [sample.features for sample in samples]
        for sample, layout in zip(samples, layouts, strict=True):
            if look.linear and layout.node is not None:
                features.append(extended_states(sample.features, layout.heats, layout.node))
        subspace = fit_subspace(np.concatenate(features), options.dimensions, floor, rng)
        for views, sample, layout in zip(batch, samples, layouts, strict=True):
            space = fit_eigenspace(views, sample, layout, subspace, options, rng)
            yield (
                space if look.linear else replace(space, portraits=typical_views(space, views, sample, look))
            )


def _probes(views: Sequence[View], degradation: Degradation, rng: np.random.Generator) -> list[View]:
    """Held-out views, thinned out if many and joined by degraded copies if few."""
    chosen = [views[i] for i in rng.permutation(len(views))[:_MOST_HELD_OUT]]
    return chosen + [
        degrade(views[i % len(views)], degradation, rng) for i in range(len(chosen), _FEWEST_HELD_OUT)
    ]


def _noise_floor(model: Model) -> np.ndarray:
    """For each feature. A higher floor than the model's own classes have would lose on every window."""
    floor = np.repeat(model.background.floor, model.options.appearance.grid**2)
    return np.min([floor, *(space.noise**2 for space in model.eigenspaces)], axis=0)


def _usual_prior(model: Model, label: str) -> float:
    """That of the model's other objects, or of its other clutter."""
    alike = [space.log_prior for space in model.eigenspaces if (space.label == CLUTTER) == (label == CLUTTER)]
    return float(np.median(alike or [space.log_prior for space in model.eigenspaces] or [0]))


def _head_start(trial: Recognizer, base: Model, kept: Sequence[View], held_out: Sequence[View]) -> float:
    """The extra log prior that lets a new class win on half its held-out views, and most of its fitted ones.

    A few tracks make a narrow eigenspace, which on other tracks loses to the base's broad ones. The
    default model's classes have also been tuned against each other, and a new one has not.
    """
    if kept[0].label in (CLUTTER, *base.labels):
        return 0.0
    index, rivals = trial.model.labels.index(kept[0].label), [*range(len(base.labels)), -1]

    def leads(views: Sequence[View]) -> list[float]:
        some = views[:: 1 + len(views) // _LEAD_VIEWS]
        found = (
            trial.recognize_regions(view.image, view.box[None], view.mask, np.array([index])) for view in some
        )
        return [matches.scores[0, index] - matches.scores[0, rivals].max() for matches in found]

    return float(max(0.0, -np.median(leads(held_out)), -np.quantile(leads(kept), 0.25)))


def _with_parents(model: Model, base: Model, views: Sequence[View]) -> Model:
    """Mark the new eigenspaces of classes that refine one of the base's."""
    recognizer, spaces = Recognizer(base), list(base.eigenspaces)
    parents: dict[str, str | None] = {label: base.parents.get(label) for label in (*base.labels, CLUTTER)}
    for space in model.eigenspaces[len(spaces) :]:
        own = [view for view in views if view.label == space.label]
        if space.label not in parents:
            found = [
                recognizer.recognize_regions(view.image, view.box[None], view.mask).scores
                for view in own[:: 1 + len(own) // _LEAD_VIEWS]
            ]
            parents[space.label] = find_parent(base, np.concatenate(found))
        parent = parents[space.label]
        benefit = _BENEFIT_OF_DOUBT / math.sqrt(len({view.group for view in own})) if parent else 0.0
        spaces.append(replace(space, refines=parent, log_prior=space.log_prior + benefit))
    return replace(model, eigenspaces=tuple(spaces))


def _calibrate(model: Model, probes: Sequence[View]) -> Calibration:
    index = {label: i for i, label in enumerate(model.labels)} | {CLUTTER: -1}
    column = np.array([index[space.label] for space in model.eigenspaces])
    truth = np.array([index[view.label] for view in probes])
    plain, full = (weights.copy() for weights in model.calibration)
    for masked in range(1 + model.options.appearance.silhouette):
        for weights in (plain, full, full):  # the weights steer the window search, which changes the terms
            recognizer = Recognizer(replace(model, calibration=Calibration(plain, full)))
            terms = [
                recognizer.evidence(
                    view.image, view.box[None], view.mask if masked else None, full=weights is full
                )
                for view in probes
            ]
            guess = (model.calibration.full if weights is full else model.calibration.plain)[masked]
            weights[masked:] = fit_weights(np.concatenate(terms), column, truth, guess)
    return Calibration(plain, full)
