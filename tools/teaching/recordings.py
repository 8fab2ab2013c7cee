"""Examples from a recording with MOTChallenge labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from ...errors import InputError
from ...stream.sources import Source
from ..replay.labels import Label, by_frame
from .example import Example, inside, surroundings

# Neighbouring frames teach nothing new, so a class is thinned out to about this many.
_VIEWS_A_CLASS = 600
_LEAST_VIEWS_A_TRACK = 3
_LEAST_SIDE_PX = 8
_LEAST_VISIBLE = 0.5


def parse_tracks(text: str) -> list[range]:
    """Such as "3, 35-37"."""
    found = [re.fullmatch(r"\s*(\d{1,9})\s*(?:[-\u2013]\s*(\d{1,9})\s*)?", part) for part in text.split(",")]
    spans = [range(int(span[1]), int(span[2] or span[1]) + 1) for span in found if span]
    if len(spans) < len(found) or not all(spans):
        raise InputError(f"the tracks {text!r} are not understood; write them like 3,35-37")
    return spans


def choose_labels(
    labels: Sequence[Label], where: str, classes: Collection[str] = (), tracks: Sequence[range] = ()
) -> list[Label]:
    """The boxes worth learning from, spread evenly over the tracks that were asked for."""
    by_class: defaultdict[str, defaultdict[int, list[Label]]] = defaultdict(lambda: defaultdict(list))
    for label in labels:
        wanted = (not classes or label.name in classes) and (
            not tracks or any(label.track in s for s in tracks)
        )
        clear = (
            not label.ignored and label.visibility >= _LEAST_VISIBLE and max(label.box[2:]) >= _LEAST_SIDE_PX
        )
        if wanted and clear:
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
        for label in _spread(track, max(_VIEWS_A_CLASS // len(of_class), _LEAST_VIEWS_A_TRACK))
    ]


def cut_examples(source: Source, labels: Sequence[Label]) -> Iterator[Example]:
    """A box that lies mostly outside the picture is left out, and one that lies partly outside is cut."""
    wanted = by_frame(labels)
    last, count, cut = max(wanted), 0, 0
    # Labels count the frames of the file, which for a recorded camera are not its frame numbers.
    for count, frame in enumerate(source, 1):
        for label in wanted.get(count - 1, ()):
            box = inside(label.box, frame.pixels.shape)
            if box and box[2] * box[3] >= _LEAST_VISIBLE * label.box[2] * label.box[3]:
                window, box = surroundings(box)
                category = None if label.category == "unknown" else label.category
                track = f"{source.name} {label.track}"
                yield Example(frame.pixels[window].copy(), box, label.name, track, category=category)
                cut += 1
        if count > last:
            break
    if count <= last:
        raise InputError(
            f"{source.name} has {count} frames, but its labels reach {last + 1}; are they its own?"
        )
    if 2 * cut < len(labels):
        raise InputError(f"{source.name}: most labelled boxes lie outside its picture; are they its own?")


def _spread(labels: list[Label], count: int) -> list[Label]:
    return [labels[i] for i in np.linspace(0, len(labels) - 1, min(count, len(labels))).round().astype(int)]
