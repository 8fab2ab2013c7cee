"""Asking a running service for stored events, pictures and state."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec
import zmq

from ...errors import InputError
from ..messages import StoredEvent
from . import requests
from .endpoints import DEFAULT_ENDPOINT, Endpoint
from .keys import Key
from .requests import CameraInfo, Count, EventFilter, NotFound
from .security import connect_client

Answer = TypeVar("Answer")

_ALL = EventFilter()


class Client:
    """Each call has a socket of its own, so threads can share a client and there is nothing to close.

    `endpoint` is where the service publishes its messages. A call raises `NotFound` for what is not
    there, and `TimeoutError` when the service doesn't answer.
    """

    def __init__(
        self, endpoint: str = DEFAULT_ENDPOINT, key: Path | str | None = None, timeout: float = 5.0
    ) -> None:
        self._endpoint = Endpoint.parse(endpoint).requests
        self._key = Key.load(Path(key)) if key else None
        self._timeout = timeout

    def cameras(self) -> list[CameraInfo]:
        return self._ask(requests.AskCameras(), requests.Cameras)[0].cameras

    def events(
        self, filter: EventFilter = _ALL, limit: int = 50, before: tuple[float, int] | None = None
    ) -> list[StoredEvent]:
        """Newest first. For the next page, `before` is the last event's timestamp and number."""
        return self._ask(requests.AskEvents(filter, limit, before), requests.Page)[0].events

    def counts(self, filter: EventFilter = _ALL, bucket_seconds: float = 3600) -> list[Count]:
        return self._ask(requests.AskCounts(filter, bucket_seconds), requests.Tally)[0].counts

    def event(self, camera: str, id: int) -> StoredEvent:
        return self._ask(requests.AskEvent(camera, id), StoredEvent)[0]

    def snapshot(self, camera: str, id: int) -> bytes:
        """A JPEG."""
        return self._ask(requests.AskSnapshot(camera, id), dict)[1][0]

    def clip(self, camera: str, id: int) -> bytes:
        """An MP4."""
        return self._ask(requests.AskClip(camera, id), dict)[1][0]

    def crop(self, camera: str, id: int) -> tuple[bytes, tuple[int, int, int, int]]:
        """A PNG of the source's own pixels around the event's object, and the object's box in it."""
        crop, parts = self._ask(requests.AskCrop(camera, id), requests.Crop)
        return parts[0], crop.box

    def explain(self, camera: str, track: int) -> tuple[dict[str, Any], dict[str, bytes]]:
        """A track as last reported, and PNGs of its crop, reconstruction and occlusion."""
        answer, parts = self._ask(requests.AskExplain(camera, track), dict)
        return answer["object"], dict(zip(answer["parts"], parts, strict=True))

    def arm(self, camera: str, armed: bool) -> None:
        self._ask(requests.AskArm(camera, armed), dict)

    def _ask(self, request: requests.Request, kind: type[Answer]) -> tuple[Answer, list[bytes]]:
        with connect_client(zmq.REQ, self._endpoint, self._key) as socket:
            socket.send(msgspec.json.encode(request))
            if not socket.poll(round(self._timeout * 1000)):
                raise TimeoutError(f"no answer from {self._endpoint}: check that irwatch runs, and the key")
            answer, *parts = socket.recv_multipart()
        refusal = msgspec.json.decode(answer, type=requests.Refusal)
        if refusal.error:
            raise {"not_found": NotFound, "bad_request": InputError, "failed": OSError}[refusal.error](
                refusal.reason
            )
        return msgspec.json.decode(answer, type=kind), parts
