"""The messages that irwatch publishes. Imports nothing heavy: subscribers load this file."""

from msgspec import Struct

SCHEMA = 1


class Pose(Struct):
    """Degrees. Azimuth 0 faces the camera and 90 faces image right; elevation 90 is seen from above."""

    azimuth: float
    elevation: float


class Temperature(Struct):
    """Degrees Celsius over an object's pixels."""

    peak: float
    mean: float


class DetectedObject(Struct):
    """One tracked object in one frame. A field is null when the evidence doesn't support it."""

    track: int
    box: tuple[int, int, int, int]
    category: str
    label: str | None
    confidence: float
    moving: bool
    pose: Pose | None = None
    heat: float | None = None
    parts: dict[str, float] | None = None
    occluded: float = 0.0
    temperature: Temperature | None = None


class Detections(Struct, tag="detections", tag_field="kind", kw_only=True):
    """Everything in view in one frame."""

    schema: int = SCHEMA
    camera: str
    run: str
    frame: int
    time: float
    timestamp: float | None = None
    width: int
    height: int
    objects: list[DetectedObject]

    @property
    def kind(self) -> str:
        return "detections"
