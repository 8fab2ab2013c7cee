"""Opens everything in the right order, runs the cameras, and closes everything however it ends."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from ...errors import InputError
from ..config import MAX_CAMERAS, StoreConfig
from ..messages import Status
from ..sockets.endpoints import DEFAULT_ENDPOINT, Endpoint
from ..sockets.publisher import Publisher
from ..sockets.security import GuardedContext, Security
from ..store.archive import Archive
from .camera import Camera
from .desk import bind_requests, serve_requests
from .json_lines import JsonLines
from .outlet import Listener, Outlet
from .outputs import check_outputs
from .worker import Worker

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.02
# A subscriber's sockets connect up to 0.2 s apart, so it may take this long to subscribe or to ask.
_GRACE_SECONDS = 0.3
_LAST_LINES_SECONDS = 5.0
_LOOPBACK_ONLY = Security()


class Service:
    """Cameras with their sockets, store and files, which are open inside a `with` block.

    `listener` is called from several threads with every detections, event and status message.
    """

    def __init__(
        self,
        cameras: Sequence[Camera],
        *,
        publish: str | None = DEFAULT_ENDPOINT,
        security: Security = _LOOPBACK_ONLY,
        store: StoreConfig | None = None,
        jsonl: Path | str | None = None,
        wait_for_subscriber: bool = False,
        listener: Listener | None = None,
    ) -> None:
        if not 0 < len({camera.name for camera in cameras}) == len(cameras) <= MAX_CAMERAS:
            raise InputError(f"a service takes 1 to {MAX_CAMERAS} cameras, each with a name of its own")
        if wait_for_subscriber and publish is None:
            raise InputError("nobody can subscribe while publishing is off: publish, or don't wait")
        check_outputs(cameras, jsonl)
        self._cameras, self._security, self._store, self._jsonl = cameras, security, store, jsonl
        self._endpoint = Endpoint.parse(publish) if publish else None
        self._wait_for_subscriber = wait_for_subscriber
        self._live = any(camera.source.live for camera in cameras)
        self._stop, self._done = threading.Event(), threading.Event()
        self._outlet = Outlet(self._stop, listener, lossless=wait_for_subscriber and not self._live)
        self._workers: dict[str, Worker] = {}
        self._warm = self._finished = False

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            # Files come last, so that a port in use leaves those of an earlier run as they are.
            if self._endpoint:
                context = stack.enter_context(GuardedContext(self._security))
                self._outlet.messages = Publisher.for_messages(context, self._endpoint, self._stop)
                self._outlet.pictures = Publisher.for_pictures(
                    context, self._endpoint, self._stop, len(self._cameras)
                )
                requests = bind_requests(context, self._endpoint)
            archive = stack.enter_context(closing(Archive(self._store)))
            self.store_folder = archive.store.folder
            if self._jsonl:
                self._outlet.lines = JsonLines(self._jsonl)
                stack.callback(self._outlet.lines.close, _LAST_LINES_SECONDS)
            names = [camera.name for camera in self._cameras]
            for camera in self._cameras:
                worker = Worker(camera, names, self._outlet, archive, self._stop)
                self._workers[camera.name] = stack.enter_context(closing(worker))
            helpers = [threading.Thread(target=self._monitor, name="monitor", daemon=True)]
            if self._endpoint:
                arguments = context, requests, archive, self._workers, self._done
                helpers.append(
                    threading.Thread(target=serve_requests, args=arguments, name="requests", daemon=True)
                )
            for helper in helpers:
                helper.start()
            stack.callback(self._wind_down, helpers)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def warm_up(self) -> None:
        """Compile or load the kernels, which `run` otherwise does before it takes a frame."""
        if not self._warm:
            for worker in self._workers.values():
                worker.warm_up()
            self._warm = True

    def run(self, tick: Callable[[], None] | None = None) -> None:
        """Work until every source has ended or `stop` is called, then raise the first failure, if any.

        `tick` is called about ten times a second meanwhile.
        """
        self.warm_up()
        if self._wait_for_subscriber:
            log.info("Waiting for a subscriber on %s", self._endpoint)
            while not self._has_subscribers() and not self._stop.wait(_TICK_SECONDS):
                pass
            self._stop.wait(_GRACE_SECONDS)
        for worker in self._workers.values():
            worker.thread.start()
        for worker in self._workers.values():
            while worker.thread.is_alive():
                worker.thread.join(0.1)
                if tick:
                    tick()
        self._finished = not self.stopped  # A run that was cut short waits for nobody.
        failures = [worker.failure for worker in self._workers.values()]
        if lines := self._outlet.lines:
            lines.close(math.inf if self._finished else _LAST_LINES_SECONDS)
            failures.append(lines.error)
        if failure := next(filter(None, failures), None):
            raise failure

    def stop(self) -> None:
        """Make `run` finish its files and return. Any thread may call it."""
        self._stop.set()
        for camera in self._cameras:
            camera.source.close()

    @property
    def stopped(self) -> bool:
        return self._stop.is_set()

    def statuses(self) -> list[Status]:
        return [worker.status() for worker in self._workers.values()]

    def _has_subscribers(self) -> bool:
        return any(one and one.has_subscribers for one in (self._outlet.messages, self._outlet.pictures))

    def _monitor(self) -> None:
        outlet, workers = self._outlet, self._workers.values()
        next_report, lines = time.monotonic() + 1, outlet.lines
        while not self._done.wait(_TICK_SECONDS):
            if outlet.messages and outlet.messages.take_subscriptions():
                for worker in workers:
                    worker.greet()
            if outlet.pictures and outlet.pictures.take_subscriptions():
                for worker in workers:
                    worker.show_last_picture()
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + 1 - _TICK_SECONDS / 2
                for worker in workers:
                    worker.watch_connection()
                    worker.report()
            if lines and lines.error:
                if self._live and not isinstance(lines.error, BrokenPipeError):
                    log.error(
                        "%s: %s; detection goes on without it.", lines.error.filename, lines.error.strerror
                    )
                else:
                    self.stop()
                lines = None

    def _wind_down(self, helpers: list[threading.Thread]) -> None:
        self.stop()
        for worker in self._workers.values():
            if worker.thread.is_alive():
                worker.thread.join()
            worker.close()
        if self._has_subscribers():
            time.sleep(_GRACE_SECONDS)
        self._done.set()
        for helper in helpers:
            helper.join()
        patient = self._finished and self._outlet.lossless
        if self._outlet.messages and self._outlet.pictures:
            self._outlet.messages.linger(None if patient else 1)
            self._outlet.pictures.linger(2 if patient else 0)
