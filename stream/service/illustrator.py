"""A camera's picture thread. It draws a frame once for all who want it, and sleeps while nobody does."""

import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ..frame import Frame
from ..messages import Detections, Event
from ..overlay import Painter, to_jpeg
from ..rules import CameraRules
from ..store import clips
from ..store.archive import Archive
from ..video import VideoFile
from .camera import Camera
from .outlet import Outlet

# Smooth enough to watch, at half the cost of a usual camera's every frame.
_VIEWING_FPS = 15.0
_QUEUED_FRAMES = 4


class _Order(NamedTuple):
    frame: Frame
    detections: Detections
    rules: CameraRules
    for_viewers: bool
    for_clip: bool


class _Throttle:
    """Lets through `fps` moments a second on average, or all of them if they are fewer."""

    def __init__(self, fps: float) -> None:
        self._interval, self._next = 1 / fps, -math.inf

    def allows(self, now: float) -> bool:
        if now < self._next - 0.1 * self._interval:
            return False
        self._next = max(self._next, now - self._interval / 2) + self._interval
        return True


class Illustrator:
    def __init__(
        self, camera: Camera, outlet: Outlet, archive: Archive, report: Callable[[Exception], None]
    ) -> None:
        self._camera, self._outlet, self._archive, self._report = camera, outlet, archive, report
        self._video = VideoFile(camera.overlay, camera.source.fps) if camera.overlay else None
        self._clipper = clips.Clipper(partial(archive.add_clip, camera.name))
        self._painter = Painter()
        self._viewing, self._clipping, self._idling = map(
            _Throttle, (_VIEWING_FPS, clips.FPS, clips.IDLE_FPS)
        )
        self._orders: queue.Queue[_Order | None] = queue.Queue(_QUEUED_FRAMES)
        self._thread = threading.Thread(target=self._work, name=f"pictures {camera.name}", daemon=True)
        self._thread.start()

    def offer(self, frame: Frame, detections: Detections, rules: CameraRules) -> None:
        """A recording waits for its files to keep up. A live camera waits for nothing."""
        outlet = self._outlet
        for_viewers = outlet.wants_pictures(detections.camera) and (
            outlet.lossless or self._viewing.allows(time.monotonic())
        )
        pace = self._clipping if detections.objects or self._clipper.asked else self._idling
        for_clip = self._archive.takes_clips and pace.allows(frame.time)
        if for_viewers or for_clip or self._video:
            wait = not self._camera.source.live and bool(for_clip or self._video or outlet.lossless)
            with suppress(queue.Full):
                self._orders.put(_Order(frame, detections, rules, for_viewers, for_clip), block=wait)

    def want_clip(self, event: Event) -> None:
        if event.stored and self._archive.takes_clips:
            self._clipper.mark(event.id, event.time)

    def close(self) -> None:
        """Finish the waiting pictures, the clips and the video file."""
        if self._thread.is_alive():
            self._orders.put(None)
            self._thread.join()

    def _work(self) -> None:
        while True:
            try:
                order = self._orders.get(timeout=clips.AFTER_SECONDS if self._camera.source.live else None)
            except queue.Empty:  # The camera is silent, so its clips will get no longer.
                self._guarded(self._clipper.cut)
                continue
            if order is None:
                self._guarded(self._clipper.cut)
                self._guarded(self._close_video)
                return
            self._guarded(partial(self._draw, order))

    def _draw(self, order: _Order) -> None:
        self._painter.rules = order.rules
        picture = self._painter.draw(order.frame, order.detections)
        if order.for_viewers:
            self._outlet.send_picture(order.detections, to_jpeg(picture))
        if order.for_clip:
            self._clipper.add(picture, order.frame.time)
        if self._video:
            try:
                self._video.write(picture, order.frame.time)
            except OSError:
                with suppress(OSError):
                    self._close_video()
                raise

    def _close_video(self) -> None:
        video, self._video = self._video, None
        if video:
            video.close()

    def _guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except Exception as error:
            self._report(error)
