"""The usual recipe: OpenCV's background subtraction, morphology and contours, then ByteTrack."""

import time
from collections.abc import Iterable

import av
import cv2
import numpy as np
import supervision
from trackers import ByteTrackTracker

_SUBTRACTORS = {"MOG2": cv2.createBackgroundSubtractorMOG2, "KNN": cv2.createBackgroundSubtractorKNN}
_OPEN, _CLOSE = (cv2.getStructuringElement(cv2.MORPH_RECT, (side, side)) for side in (3, 11))
_LEAST_AREA_PX = 60


def track(frames: str, subtractor: str) -> list[list[list[int]]]:
    """For each frame of an .npy file, a row of track, x, y, width and height for each object."""
    cv2.setRNGSeed(0)
    return [
        [
            [int(value) for value in (number + 1, left, top, right - left, bottom - top)]
            for (left, top, right, bottom), number in zip(found.xyxy, found.tracker_id, strict=True)
            if number >= 0
        ]
        for found in _follow(np.load(frames), subtractor)
    ]


def time_stack(frames: str) -> float:
    """Seconds for all the frames of an .npy file, as in the other timings."""
    pictures = np.load(frames)
    began = time.perf_counter()
    _follow(pictures, "MOG2")
    return time.perf_counter() - began


def time_subtractor(frames: str) -> float:
    pictures, background = np.load(frames), _SUBTRACTORS["MOG2"](detectShadows=False)
    began = time.perf_counter()
    for picture in pictures:
        background.apply(picture)
    return time.perf_counter() - began


def track_video(video: str) -> int:
    """Decode a file and follow what is in it. Returns the number of frames."""
    with av.open(video) as container:
        # The brightness plane as it is, which is the cheapest way to a grey picture.
        pictures = (frame.to_ndarray()[: frame.height] for frame in container.decode(video=0))
        return len(_follow(pictures, "MOG2"))


def _follow(pictures: Iterable[np.ndarray], subtractor: str) -> list[supervision.Detections]:
    # Without colour, the shadow test would discard whatever is somewhat colder than the ground.
    background, tracker = _SUBTRACTORS[subtractor](detectShadows=False), ByteTrackTracker()
    return [tracker.update(_blobs(background.apply(picture))) for picture in pictures]


def _blobs(mask: np.ndarray) -> supervision.Detections:
    mask = cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, _OPEN), cv2.MORPH_CLOSE, _CLOSE)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = [cv2.boundingRect(each) for each in contours if cv2.contourArea(each) >= _LEAST_AREA_PX]
    boxes = np.array(large, np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return supervision.Detections(xyxy=boxes, confidence=np.ones(len(boxes), np.float32))
