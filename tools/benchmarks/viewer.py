"""How fast the viewer answers, and how old the picture is on a slow link.

The cameras are simulated, and the service runs in a process of its own. The picture's age needs Chromium.
"""

import http.client
import json
import multiprocessing
import shutil
import statistics
import tempfile
import time
from multiprocessing.synchronize import Event as Flag
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import urlencode, urlsplit

import typer

from ...stream.config import ViewerConfig
from ...stream.messages import DetectedObject, Event
from ...stream.sockets.endpoints import free_endpoint
from ...stream.store.writer import EventStore
from ..viewer import serve_viewer
from .staged_camera import staged_service

if TYPE_CHECKING:
    from playwright.sync_api import Page

BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_DAY = 86_400
# Kilobits a second, and the round trip in milliseconds.
_LINKS = [(100_000, 0), (2000, 50), (400, 150)]

# Each picture's age at the moment when the next replaces it, which is the oldest that anyone sees it.
_WATCH_AGES = """async () => {
    window.ages = [];
    for (const screen of (await import("./pictures.js")).screens) {
        const drawn = screen.drawn.bind(screen);
        screen.drawn = (overlay) => {
            if (screen.takenAt) ages.push(Date.now() / 1000 - screen.takenAt);
            screen.takenAt = overlay.timestamp;
            drawn(overlay);
        };
    }
}"""


def main(
    events: Annotated[int, typer.Option(help="Stored events, spread over 30 days.")] = 100_000,
    cameras: int = 4,
    seconds: Annotated[float, typer.Option(help="How long to watch on each link.")] = 8,
) -> None:
    """Time the viewer. Example: python -m irwatch.tools.benchmarks.viewer --events 1000000"""
    names, endpoint = [f"camera{number}" for number in range(cameras)], free_endpoint()
    processes = multiprocessing.get_context("spawn")
    done = processes.Event()
    with tempfile.TemporaryDirectory() as folder:
        _fill(Path(folder), names, events)
        service = processes.Process(target=_serve, args=(endpoint, Path(folder), names, done))
        service.start()
        try:
            with serve_viewer(
                [endpoint], ViewerConfig(port=0, corrections=Path(folder) / "corrections")
            ) as url:
                if chromium := shutil.which("chromium"):
                    _measure_ages(url, chromium, seconds)
                _time_answers(url, names[0])
        finally:
            done.set()
            service.join()


def throttle(page: "Page", kilobits_per_second: int, round_trip_ms: int = 0) -> None:
    rate = kilobits_per_second * 1000 // 8
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {
        "offline": False,
        "latency": round_trip_ms,
        "downloadThroughput": rate,
        "uploadThroughput": rate,
    }
    session.send("Network.emulateNetworkConditions", conditions)


def _fill(folder: Path, names: list[str], count: int) -> None:
    found, start = DetectedObject(1, (10, 10, 60, 30), "vehicle", "car", 0.9, True), time.time() - 30 * _DAY

    def event(number: int) -> Event:
        camera, at = names[number % len(names)], start + number * 30 * _DAY / count
        return Event(
            camera=camera, run="earlier", type="appeared", frame=0, time=0, timestamp=at, object=found
        )

    with EventStore(folder) as store:
        for first in range(0, count, 10_000):
            store.add([(event(number), None) for number in range(first, min(count, first + 10_000))])


def _serve(endpoint: str, folder: Path, names: list[str], done: Flag) -> None:
    with staged_service(endpoint, folder, names) as cameras:
        for camera in cameras.values():
            camera.traffic = True
        done.wait()


def _time_answers(url: str, camera: str) -> None:
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)

    def get(path: str, **query: object) -> bytes:
        connection.request("GET", f"{path}?{urlencode(query)}")
        response = connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise RuntimeError(f"{path}: {response.status} {body!r}")
        return body

    deadline, crossings = time.monotonic() + 300, list[Any]()
    while not (crossings and crossings[-1]["event"]["clip"] == "ready"):
        if time.monotonic() > deadline:
            raise RuntimeError("no event with a clip came")
        time.sleep(1)
        crossings = json.loads(get("/api/events", type="line_crossed"))["events"]
    event = {key: crossings[-1]["event"][key] for key in ("camera", "id", "store")}
    requests: dict[str, tuple[str, dict[str, object]]] = {
        "cameras": ("/api/cameras", {}),
        "first page of events": ("/api/events", {}),
        "the same for one camera": ("/api/events", {"camera": camera}),
        "the same where none matches": ("/api/events", {"camera": camera, "category": "animal"}),
        "counts of an hour": ("/api/counts", {"since": time.time() - 3600, "bucket_seconds": 60}),
        "counts of a day": ("/api/counts", {"since": time.time() - _DAY}),
        "counts of 30 days": ("/api/counts", {"since": time.time() - 30 * _DAY}),
        "snapshot": ("/api/snapshot", event),
        "clip": ("/api/clip", event),
        "metrics": ("/metrics", {}),
    }
    print(f"\n{'request':32}{'median ms':>10}{'slowest ms':>12}")
    for name, (path, query) in requests.items():
        times = []
        for _ in range(9):
            start = time.perf_counter()
            get(path, **query)
            times.append((time.perf_counter() - start) * 1000)
        print(f"{name:32}{statistics.median(times):10.1f}{max(times):12.1f}")
    connection.close()


def _measure_ages(url: str, chromium: str, seconds: float) -> None:
    from playwright.sync_api import sync_playwright

    print(f"{'link':26}{'pictures':>9}{'median age s':>14}{'oldest s':>10}{'width px':>10}")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS)
        for rate, round_trip in _LINKS:
            page = browser.new_page()  # A page obeys only the first throttle that it is given.
            page.goto(url)
            page.wait_for_selector(".tile")
            page.evaluate(_WATCH_AGES)
            throttle(page, rate, round_trip)
            page.wait_for_timeout(4000)  # The page needs a few rounds to find the size that the link carries.
            page.evaluate("ages.length = 0")
            page.wait_for_timeout(seconds * 1000)
            ages, width = page.evaluate("ages"), page.locator(".tile canvas").first.get_attribute("width")
            link = f"{rate} kbit/s, {round_trip} ms"
            print(f"{link:26}{len(ages):9}{statistics.median(ages):14.2f}{max(ages):10.2f}{width:>10}")
            page.close()


if __name__ == "__main__":
    typer.run(main)
