"""Examples from a recording with MOTChallenge labels, as the pipeline sees them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from ...errors import InputError
from ...recognizer import CLUTTER, Model
from ...stream.messages import DetectedObject
from ...stream.pipeline import Pipeline
from ...stream.sources import Source
from ..replay.labels import Label, by_frame
from ..simulator.training_views import overlap
from .example import Box, Example, inside, surroundings
from .label_choice import LEAST_VISIBLE, spread

# An object that fills less of its box with motion is standing, or lost in the background.
_LEAST_MOVING = 0.1
# A box that others cover more than this would teach them too.
_MOST_COVERED = 0.25
# The pipeline gets this long to learn the background. Frames that are further from a label are skipped.
_LEAD_IN_FRAMES = 300
_BYSTANDER_FRAMES = 100
_BYSTANDERS_A_FRAME = 4
_LEAST_BYSTANDER_PX = 15
# Fewer under one name are likely to be the base's mistakes.
_LEAST_BYSTANDER_VIEWS = 20


class _Sight(NamedTuple):
    """One labelled frame after the pipeline."""

    number: int
    pixels: np.ndarray
    silhouettes: np.ndarray
    found: list[DetectedObject]


class Cutter:
    """Cuts the examples out of one recording. Take `examples` first, and then `bystanders`."""

    def __init__(self, labels: Sequence[Label], chosen: Sequence[Label], base: Model | None) -> None:
        self._present, self._chosen, self._base = by_frame(labels), by_frame(chosen), base
        self._names = {label.name for label in chosen}
        self._taken_for: Counter[str] = Counter()
        self._bystanders: list[Example] = []
        self._rng = np.random.default_rng(0)

    def examples(self, source: Source) -> Iterator[Example]:
        """The chosen objects where they stand clear, with the silhouettes that the pipeline will compare."""
        clear: Counter[str] = Counter()
        covered: defaultdict[str, list[tuple[float, Example]]] = defaultdict(list)
        watched = set(spread(sorted(self._chosen), _BYSTANDER_FRAMES))
        for sight in self._sights(source):
            for label in self._chosen[sight.number]:
                if example := _cut(sight, label.box, label.name, f"{source.name} {label.track}"):
                    example = replace(
                        example, category=None if label.category == "unknown" else label.category
                    )
                    if (share := self._covered(label, sight.found)) <= _MOST_COVERED:
                        clear[example.track] += 1
                        yield example
                    else:
                        covered[example.track].append((share, example))
            if self._base and sight.number in watched:
                self._bystanders += self._cut_bystanders(sight, source.name)
        if 2 * (clear.total() + sum(map(len, covered.values()))) < sum(map(len, self._chosen.values())):
            raise InputError(f"{source.name}: most labelled boxes lie outside its picture; are they its own?")
        # A track that is seldom clear, such as a bicycle under its rider, gives its clearest third.
        for track, views in covered.items():
            lacking = -(-(clear[track] + len(views)) // 3) - clear[track]
            yield from (example for _, example in sorted(views, key=lambda view: view[0])[: max(lacking, 0)])

    def bystanders(self) -> list[Example]:
        """What else moved there, under the names that the base gave it.

        A class that alone was taught on a site would attract everything on it, by the site's looks.
        The category that the taught objects were taken for is left out: it may hold more of them.
        """
        alike = {
            category for category, count in self._taken_for.items() if count > self._taken_for.total() / 4
        }
        others = [example for example in self._bystanders if example.category not in alike]
        views = Counter(example.label for example in others)
        return [example for example in others if views[example.label] >= _LEAST_BYSTANDER_VIEWS]

    def _sights(self, source: Source) -> Iterator[_Sight]:
        upcoming, pipeline, count = sorted(self._chosen, reverse=True), Pipeline(model=self._base), 0
        # Labels count the frames of the file, which for a recorded camera are not its frame numbers.
        for count, frame in enumerate(source, 1):
            if upcoming[-1] - count < _LEAD_IN_FRAMES:
                found = pipeline.process(frame).objects
            if upcoming[-1] == count - 1:
                yield _Sight(upcoming.pop(), frame.pixels, pipeline.silhouettes(), found)
            if not upcoming:
                return
        raise InputError(
            f"{source.name} has {count} frames, but its labels reach {upcoming[0] + 1}; are they its own?"
        )

    def _covered(self, label: Label, found: Sequence[DetectedObject]) -> float:
        """The share of a box that other objects cover, labelled or not."""
        by_labels = sum(
            overlap(other.box, label.box) for other in self._present[label.frame] if other is not label
        )
        ranked = sorted(found, key=lambda each: overlap(each.box, label.box) * overlap(label.box, each.box))
        if ranked and overlap(ranked[-1].box, label.box) > _MOST_COVERED:
            self._taken_for[ranked.pop().category] += 1
        return max(by_labels, sum(overlap(each.box, label.box) for each in ranked))

    def _cut_bystanders(self, sight: _Sight, name: str) -> Iterator[Example]:
        """Each also gives a window in the shape of the taught objects, as an example of no object."""
        taught = [label.box for label in self._present[sight.number] if label.name in self._names]
        aspect = float(np.median([width / height for _, _, width, height in taught]))
        named = [each for each in sight.found if each.label and max(each.box[2:]) >= _LEAST_BYSTANDER_PX]
        for each in spread(named, _BYSTANDERS_A_FRAME):
            x, y, width, height = each.box
            wide, tall = max(width, height * aspect), max(height, width / aspect)
            windows: dict[str, Box] = {each.name: each.box}
            if wide * tall > 1.5 * width * height:
                windows[CLUTTER] = (
                    x - self._rng.random() * (wide - width),
                    y - (tall - height) / 2,
                    wide,
                    tall,
                )
            for label, box in windows.items():
                apart = not any(overlap(box, other) for other in taught)
                if apart and (example := _cut(sight, box, label, f"{name} found {each.track}")):
                    yield replace(example, category=each.category, bystander=True)


def _cut(sight: _Sight, drawn: Box, label: str, track: str) -> Example | None:
    """A box that lies mostly outside the picture is left out, and one that lies partly outside is cut."""
    box = inside(drawn, sight.pixels.shape)
    if box is None or box[2] * box[3] < LEAST_VISIBLE * drawn[2] * drawn[3]:
        return None
    x, y, width, height = map(round, box)
    own = sight.silhouettes[y : y + height, x : x + width]
    moving = np.count_nonzero(own) > _LEAST_MOVING * own.size
    if moving and label != CLUTTER:
        # People draw boxes more loosely than the pipeline does.
        left, top, wide, tall = cv2.boundingRect(own)
        box = (x + left, y + top, wide, tall) if 2 * wide * tall > own.size else box
    window, box = surroundings(box)
    mask = sight.silhouettes[window].copy() if moving else None
    return Example(sight.pixels[window].copy(), box, label, track, mask=mask)
