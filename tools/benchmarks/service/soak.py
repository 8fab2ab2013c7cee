"""Long runs, in which memory, threads, file handles and disk must stay flat and no event be lost."""

import http.client
import itertools
import json
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from ....stream.messages import Status
from ....stream.sockets.endpoints import Endpoint, free_endpoint
from ....stream.subscriber import Subscriber
from ..rtsp_camera import RtspCamera
from .day import FPS
from .mqtt_witness import MqttWitness
from .site_process import DAYS, Plan, SiteProcess
from .traffic import write_h264, write_loop
from .witness import Witness

_STORE_GIGABYTES = 0.1  # Small, so that retention is at work for most of the run.
_CALM_SECONDS, _DOWN_SECONDS = 15, 5
# How far each may rise from the second quarter of a run to the last. A request holds files for a moment.
_SLACK = {"MB": 10, "threads": 0, "files": 3, "MB on disk": 10}

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def live(minutes: float = 30) -> None:
    """Four RTSP cameras with the viewer, whose server, subscribers and MQTT broker are killed in turn.

    Example: python -m irwatch.tools.benchmarks.service.soak live --minutes 10
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        video, server, phone = write_h264(write_loop(folder)), RtspCamera(folder), MqttWitness(folder)
        plan = Plan(server.url, 4, free_endpoint(), str(folder / "store"), store_gigabytes=_STORE_GIGABYTES)
        plan.broker_port, plan.viewer_port = phone.port, Endpoint.parse(free_endpoint()).port
        names = [f"camera{number}" for number in range(plan.cameras)]
        witnesses = [Witness(plan.endpoint, name, folder / f"{name}.jsonl") for name in names]
        parts = {name: stack.enter_context(ExitStack()) for name in ("cameras", "subscribers", "broker")}

        def start(name: str) -> None:
            if name == "cameras":
                parts[name].enter_context(server.serving())
                parts[name].enter_context(server.sending(video))
            elif name == "broker":
                parts[name].enter_context(phone.broker())
            else:
                for witness in witnesses:
                    witness.start()
                    parts[name].callback(witness.kill)

        for name in parts:
            start(name)
        stack.enter_context(phone.listening())
        log = _UsageLog(stack.enter_context(SiteProcess(plan)), plan)
        log.wait_for_frames(1)
        began, pictured = time.monotonic(), []
        for name in itertools.cycle(parts):
            time.sleep(_CALM_SECONDS)
            log.sample(f"{(elapsed := (time.monotonic() - began) / 60):5.1f} min")
            pictured.append(_viewer_shows(plan.viewer_port, names))
            if elapsed >= minutes:
                break
            parts[name].close()
            time.sleep(_DOWN_SECONDS)
            start(name)
        print(f"{len(pictured) - 1} kills, after {pictured.count(False)} of which the viewer lacked a camera")
        whole = [witness.has_all_of(Path(plan.store)) for witness in witnesses]
        due = {name: set(witness.ids()) for name, witness in zip(names, witnesses, strict=True)}
        time.sleep(_CALM_SECONDS)
        missing = sum(len(ids - phone.ids[name]) for name, ids in due.items())
        print(f"MQTT: {missing} of {sum(map(len, due.values()))} events are missing")
    raise typer.Exit(not all([log.is_flat(), *whole, *pictured, not missing]))


@app.command()
def day(hours: Annotated[float, typer.Option(help="Of footage.")] = 24) -> None:
    """Traffic as a recording, as fast as it goes, with rules, store and clips.

    Example: python -m irwatch.tools.benchmarks.service.soak day --hours 4
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        plan = Plan(DAYS, 1, free_endpoint(), str(folder / "store"), store_gigabytes=_STORE_GIGABYTES)
        log = _UsageLog(stack.enter_context(SiteProcess(plan)), plan)
        witness = Witness(plan.endpoint, "camera0", folder / "events.jsonl")
        witness.start()
        stack.callback(witness.kill)
        for hour in (hours * step / 24 for step in range(1, 25)):
            status = log.wait_for_frames(hour * 3600 * FPS)
            log.sample(f"{hour:5.1f} h, {status.last_event} events")
        whole = witness.has_all_of(Path(plan.store))
    raise typer.Exit(not (log.is_flat() and whole))


class _UsageLog:
    def __init__(self, site: SiteProcess, plan: Plan) -> None:
        self._site, self._plan = site, plan
        self._samples: list[tuple[int, ...]] = []

    def wait_for_frames(self, count: float) -> Status:
        with Subscriber(self._plan.endpoint, kinds="status") as statuses:
            while not isinstance(status := statuses.receive(1), Status) or status.frames < count:
                if self._site.poll() is not None:
                    raise typer.Exit(1)
        return status

    def sample(self, when: str) -> None:
        usage = self._site.usage()
        disk = subprocess.run(["du", "-sm", self._plan.store], capture_output=True).stdout.split()[0]
        self._samples.append(sample := (round(usage.megabytes), usage.threads, usage.files, int(disk)))
        print(f"{when}: {', '.join(map('{} {}'.format, sample, _SLACK))}", flush=True)

    def is_flat(self) -> bool:
        quarter, flat = max(len(self._samples) // 4, 1), True
        for (unit, slack), values in zip(_SLACK.items(), zip(*self._samples, strict=True), strict=True):
            early, late = map(statistics.median_low, (values[quarter : 2 * quarter], values[-quarter:]))
            flat &= late <= early + slack
            print(f"{unit}: {early} in the second quarter, {late} in the last, {max(values)} at most")
        return flat


def _viewer_shows(port: int, cameras: list[str]) -> bool:
    """Whether the viewer gives a fresh picture of every camera."""
    waiting, deadline = set(cameras), time.monotonic() + _CALM_SECONDS
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as viewer:
        while waiting and time.monotonic() < deadline:
            query = json.dumps({"shown": dict.fromkeys(waiting, 0)})
            viewer.request("POST", "/api/pictures", query, {"content-type": "application/json"})
            listing = json.loads(viewer.getresponse().read().partition(b"\n")[0])
            waiting -= {one["camera"] for one in listing if one["overlay"]["timestamp"] > time.time() - 5}
    return not waiting


if __name__ == "__main__":
    app()
