"""Draws boxes, names, headings, trails and rules over a frame."""

import math
from collections import deque
from functools import lru_cache

import cv2
import numpy as np

from .frame import Frame
from .messages import DetectedObject, Detections
from .rules.definitions import CameraRules, Point

Colour = tuple[int, int, int]

# Blue, green, red. From Okabe and Ito's palette, which colour-blind people can tell apart.
_COLOURS: dict[str, Colour] = {
    "vehicle": (0, 159, 230),
    "person": (233, 180, 86),
    "animal": (115, 200, 0),
    "unknown": (190, 190, 190),
}
_OTHER: Colour = (167, 121, 204)
_RULE: Colour = (66, 228, 240)
_IGNORED: Colour = (110, 110, 110)

# Smaller pictures are enlarged by a whole factor, to leave room for legible text.
_MIN_SIDE_PX = 480
_TRAIL_SECONDS = 2.0
_NO_RULES = CameraRules()


class Painter:
    """Draws one camera's frames, in time order: it remembers trails and contrast from one to the next."""

    def __init__(self, rules: CameraRules = _NO_RULES) -> None:
        self.rules = rules
        self._trails: dict[int, deque[tuple[float, Point]]] = {}
        self._window: tuple[float, float] | None = None
        self._time = -math.inf

    def draw(self, frame: Frame, detections: Detections) -> np.ndarray:
        """A new BGR picture, in the frame's size or a whole multiple of it."""
        self._lengthen_trails(detections)
        grey, scale = self._grey(frame), min(math.ceil(_MIN_SIDE_PX / max(frame.pixels.shape)), 8)
        if scale > 1:
            grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
        text_px = max(12, min(picture.shape[:2]) // 48)
        self._draw_rules(picture, scale, text_px)
        for found in detections.objects:
            _draw_object(picture, found, [point for _, point in self._trails[found.track]], scale)
        for found in detections.objects:  # Last, so that no box runs through a name.
            tag = _tag(_caption(found), _COLOURS.get(found.category, _OTHER), text_px)
            _paste(picture, tag, found.box[0] * scale, found.box[1] * scale - len(tag))
        return picture

    def _lengthen_trails(self, detections: Detections) -> None:
        now = detections.time
        for found in detections.objects:
            self._trails.setdefault(found.track, deque()).append((now, found.foot))
        for track, trail in list(self._trails.items()):
            while trail and trail[0][0] < now - _TRAIL_SECONDS:
                trail.popleft()
            if not trail:
                del self._trails[track]

    def _grey(self, frame: Frame) -> np.ndarray:
        if frame.pixels.dtype == np.uint8:
            return frame.pixels
        low, high = _contrast_window(frame.pixels)
        # Eased over a second, so that the picture doesn't flicker; but a jump of level is followed at once.
        if self._window and abs(low - self._window[0]) < 0.25 * (high - low):
            old = math.exp(min(0.0, self._time - frame.time))
            low, high = low + old * (self._window[0] - low), high + old * (self._window[1] - high)
        self._window, self._time = (low, high), frame.time
        return _stretch(frame.pixels, low, high)

    def _draw_rules(self, picture: np.ndarray, scale: int, text_px: int) -> None:
        for polygon in self.rules.ignore:
            _polyline(picture, polygon, scale, _IGNORED, closed=True)
        for name, rule in self.rules.named():
            if points := rule.outline:
                _polyline(picture, points, scale, _RULE, closed=len(points) > 2)
                x, y = min(points, key=sum)
                _paste(picture, _tag(name, _RULE, text_px), round(x * scale), round(y * scale))
        for line in self.rules.lines.values():
            (x0, y0), (x1, y1) = line.points
            middle = (x0 + x1) / 2 * scale, (y0 + y1) / 2 * scale
            _arrow(picture, middle, (y1 - y0, x0 - x1), 1.5 * text_px, _RULE)


def to_grey(pixels: np.ndarray) -> np.ndarray:
    """8-bit pixels as they are, and deeper ones stretched to 8 bits."""
    return pixels if pixels.dtype == np.uint8 else _stretch(pixels, *_contrast_window(pixels))


def to_jpeg(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()


def _contrast_window(pixels: np.ndarray) -> tuple[float, float]:
    """The levels shown as black and white. A median over a sparse grid keeps stuck pixels out of it."""
    step = max(1, pixels.shape[1] // 128)
    sample = cv2.medianBlur(np.ascontiguousarray(pixels[::step, ::step]), 3).ravel()
    ranks = [len(sample) // 200, len(sample) // 2, len(sample) - 1 - len(sample) // 2000]
    low, middle, high = np.partition(sample, ranks)[ranks].tolist()
    high = max(high, middle + 16)  # A flat scene is not stretched into pure noise.
    return max(min(low, middle - 16), 2 * middle - high), high  # Nor may a cold sky wash out the ground.


def _stretch(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    gain = 255 / (high - low)
    return cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U)


def _draw_object(picture: np.ndarray, found: DetectedObject, trail: list[Point], scale: int) -> None:
    colour = _COLOURS.get(found.category, _OTHER)
    x, y, width, height = (value * scale for value in found.box)
    _polyline(picture, [*trail[:-1:3], trail[-1]], scale, colour, closed=False)
    cv2.rectangle(picture, (x, y, width, height), colour, 2 if min(width, height) > 24 else 1)
    if found.pose:
        azimuth = math.radians(found.pose.azimuth)
        # The ground is foreshortened, but never so much that an arrow towards the camera vanishes.
        depth = max(math.sin(math.radians(found.pose.elevation)), 0.4)
        heading = math.sin(azimuth), math.cos(azimuth) * depth
        _arrow(picture, (x + width / 2, y + height), heading, min(max(0.4 * width, 12), 40), colour)


def _caption(found: DetectedObject) -> str:
    peak = f" {found.temperature.peak:.0f}\N{DEGREE SIGN}C" if found.temperature else ""
    return f"{found.name} {found.track}{peak}"


def _polyline(picture: np.ndarray, points: list[Point], scale: int, colour: Colour, closed: bool) -> None:
    cv2.polylines(picture, [(np.array(points) * scale).astype(np.int32)], closed, colour, 1, cv2.LINE_AA)


def _arrow(picture: np.ndarray, start: Point, direction: Point, length: float, colour: Colour) -> None:
    step = length / math.hypot(*direction)
    end = round(start[0] + direction[0] * step), round(start[1] + direction[1] * step)
    cv2.arrowedLine(picture, (round(start[0]), round(start[1])), end, colour, 2, cv2.LINE_AA, tipLength=0.35)


@lru_cache(maxsize=1024)
def _tag(text: str, colour: Colour, text_px: int) -> np.ndarray:
    """Black text on a patch of colour. Rendering costs far more than pasting, hence the cache."""
    patch = np.full((text_px + 3, text_px * (len(text) + 1), 3), colour, np.uint8)
    (end, _), _ = cv2.putText(patch, text, (2, text_px - 1), (0, 0, 0), cv2.FontFace("sans"), text_px, 500)
    return patch[:, : end + 2].copy()


def _paste(picture: np.ndarray, patch: np.ndarray, x: int, y: int) -> None:
    """Copy the patch to there, or to the nearest place inside the picture."""
    patch = patch[: picture.shape[0], : picture.shape[1]]
    height, width = patch.shape[:2]
    x, y = min(max(x, 0), picture.shape[1] - width), min(max(y, 0), picture.shape[0] - height)
    picture[y : y + height, x : x + width] = patch
