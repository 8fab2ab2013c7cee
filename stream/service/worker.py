"""A camera's thread: frames in, detections and events out. Nothing that goes wrong here reaches another."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress
from functools import partial

from ...errors import InputError
from ...recognizer import Explanation
from ..frame import Frame
from ..messages import DetectedObject, Detections, Event, EventType, State, Status, Unstored
from ..overlay import Painter, to_jpeg
from ..pipeline import Pipeline
from ..rules import Rules
from ..sockets.requests import NotFound
from ..sources import Recorder
from ..store.archive import Archive
from ..store.evidence import collect_evidence
from .camera import Camera
from .health import Vitals
from .illustrator import Illustrator
from .outlet import Outlet
from .read_ahead import read_ahead

log = logging.getLogger(__name__)

# After a failure, so that one which recurs in every frame doesn't take the other cameras' time.
_RESTART_SECONDS = 1.0
# How long a live camera's status shows a failure that it has got over.
_ERROR_SHOWN_SECONDS = 60.0


class Worker:
    def __init__(
        self, camera: Camera, names: list[str], outlet: Outlet, archive: Archive, stop: threading.Event
    ) -> None:
        self.camera = camera
        self.rules = Rules(camera.rules)
        self.vitals = Vitals()
        self.failure: Exception | None = None
        """What ended the camera, or spoilt one of its files."""
        self._names, self._outlet, self._archive, self._stop = names, outlet, archive, stop
        self._last_event, self.rules.armed = archive.store.camera_state(camera.name)
        self._first_event = self._last_event + 1
        self._unstored: Unstored | None = None
        self._began = time.monotonic()
        self._start_run()
        self._last: tuple[Frame, Detections] | None = None
        self._first_size: tuple[int, int] | None = None
        self._error: tuple[str, float] | None = None
        self._ended = False
        self._pipeline_lock, self._status_lock = threading.Lock(), threading.RLock()
        self.thread = threading.Thread(target=self._work, name=f"camera {camera.name}", daemon=True)
        with ExitStack() as files:
            self._recorder = files.enter_context(Recorder(camera.record)) if camera.record else None
            self._illustrator = files.enter_context(
                closing(Illustrator(camera, outlet, archive, self._spoil))
            )
            self._files = files.pop_all()

    def warm_up(self) -> None:
        self._pipeline.warm_up()

    def close(self) -> None:
        """Finish the files, and send the closing status."""
        try:
            self._files.close()
        except OSError as error:
            self._spoil(error)
        with self._status_lock:
            if not self._ended:
                self._ended = True
                self.vitals.sample()
                # A viewer may have subscribed after the last frame, and just before the end.
                if self.camera.name not in self._outlet.pictured:
                    self.show_last_picture()
                self._outlet.send_status(self.status())

    def status(self) -> Status:
        health, last = self.camera.source.health, self._last
        state: State = (
            "online" if health.online and last else "offline" if last or health.error else "starting"
        )
        error = self._error[0] if self._error and time.monotonic() < self._error[1] else None
        return Status(
            camera=self.camera.name,
            run=self._run,
            state="ended" if self._ended else state,
            timestamp=time.time(),
            uptime=round(time.monotonic() - self._began, 3),
            cameras=self._names,
            width=last[1].width if last else None,
            height=last[1].height if last else None,
            armed=self.rules.armed,
            tampered=self._pipeline.tampered,
            fps=self.vitals.fps,
            frames=self.vitals.frames,
            dropped=self.vitals.dropped(health),
            reconnects=health.reconnects,
            latency_ms=self.vitals.latency_ms,
            store=self._archive.store.id,
            first_event=self._first_event,
            last_event=self._last_event,
            unstored=self._unstored,
            counts=self.rules.counts(),
            error=health.error or (str(self.failure) if self.failure else error),
            store_error=self._archive.problem,
        )

    def report(self) -> None:
        """Send the status of the last second."""
        with self._status_lock:
            if self.thread.ident is None:  # However long compiling takes, it adds nothing to the files.
                self.greet()
            elif not self._ended:
                self.vitals.sample()
                self._outlet.send_status(self.status())

    def greet(self) -> None:
        with self._status_lock:
            self._outlet.greet(self.status())

    def show_last_picture(self) -> None:
        """A viewer that comes after the end still gets something to look at."""
        if self._ended and self._last and self._outlet.wants_pictures(self.camera.name):
            self._outlet.send_picture(
                self._last[1], to_jpeg(Painter(self.rules.definition).draw(*self._last))
            )

    def watch_connection(self) -> None:
        if self.camera.source.live and self.thread.is_alive() and not self._stop.is_set():
            health = self.camera.source.health
            if change := self.vitals.change(health):
                self._raise([self._camera_event(change, health.error)], wait=False)

    def arm(self, armed: bool) -> None:
        self.rules.armed = armed
        self.greet()
        with suppress(OSError):  # It holds until a restart even if the disk is full.
            self._archive.store.arm(self.camera.name, armed)

    def explain(self, track: int) -> tuple[DetectedObject, Explanation]:
        with self._pipeline_lock:
            found = (
                next((one for one in self._last[1].objects if one.track == track), None)
                if self._last
                else None
            )
            explanation = self._pipeline.explain(track) if found else None
        if found is None or explanation is None:
            raise NotFound(f"track {track} is not in view of {self.camera.name!r}")
        return found, explanation

    def _work(self) -> None:
        source = self.camera.source
        self.vitals.begin()
        try:
            if source.live:  # Its own thread already keeps the newest frame ready.
                self._follow(source)
            else:
                with closing(read_ahead(source, self._stop)) as frames:
                    self._follow(frames)
            last_events = self.rules.finish()
        except Exception as error:
            self._spoil(error)
            last_events = [self._camera_event("offline", str(error))] if source.live else []
        try:
            self._raise(last_events, wait=True)  # Also waits for all earlier events.
        finally:
            self.close()

    def _follow(self, frames: Iterable[Frame]) -> None:
        live = self.camera.source.live
        for frame in frames:
            if self._stop.is_set() or (self.failure and not live):
                return
            try:
                self._take(frame, live)
            except Exception as error:
                if not live:
                    raise
                self._recover(error)

    def _take(self, frame: Frame, live: bool) -> None:
        stills = self.camera.stills
        if not stills and (not self._last or self._last[0].pixels.shape != frame.pixels.shape):
            self._fit_rules(frame)
        with self._pipeline_lock:
            found = self._pipeline.process_still(frame) if stills else self._pipeline.process(frame)
            detections = self.rules.visible(found)
            self._last = frame, detections
        self._outlet.send_detections(detections, wait=not live)
        self.vitals.count(self.camera.source.health if live else None)
        if events := self.rules.update(detections, self._pipeline.tampered):
            self._raise(events, wait=not live)  # A recording waits, so that its messages keep one order.
        self._illustrator.offer(frame, detections, self.rules.definition)
        if self._recorder:
            try:
                self._recorder.write(frame)
            except OSError as error:
                self._recorder = None
                self._spoil(error)

    def _raise(self, events: list[Event], wait: bool) -> None:
        evidence = partial(collect_evidence, *self._last, self.rules.definition) if self._last else None
        done = self._archive.submit(events, evidence, self._publish)
        if wait:
            done.result()

    def _publish(self, event: Event) -> None:
        self._outlet.send_event(event)
        self._illustrator.want_clip(event)
        if event.store == self._archive.store.id:
            self._last_event = event.id
        else:
            self._unstored = Unstored(event.store, event.id)

    def _camera_event(self, type: EventType, detail: str | None) -> Event:
        frame, seconds = (self._last[0].index, self._last[0].time) if self._last else (0, 0.0)
        return Event(
            camera=self.camera.name, run=self._run, type=type, frame=frame, time=seconds, detail=detail
        )

    def _fit_rules(self, frame: Frame) -> None:
        """Rules are in the pixels of the first frame, and stretch with a change of resolution."""
        height, width = frame.pixels.shape
        name, rules = self.camera.name, self.camera.rules
        if self._first_size is None:
            self._first_size = width, height
            for rule_name, rule in rules.named():
                xs, ys = zip(*rule.outline or [(0, 0), (width, height)], strict=True)
                if min(xs) > width or min(ys) > height or max(xs) < 0 or max(ys) < 0:
                    log.warning(
                        "%s: the rule %s lies outside the %dx%d picture.", name, rule_name, width, height
                    )
        elif self._last:
            log.warning("%s: the picture is now %dx%d; rules are stretched to fit.", name, width, height)
            self.rules.restart(rules.stretched(width / self._first_size[0], height / self._first_size[1]))

    def _start_run(self) -> None:
        """Track ids start again with a new pipeline, so it gets a new run id."""
        camera, self._run = self.camera, secrets.token_hex(4)
        self._pipeline = Pipeline(camera.settings, model=camera.model, camera=camera.name, run=self._run)

    def _recover(self, error: Exception) -> None:
        problem = f"restarted after {type(error).__name__}: {error}"
        if not self._error or time.monotonic() >= self._error[1]:
            log.error("%s: %s", self.camera.name, problem, exc_info=not isinstance(error, InputError))
        self._error = problem, time.monotonic() + _ERROR_SHOWN_SECONDS
        self._stop.wait(_RESTART_SECONDS)
        with self._pipeline_lock:
            self._start_run()
        self.rules.restart(self.rules.definition)

    def _spoil(self, error: Exception) -> None:
        """A recording stops at this, and the service raises it in the end. Live detection goes on."""
        if self.failure is None:
            self.failure = error
            if self.camera.source.live or len(self._names) > 1:
                expected = isinstance(error, InputError | OSError)
                log.error("%s: %s", self.camera.name, error, exc_info=None if expected else error)
