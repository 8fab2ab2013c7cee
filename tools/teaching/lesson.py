"""Trains a model on examples."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...errors import InputError
from ...recognizer import CLUTTER, Degradation, Model, Options, train
from .example import Example

# A tracker's boxes are further off than a person's.
_AS_TRACKED = Degradation(budget=999, shift=0.12, scale=0.22)
# With fewer, a class taught on one site claims objects on others; with more, it learns only its own tracks.
_DIMENSIONS = 16
_NODES_A_TRACK = 3


def teach(
    examples: Sequence[Example], base: Model | None, progress: Callable[[int, int], None] | None = None
) -> Model:
    """A model of the examples' classes, added to `base` if there is one."""
    asked = [example for example in examples if not example.bystander]
    if 0 < len(asked) < len(examples):
        # Classes that only share a known label's odds cannot attract bystanders.
        model = _train(asked, base, progress)
        if {example.label for example in asked} <= model.parents.keys():
            return model
    return _train(examples, base, progress)


def _train(
    examples: Sequence[Example], base: Model | None, progress: Callable[[int, int], None] | None
) -> Model:
    parts = dict.fromkeys(part for example in examples for part in example.heats)
    return train(
        [example.image for example in examples],
        [example.label for example in examples],
        [example.pose for example in examples],
        masks=[example.mask for example in examples],
        boxes=[example.box for example in examples],
        heats={part: [example.heats.get(part, math.nan) for example in examples] for part in parts},
        kelvin_per_level=[example.kelvin_per_level for example in examples],
        groups=[example.track for example in examples],
        categories=_categories(examples, base),
        base=base,
        options=_options(examples, base),
        progress=progress,
    )


def _options(examples: Sequence[Example], base: Model | None) -> Options:
    if base is None:
        return Options(mirror=True)
    if all(example.rendered for example in examples):
        return replace(base.options, degradation=Degradation())
    tracks = min(Counter(label for label, _ in {(each.label, each.track) for each in examples}).values())
    nodes = min(base.options.nodes, _NODES_A_TRACK * tracks)
    return replace(base.options, dimensions=_DIMENSIONS, nodes=nodes, degradation=_AS_TRACKED, mirror=True)


def _categories(examples: Sequence[Example], base: Model | None) -> dict[str, str]:
    """A class that the base knows keeps its category."""
    settled = {CLUTTER, *(base.labels if base else ())}
    categories: dict[str, str] = {}
    for example in examples:
        label, category = example.label, example.category
        if category and label not in settled and categories.setdefault(label, category) != category:
            raise InputError(
                f"{label} is given as {categories[label]} and as {category}; choose with --category"
            )
    return categories
