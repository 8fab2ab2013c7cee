"""Prometheus metrics, made at each scrape from the cameras' latest status."""

from collections.abc import Callable, Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from .site import Camera, Site

_Reading = Callable[[Camera], float | None]

_GAUGES: dict[str, tuple[str, _Reading]] = {
    "camera_up": ("1 while the camera delivers frames.", lambda c: c.state == "online"),
    "camera_armed": ("1 while the camera may raise alarms.", lambda c: c.status.armed),
    "camera_tampered": ("1 while the camera is covered or turned.", lambda c: c.status.tampered),
    "frames_per_second": (
        "Frames processed per second.",
        lambda c: c.status.fps if c.state == "online" else 0,
    ),
    "latency_seconds": (
        "From a frame's arrival to its detections.",
        lambda c: None if c.status.latency_ms is None or c.state != "online" else c.status.latency_ms / 1000,
    ),
    "store_failing": ("1 while events or clips cannot be kept.", lambda c: bool(c.status.store_error)),
}
_COUNTERS: dict[str, tuple[str, _Reading]] = {
    "frames": ("Frames processed.", lambda c: c.status.frames),
    "dropped_frames": ("Frames that came while an earlier one was in work.", lambda c: c.status.dropped),
    "reconnects": ("Times the camera was opened again.", lambda c: c.status.reconnects),
}


class SiteMetrics(Collector):
    def __init__(self, site: Site) -> None:
        self._site = site

    def collect(self) -> Iterator[Metric]:
        cameras, place = self._site.cameras(), ["endpoint", "camera"]
        for family, table in ((GaugeMetricFamily, _GAUGES), (CounterMetricFamily, _COUNTERS)):
            for name, (meaning, read) in table.items():
                metric = family(f"irwatch_{name}", meaning, labels=place)
                for camera in cameras:
                    if (value := read(camera)) is not None:
                        metric.add_metric([camera.service.endpoint, camera.name], float(value))
                yield metric

        up = GaugeMetricFamily("irwatch_service_up", "1 while the service is heard.", labels=["endpoint"])
        events = CounterMetricFamily("irwatch_events", "Events.", labels=[*place, "type", "rule", "category"])
        for service in self._site.services:
            up.add_metric([service.endpoint], service.heard)
            for labels, count in dict(service.events).items():
                events.add_metric([service.endpoint, *labels], count)
        yield from (up, events)

        crossings = CounterMetricFamily(
            "irwatch_line_crossings",
            "Objects that crossed a line.",
            labels=[*place, "line", "direction", "name"],
        )
        for camera in cameras:
            for line, directions in camera.status.counts.items():
                for direction, names in directions.items():
                    for name, count in names.items():
                        crossings.add_metric(
                            [camera.service.endpoint, camera.name, line, direction, name], count
                        )
        yield crossings
