"""Each camera's newest overlay. Drawing them costs the service time, so they are taken only while wanted."""

import threading
import time
from collections.abc import Mapping
from typing import NamedTuple

import cv2
import numpy as np

from ...stream.messages import Picture
from ...stream.subscriber import Subscriber
from .site import Service, Site

IDLE_SECONDS = 5.0
# A live camera's picture that is older than this is not handed out: a newer one is on its way.
_FRESH_SECONDS = 0.5
_WAIT_SECONDS = 0.5

_REDUCED = {2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4, 8: cv2.IMREAD_REDUCED_COLOR_8}


class Held(NamedTuple):
    serial: int
    """Tells this picture from all others, also from those of an earlier viewer."""
    received_at: float
    picture: Picture


class Pictures:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._held: dict[str, Held] = {}
        self._asked_at: dict[str, float] = {}
        self._serial = time.time_ns() // 1000
        self._closed = False
        self._changed = threading.Condition()
        self._threads = [
            threading.Thread(target=self._follow, args=(service,), name="viewer pictures", daemon=True)
            for service in site.services
        ]
        for thread in self._threads:
            thread.start()

    def next(self, shown: Mapping[str, int]) -> dict[str, Held]:
        """Newer pictures for the cameras in `shown`, which holds the serials on screen. Waits a moment."""
        live = {
            camera.key: camera.state == "online" for camera in self._site.cameras() if camera.key in shown
        }

        def newer() -> dict[str, Held]:
            oldest = time.monotonic() - _FRESH_SECONDS
            return {
                key: held
                for key in live
                if (held := self._held.get(key))
                and held.serial != shown[key]
                and (held.received_at > oldest or not live[key])
            }

        with self._changed:
            self._asked_at |= dict.fromkeys(live, time.monotonic())
            return self._changed.wait_for(newer, _WAIT_SECONDS)

    def close(self) -> None:
        self._closed = True
        for thread in self._threads:
            thread.join()

    def _follow(self, service: Service) -> None:
        while not self._closed:
            if not (cameras := self._wanted(service)):
                time.sleep(0.05)
                continue
            with Subscriber(
                service.endpoint, kinds="overlay", cameras=cameras, key=service.client_key
            ) as feed:
                while not self._closed and self._wanted(service) == cameras:
                    if isinstance(picture := feed.receive(timeout=0.05), Picture):
                        with self._changed:
                            self._serial += 1
                            held = Held(self._serial, time.monotonic(), picture)
                            self._held[service.key_of(picture.camera)] = held
                            self._changed.notify_all()

    def _wanted(self, service: Service) -> list[str]:
        """Cameras that somebody looks at, and those without a picture yet, which may soon end or fail."""
        since = time.monotonic() - IDLE_SECONDS
        return [
            name
            for name, camera in service.cameras.items()
            if camera.key not in self._held or self._asked_at.get(camera.key, since) > since
        ]


def shrunk(jpeg: bytes, factor: int) -> bytes:
    """The picture with its sides divided by 1, 2, 4 or 8, for a thumbnail or a slow link."""
    if factor == 1:
        return jpeg
    pixels = cv2.imdecode(np.frombuffer(jpeg, np.uint8), _REDUCED[factor])
    return (
        jpeg if pixels is None else cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 60])[1].tobytes()
    )
