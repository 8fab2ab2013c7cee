"""How well a lesson carries over to tracks that it was not taught."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from ...recognizer import CLUTTER, Model, Recognizer
from .example import Example

_EVERY = 4
_MOST_VIEWS_A_CLASS = 400


class ClassResult(msgspec.Struct):
    label: str
    category: str | None
    views: int
    tracks: int
    answers: dict[str, int]
    """What its held-out views were taken for; `clutter` stands for no object. Empty if none were held out."""
    tracks_held_out: int
    tracks_right: int
    """Held-out tracks whose commonest answer is right."""


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Examples to teach, and those of every fourth track of each class. A class of one track has none."""
    tracks: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        tracks[example.label][example.track] = None
    held = {(label, track) for label, own in tracks.items() for track in list(own)[1::_EVERY]}
    taught = [example for example in examples if (example.label, example.track) not in held]
    return taught, [example for example in examples if (example.label, example.track) in held]


def examine(model: Model, examples: Sequence[Example], held_out: Sequence[Example]) -> list[ClassResult]:
    """A result for each class of `examples`, from a model that was taught without `held_out`."""
    recognizer = Recognizer(model)
    results = []
    for label in dict.fromkeys(example.label for example in examples):
        own = [example for example in examples if example.label == label]
        tried = [example for example in held_out if example.label == label]
        by_track: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for example in tried[:: int(np.ceil(len(tried) / _MOST_VIEWS_A_CLASS)) or 1]:
            match = recognizer.recognize(example.image, example.box, example.mask)
            by_track[example.track][match.label or CLUTTER] += 1
        results.append(
            ClassResult(
                label=label,
                category=model.category_of.get(label),
                views=len(own),
                tracks=len({example.track for example in own}),
                answers=dict(sum(by_track.values(), Counter[str]()).most_common()),
                tracks_held_out=len(by_track),
                tracks_right=sum(answers.most_common(1)[0][0] == label for answers in by_track.values()),
            )
        )
    return results
