"""Examples from the simulator, made as those of the default model are."""

from collections.abc import Iterator

import numpy as np

from ..simulator.actor import Actor
from ..simulator.training_views import training_views
from .example import Example


def render_examples(actor: Actor, label: str, count: int) -> Iterator[Example]:
    for number, view in enumerate(training_views(actor, count, np.random.default_rng(0))):
        yield Example(
            view.image,
            view.box,
            label,
            f"{label} {number}",
            mask=view.mask,
            category=view.category,
            pose=(view.azimuth, view.elevation),
            heats=view.parts if view.category == "vehicle" else {},
            kelvin_per_level=view.kelvin_per_level,
            rendered=True,
        )
