"""Trains a model on examples."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...errors import InputError
from ...recognizer import CLUTTER, Degradation, Model, Options, train
from .example import Example

# A tracker's boxes are further off than a person's.
_AS_TRACKED = Degradation(budget=999, shift=0.08, scale=0.15)
_LEAST_DIMENSIONS = 10


def teach(
    examples: Sequence[Example], base: Model | None, progress: Callable[[int, int], None] | None = None
) -> Model:
    """A model of the examples' classes, added to `base` if there is one."""
    examples = _alike_in_masks(examples)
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


def _alike_in_masks(examples: Sequence[Example]) -> list[Example]:
    """One view without a silhouette makes its class ignore them all, so a minority without is left out."""
    masked = Counter(example.label for example in examples if example.mask is not None)
    bare = Counter(example.label for example in examples if example.mask is None)
    return [each for each in examples if each.mask is not None or bare[each.label] >= masked[each.label]]


def _options(examples: Sequence[Example], base: Model | None) -> Options:
    if base is None:
        return Options(mirror=True)
    # With as many dimensions as a class of hundreds, a class of three objects would learn just those three.
    tracks = min(Counter(label for label, _ in {(each.label, each.track) for each in examples}).values())
    dimensions = min(base.options.dimensions, _LEAST_DIMENSIONS + 2 * tracks)
    return replace(
        base.options,
        dimensions=dimensions,
        nodes=min(base.options.nodes, 3 * tracks),
        degradation=_AS_TRACKED,
        mirror=True,
    )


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
