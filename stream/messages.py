"""The messages that irwatch publishes. Imports nothing heavy: subscribers load this file."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

SCHEMA = 1
CATEGORIES = ("vehicle", "person", "animal", "unknown")
"""A model can add its own."""

EventType = Literal[
    "appeared",
    "zone_entered",
    "zone_left",
    "loitering",
    "line_crossed",
    "parked",
    "departed",
    "tamper",
    "offline",
    "online",
]
Direction = Literal["forward", "backward"]
State = Literal["starting", "online", "offline", "ended"]
Counts = dict[str, dict[Direction, dict[str, int]]]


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

    @property
    def name(self) -> str:
        """The most exact word for it."""
        return self.label or self.category

    @property
    def foot(self) -> tuple[float, float]:
        """The middle of the box's lower edge, where the object meets the ground."""
        x, y, width, height = self.box
        return x + width / 2, y + height


class _Message(Struct, tag_field="kind", kw_only=True):
    schema: int = SCHEMA
    camera: str
    run: str

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class _InView(_Message, kw_only=True):
    frame: int
    time: float
    timestamp: float | None = None
    width: int
    height: int
    objects: list[DetectedObject]


class Detections(_InView, tag="detections", kw_only=True):
    """Everything in view in one frame."""


class Event(_Message, tag="event", kw_only=True):
    """Something that happened once. Ids are consecutive from 1 for each camera and store."""

    id: int = 0
    store: str = ""
    stored: bool = False
    type: EventType
    rule: str | None = None
    direction: Direction | None = None
    frame: int
    time: float
    timestamp: float | None = None
    object: DetectedObject | None = None
    detail: str | None = None

    def describe(self) -> str:
        """The event in a few words, such as "pickup entered yard, warm"."""
        if self.object is None:
            return _PHRASES[self.type] + (f": {self.detail}" if self.detail else "")
        words = _PHRASES[self.type].format(rule=self.rule, direction=self.direction)
        warm = self.object.category == "vehicle" and (self.object.heat or 0) >= 0.5
        return f"{self.object.name} {words}" + (", engine warm" if warm else "")


class StoredEvent(Event, tag="event", kw_only=True):
    """An event as a store lists it, with what is kept beside it."""

    number: int
    snapshot: bool
    crop: bool
    clip: Literal["none", "pending", "ready"]
    clip_offset: float | None = None


_PHRASES: dict[EventType, str] = {
    "appeared": "appeared",
    "zone_entered": "entered {rule}",
    "zone_left": "left {rule}",
    "loitering": "is loitering in {rule}",
    "line_crossed": "crossed {rule} {direction}",
    "parked": "parked in {rule}",
    "departed": "departed from {rule}",
    "tamper": "camera covered or turned",
    "offline": "camera offline",
    "online": "camera online again",
}


class Unstored(Struct):
    """The store in memory that has taken a camera's events while the disk failed."""

    store: str
    last_event: int


class Status(_Message, tag="status", kw_only=True):
    """A camera's health, each second. Its last message of a run has the state "ended"."""

    state: State
    timestamp: float
    uptime: float
    cameras: list[str]
    width: int | None = None
    height: int | None = None
    armed: bool = True
    tampered: bool = False
    fps: float = 0.0
    frames: int = 0
    dropped: int = 0
    reconnects: int = 0
    latency_ms: float | None = None
    store: str
    first_event: int = 1
    last_event: int = 0
    unstored: Unstored | None = None
    counts: Counts = {}
    error: str | None = None
    store_error: str | None = None


class Overlay(_InView, tag="overlay", kw_only=True):
    """A frame with its detections drawn in. `width` and `height` are the source's; the JPEG may be larger."""


class Picture(Overlay, tag="overlay", kw_only=True):
    """An overlay message joined with its JPEG, which travels as a part of its own."""

    jpeg: bytes


Message = Detections | Event | Status | Picture

TOPICS = {"detections": "detections", "event": "events", "status": "status", "overlay": "overlay"}


def topic(kind: str, camera: str | None = None) -> bytes:
    """The topic of one camera's messages of a kind, or the prefix for all cameras."""
    return (f"{TOPICS[kind]}/" if camera is None else f"{TOPICS[kind]}/{camera}/").encode()


def json_schema() -> dict[str, Any]:
    """A JSON Schema that the JSON part of every message satisfies."""
    schema = msgspec.json.schema(Detections | Event | Status | Overlay)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "irwatch message", **schema}
