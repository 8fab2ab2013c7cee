"""The still pictures that are kept with an event."""

import cv2
from msgspec import structs

from ..frame import Frame
from ..messages import Detections, Event
from ..overlay import Painter, to_jpeg
from ..rules.definitions import CameraRules
from .writer import Evidence


def collect_evidence(frame: Frame, detections: Detections, rules: CameraRules, event: Event) -> Evidence:
    """The scene with only the event's object marked, and that object's own pixels for teaching."""
    own = [found for found in detections.objects if event.object and found.track == event.object.track]
    snapshot = to_jpeg(Painter(rules).draw(frame, structs.replace(detections, objects=own)))
    if not own:
        return Evidence(snapshot)
    x, y, width, height = own[0].box
    left, top = max(0, x - width // 2), max(0, y - height // 2)
    crop = frame.pixels[top : y + height + height // 2, left : x + width + width // 2]
    if not crop.size:
        return Evidence(snapshot)
    return Evidence(snapshot, cv2.imencode(".png", crop)[1].tobytes(), (x - left, y - top, width, height))
