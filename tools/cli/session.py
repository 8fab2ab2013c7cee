"""A service as someone at a terminal meets it: notices, progress, Ctrl-C, the viewer and a summary."""

import gc
import logging
import signal
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numba.core.event
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from ...errors import InputError
from ...stream.config import Site, StoreConfig
from ...stream.messages import Detections, Event, Status
from ...stream.service import Camera, Service
from ...stream.service.outlet import Listener
from ...stream.sockets.security import PortInUse
from .summary import Summary

log = logging.getLogger(__name__)


def run_session(
    cameras: Sequence[Camera],
    site: Site,
    *,
    jsonl: Path | str | None = None,
    wait_for_subscriber: bool = False,
    listener: Listener | None = None,
    on_end: Callable[[], None] | None = None,
) -> None:
    """Run the cameras with the site's sockets, store, viewer and MQTT. `on_end` follows the summary."""
    if site.publish is False and (site.viewer or site.mqtt):
        raise InputError("the viewer and MQTT read the published messages: leave publishing on")
    for camera in cameras:
        if camera.overlay and camera.overlay.suffix.lower() != ".mp4":
            raise InputError(f"{camera.overlay}: the overlay is an MP4 video, so end its name in .mp4")
    summary = Summary(cameras)

    def listen(message: Detections | Event | Status) -> None:
        summary.note(message)
        if listener:
            listener(message)

    with ExitStack() as stack:
        service = Service(
            cameras,
            publish=site.publish or None,
            security=site.security,
            store=_choose_store(cameras, site, stack),
            jsonl=jsonl,
            wait_for_subscriber=wait_for_subscriber,
            listener=listen,
        )
        interrupted = stack.enter_context(_Interruption())
        try:
            stack.enter_context(service)
        except PortInUse as error:
            raise InputError(f"{error} with --publish") from None
        url = _start_consumers(site, service, stack)
        with announce_compiling():
            service.warm_up()
        # A full collection would walk all of Numba's objects, and stall every camera for several frames.
        gc.freeze()
        interrupted.ends(service.stop)
        if any(camera.source.live for camera in cameras):
            log.info("Watching %s. Ctrl-C stops.", ", ".join(camera.name for camera in cameras))
        with _progress(cameras, service) as tick:
            service.run(tick)
        for line in summary.lines(
            service.statuses(), jsonl, service.store_folder if site.store or not url else None
        ):
            log.info("%s", line)
        if on_end and not service.stopped:
            on_end()
        cut_short = interrupted.by == signal.SIGINT and not any(camera.source.live for camera in cameras)
        if url and not service.stopped:
            log.info("The viewer stays at %s until Ctrl-C.", url)
            while not service.stopped:
                time.sleep(0.1)
    if cut_short:
        raise KeyboardInterrupt


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Say why nothing happens, if Numba has to compile within the block."""
    with numba.core.event.install_listener("numba:compile", _CompileNotice()):
        yield


class _CompileNotice(numba.core.event.Listener):
    said = False

    def on_start(self, event: numba.core.event.Event) -> None:
        if not self.said:
            self.said = True
            saved = event.data["dispatcher"].stats.cache_path
            log.info(
                "Compiling for this processor. It takes up to a minute, and %s.",
                "is saved for next time"
                if saved
                else "is saved only if NUMBA_CACHE_DIR names a writable folder",
            )

    def on_end(self, event: object) -> None:
        pass


class _Interruption:
    """Ctrl-C or SIGTERM ends a running service in good order. At any other time, or again, it is abrupt."""

    def __init__(self) -> None:
        self.by: int | None = None
        self._stop: Callable[[], None] | None = None

    def ends(self, stop: Callable[[], None]) -> None:
        self._stop = stop

    def __enter__(self) -> "_Interruption":
        numbers = (
            (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        )
        self._before = {number: signal.signal(number, self._handle) for number in numbers}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _: object) -> None:
        stop, self._stop, self.by = self._stop, None, number
        if stop is None:
            raise KeyboardInterrupt
        # On another thread, since the interrupted one may hold a lock that stopping needs.
        threading.Thread(target=stop, name="stop").start()


def _choose_store(cameras: Sequence[Camera], site: Site, stack: ExitStack) -> StoreConfig | None:
    if site.store is not None:
        return site.store or None
    if any(camera.source.live for camera in cameras):
        return StoreConfig()
    if site.viewer or site.mqtt:  # They show snapshots and clips, which only a store has.
        return StoreConfig(folder=Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="irwatch-"))))
    return None


def _start_consumers(site: Site, service: Service, stack: ExitStack) -> str | None:
    """Start MQTT and the viewer as the site asks, and return the viewer's address."""
    if site.publish is False:
        return None
    key = site.security.own_key
    if site.mqtt:
        from ..mqtt import bridge_mqtt

        stack.enter_context(bridge_mqtt(site.publish, site.mqtt, service.store_folder, key))
    if site.viewer is None:
        return None
    from ..viewer import serve_viewer

    url = stack.enter_context(serve_viewer([site.publish], site.viewer, key, site.security.trusted_network))
    log.info("Viewer: %s", url)
    return url


@contextmanager
def _progress(cameras: Sequence[Camera], service: Service) -> Iterator[Callable[[], None] | None]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TextColumn("{task.fields[state]}")
    with Progress(
        *columns,
        TimeRemainingColumn(),
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
    ) as bars:
        tasks = [bars.add_task(camera.name, total=camera.source.frame_count, state="") for camera in cameras]

        def tick() -> None:
            for task, status in zip(tasks, service.statuses(), strict=True):
                rate = f", {status.fps:.0f} a second" if status.fps else ""
                state = f"{status.frames} frames{rate}" if status.state == "online" else status.state
                bars.update(task, completed=status.frames, state=state)
            bars.refresh()

        yield tick
