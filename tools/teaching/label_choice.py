"""Chooses the labelled boxes that are worth learning from."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import TypeVar

import numpy as np

from ...errors import InputError
from ..replay.labels import Label

# Neighbouring frames teach nothing new, so a class is thinned out to about this many.
_VIEWS_A_CLASS = 600
_LEAST_VIEWS_A_TRACK = 3
_LEAST_SIDE_PX = 8
LEAST_VISIBLE = 0.5

Item = TypeVar("Item")


def parse_tracks(text: str) -> list[range]:
    """Such as "3, 35-37"."""
    found = [re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\u2013]\s*(\d{1,9})\s*)?", part) for part in text.split(",")]
    spans = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in found if span]
    if len(spans) < len(found) or not all(spans):
        raise InputError(f"the tracks {text!r} are not understood; write them like 3,35-37")
    return spans


def choose_labels(
    labels: Sequence[Label], where: str, classes: Collection[str], tracks: Sequence[range]
) -> list[Label]:
    """Boxes spread evenly over the classes and tracks that were asked for; none means all."""
    by_class: defaultdict[str, defaultdict[int, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for label in labels:
        asked = (not classes or label.name in classes) and (
            not tracks or any(label.track in s for s in tracks)
        )
        seen = label.visibility >= LEAST_VISIBLE and max(label.box[2:]) >= _LEAST_SIDE_PX
        if asked and seen and not label.ignored:
            by_class[label.name][label.track].append(label)
    if not by_class:
        raise InputError(
            f"{where} has no usable box among those asked for: "
            f"each must be {_LEAST_SIDE_PX} pixels long, half visible and not flagged to be ignored"
        )
    return [
        label
        for of_class in by_class.values()
        for track in of_class.values()
        for label in spread(track, max(_VIEWS_A_CLASS // len(of_class), _LEAST_VIEWS_A_TRACK))
    ]


def spread(items: list[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly spaced."""
    return [items[i] for i in np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)]
