"""Scores on the labelled clips: ours beside the OpenCV stacks, with stages off, and on altered footage."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from functools import cache
from pathlib import Path

import numpy as np

from ....stream.frame import Frame
from ....stream.messages import DetectedObject, Detections
from ....stream.pipeline import Pipeline
from ....stream.settings import Settings
from ....stream.sources import open_source
from ...replay.labels import Label, read_labels
from .. import variations
from ..footage import read_clip
from ..peer_process import Peers
from .measure import Score, score_clip, score_stills

STAGES = tuple(field.name for field in fields(Settings) if field.default is True)
# Each with the number of labelled frames to one of its own.
VARIATIONS: dict[str, tuple[Callable[[Sequence[Frame]], Iterator[Frame]], int]] = {
    "inverted": (variations.inverted, 1),
    "ironbow": (variations.coloured, 1),
    "16-bit": (variations.sixteen_bits, 1),
    "doubled": (variations.doubled, 1),
    "gain-jumps": (variations.gain_jumps, 1),
    "shutter": (variations.shutter_events, 1),
    "10-fps": (lambda frames: variations.thinned(frames, 3), 3),
}
# Height over width, above which the stacks call a box a person.
_UPRIGHT = 1.2


def detect(frames: Iterable[Frame], settings: Settings | None = None) -> list[Detections]:
    return list(map(Pipeline(settings).process, frames))


@cache
def plain_detections(data: Path, clip: str) -> list[Detections]:
    return detect(read_clip(data, clip))


@cache
def clip_labels(data: Path, clip: str) -> list[Label]:
    return read_labels(data / "footage" / f"{clip}.gt.txt")


@cache
def score_plain(data: Path, clip: str) -> Score:
    return score_clip(plain_detections(data, clip), clip_labels(data, clip))


def score_without(data: Path, clip: str, stage: str) -> Score:
    return score_clip(detect(read_clip(data, clip), Settings(**{stage: False})), clip_labels(data, clip))


def score_varied(data: Path, clip: str, variation: str) -> Score:
    vary, step = VARIATIONS[variation]
    return score_clip(detect(vary(read_clip(data, clip))), clip_labels(data, clip), step=step)


def score_stack(data: Path, clip: str, subtractor: str, peers: Peers) -> Score:
    frames = read_clip(data, clip)
    height, width = frames[0].pixels.shape
    tracks = peers.call("motion_stack.track", peers.share(np.array([f.pixels for f in frames])), subtractor)
    messages = [
        Detections(
            camera=clip,
            run=subtractor,
            frame=frame.index,
            time=frame.time,
            width=width,
            height=height,
            objects=[
                DetectedObject(
                    track, (x, y, w, h), "person" if h > _UPRIGHT * w else "vehicle", None, 1, True
                )
                for track, x, y, w, h in rows
            ],
        )
        for frame, rows in zip(frames, tracks, strict=True)
    ]
    return score_clip(messages, clip_labels(data, clip))


def score_still_pictures(data: Path) -> Score:
    with open_source(data / "stills" / "images") as pictures:
        messages = list(map(Pipeline().process_still, pictures))
    return score_stills(messages, read_labels(data / "stills" / "gt.txt"))
