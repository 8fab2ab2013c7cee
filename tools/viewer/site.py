"""What the viewer knows about the services it follows, and about their cameras."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...stream.messages import Event, Status
from ...stream.sockets.client import Client
from ...stream.sockets.endpoints import Endpoint
from ...stream.sockets.requests import NotFound
from ...stream.subscriber import Subscriber

# A status is due every second.
SILENT_SECONDS = 5.0
# Enough for a small board to count a month of events, and less than the page waits.
_ANSWER_SECONDS = 12.0


@dataclass(frozen=True)
class Camera:
    service: "Service"
    status: Status
    heard_at: float

    @property
    def name(self) -> str:
        return self.status.camera

    @property
    def key(self) -> str:
        return self.service.key_of(self.name)

    @property
    def silent(self) -> bool:
        return time.monotonic() - self.heard_at > SILENT_SECONDS

    @property
    def state(self) -> str:
        """The state that it reports, or "unreachable" when it has stopped reporting."""
        return "unreachable" if self.silent and self.status.state != "ended" else self.status.state


class Service:
    """Follows the status and events of one running irwatch."""

    def __init__(self, endpoint: Endpoint, key: Path | None, alone: bool) -> None:
        self.endpoint = str(endpoint)
        self.client = Client(self.endpoint, key, _ANSWER_SECONDS)
        self.client_key = key
        self.cameras: dict[str, Camera] = {}
        self.last_events: dict[str, str] = {}
        """For each camera, a mark that changes with every event."""
        self.events: Counter[tuple[str, str, str, str]] = Counter()
        """How many there were of each camera, type, rule and category."""
        # Two machines may give their cameras the same name.
        self._suffix = "" if alone else f"@{endpoint.host}:{endpoint.port}"
        self._closed = False
        self._subscriber = Subscriber(self.endpoint, kinds=("status", "event"), key=key)
        self._thread = threading.Thread(target=self._follow, name="viewer status", daemon=True)
        self._thread.start()

    @property
    def heard(self) -> bool:
        return any(not camera.silent for camera in self.cameras.values())

    def key_of(self, camera: str) -> str:
        return camera + self._suffix

    def close(self) -> None:
        self._closed = True
        self._subscriber.close()
        self._thread.join()

    def _follow(self) -> None:
        probe = Client(self.endpoint, self.client_key, timeout=1)
        while not self._closed:
            message = self._subscriber.receive(timeout=0.5)
            if isinstance(message, Status):
                self._note(message)
            elif isinstance(message, Event):
                category = message.object.category if message.object else ""
                self.events[message.camera, message.type, message.rule or "", category] += 1
                self.last_events[message.camera] = f"{message.store}/{message.id}"
            elif not self._closed and {camera.state for camera in self.cameras.values()} == {"ended"}:
                # Cameras fall silent at their end, but the service may stay, to answer for its store.
                with suppress(OSError):
                    for camera in probe.cameras():
                        self._note(camera.status)

    def _note(self, status: Status) -> None:
        # Replaced whole, because other threads read it. A restart may have removed cameras.
        cameras = self.cameras | {status.camera: Camera(self, status, time.monotonic())}
        self.cameras = {name: cameras[name] for name in status.cameras if name in cameras}


class Site:
    def __init__(self, endpoints: Sequence[str], key: Path | None) -> None:
        parsed = list(dict.fromkeys(Endpoint.parse(endpoint).local for endpoint in endpoints))
        self.services = [Service(endpoint, key, alone=len(parsed) == 1) for endpoint in parsed]

    def cameras(self) -> list[Camera]:
        return [camera for service in self.services for camera in service.cameras.values()]

    def locate(self, key: str) -> tuple[Service, str]:
        """The service and name behind a camera's key. A store also has events of cameras that are gone."""
        name = key.partition("@")[0]
        for service in self.services:
            if service.key_of(name) == key:
                return service, name
        raise NotFound(f"there is no camera {key!r}")

    def title(self, camera: Camera) -> str:
        """Its name, with its service's address if another camera has the same."""
        return camera.name if sum(camera.name in s.cameras for s in self.services) < 2 else camera.key

    def problems(self, every_camera_due: bool) -> list[str]:
        """Whatever keeps a camera from being watched or its events from being kept, a sentence each.

        With `every_camera_due`, one that is still starting or has ended counts too.
        """
        problems = []
        for service in self.services:
            cameras = list(service.cameras.values())
            if not service.heard:
                advice = "" if cameras else ": check that it runs, and give --key if it demands one"
                problems.append(f"No contact with irwatch at {service.endpoint}{advice}.")
                continue
            for camera in cameras:
                status, title = camera.status, self.title(camera)
                if camera.state in ("offline", "unreachable") or (camera.state == "ended" and status.error):
                    problems.append(
                        f"{title} is {camera.state}" + (f": {status.error}" if status.error else ".")
                    )
                elif camera.state != "online" and every_camera_due:
                    problems.append(
                        f"{title} has ended." if camera.state == "ended" else f"{title} is starting."
                    )
                elif camera.state == "online" and status.tampered:
                    problems.append(f"{title} is covered or has been turned.")
                if status.store_error:
                    problems.append(f"Event store: {status.store_error}")
        return list(dict.fromkeys(problems))

    def close(self) -> None:
        for service in self.services:
            service.close()
