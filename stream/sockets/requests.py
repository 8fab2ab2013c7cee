"""What can be asked on the request socket, and the answers.

A request is one JSON part. An answer is one JSON part, then any pictures or clip as further parts.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from ..messages import Direction, Event, EventType, Status, StoredEvent
from ..rules.definitions import CameraRules

MAX_PAGE = 1000

Id = Annotated[int, Meta(ge=0, le=2**62)]
Limit = Annotated[int, Meta(ge=1, le=MAX_PAGE)]


class NotFound(LookupError):
    """The camera, event, picture or track that was asked for is not there."""


class EventFilter(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Times are UTC seconds since 1970; `since` is included and `until` is not."""

    camera: str | None = None
    type: EventType | None = None
    category: str | None = None
    label: str | None = None
    rule: str | None = None
    since: float | None = None
    until: float | None = None


class _Request(Struct, tag_field="request", forbid_unknown_fields=True):
    pass


class AskMissed(_Request, tag="missed"):
    camera: str
    after: Id
    store: str | None = None
    limit: Limit = MAX_PAGE


class AskEvents(_Request, tag="events"):
    filter: EventFilter = EventFilter()
    limit: Limit = 50
    before: tuple[float, Id] | None = None


class AskCounts(_Request, tag="counts"):
    filter: EventFilter = EventFilter()
    bucket_seconds: Annotated[float, Meta(ge=1)] = 3600


class AskAboutEvent(_Request):
    camera: str
    id: Id


class AskEvent(AskAboutEvent, tag="event"):
    pass


class AskSnapshot(AskAboutEvent, tag="snapshot"):
    pass


class AskClip(AskAboutEvent, tag="clip"):
    pass


class AskCrop(AskAboutEvent, tag="crop"):
    pass


class AskCameras(_Request, tag="cameras"):
    pass


class AskExplain(_Request, tag="explain"):
    camera: str
    track: Id


class AskArm(_Request, tag="arm"):
    camera: str
    armed: bool


Request = (
    AskMissed
    | AskEvents
    | AskCounts
    | AskEvent
    | AskSnapshot
    | AskClip
    | AskCrop
    | AskCameras
    | AskExplain
    | AskArm
)


class Missed(Struct):
    """Events in rising order. The `expired` ones before them are gone for good."""

    store: str
    last_event: int
    expired: int
    events: list[Event]


class Page(Struct):
    events: list[StoredEvent]


class Count(Struct):
    start: float
    camera: str
    type: EventType
    rule: str | None
    direction: Direction | None
    category: str | None
    label: str | None
    count: int


class Tally(Struct):
    counts: list[Count]


class CameraInfo(Struct):
    status: Status
    rules: CameraRules


class Cameras(Struct):
    cameras: list[CameraInfo]


class Crop(Struct):
    """Where the object is inside the PNG that follows."""

    box: tuple[int, int, int, int]


class Refusal(Struct):
    """Any answer with an `error` is one of these."""

    error: Literal["not_found", "bad_request", "failed"] | None = None
    reason: str = ""
