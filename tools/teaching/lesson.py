"""Trains a model on examples."""

import math
from collections.abc import Callable, Sequence

from ...errors import InputError
from ...recognizer import CLUTTER, Model, train
from .example import Example


def teach(
    examples: Sequence[Example], base: Model | None, progress: Callable[[int, int], None] | None = None
) -> Model:
    """A model of the examples' classes, added to `base` if there is one."""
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
        progress=progress,
    )


def _categories(examples: Sequence[Example], base: Model | None) -> dict[str, str]:
    """A class that the base knows keeps its category."""
    categories: dict[str, str] = {}
    for example in examples:
        label, category = example.label, example.category
        if category and label != CLUTTER and not (base and label in base.labels):
            if categories.setdefault(label, category) != category:
                raise InputError(
                    f"the class {label} is given as {categories[label]} and as {category}; choose with --category"
                )
    return categories
