"""A site in a process of its own, to be measured and killed. Run as a script, this is that process."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from ....stream.config import MqttConfig, Site, StoreConfig, ViewerConfig
from ....stream.pipeline import Pipeline
from ....stream.service import Camera
from ....stream.sources import open_source
from ...cli.session import run_session
from . import day, traffic

DAYS = "days"


class Plan(msgspec.Struct):
    source: str
    """A loop from `write_loop`, an RTSP address, or `DAYS`."""
    cameras: int
    endpoint: str
    store: str
    speed: float = 1.0
    store_gigabytes: float = 10.0
    broker_port: int | None = None
    viewer_port: int | None = None


class Usage(NamedTuple):
    megabytes: float
    peak_megabytes: float
    threads: int
    files: int
    cpu_seconds: float


class SiteProcess(subprocess.Popen[bytes]):
    def __init__(self, plan: Plan) -> None:
        super().__init__([sys.executable, "-m", __name__, msgspec.json.encode(plan).decode()])

    def usage(self) -> Usage:
        folder = Path(f"/proc/{self.pid}")
        status = dict(re.findall(r"(\w+):\s+(\d+)", (folder / "status").read_text()))
        ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
        return Usage(
            int(status["VmRSS"]) / 1024,
            int(status["VmHWM"]) / 1024,
            int(status["Threads"]),
            len(os.listdir(folder / "fd")),
            sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.terminate()
        self.wait()


def _serve(plan: Plan) -> None:
    Pipeline().warm_up()
    with ExitStack() as stack:
        cameras, rules = [], day.RULES if plan.source == DAYS else traffic.RULES
        for number in range(plan.cameras):
            if plan.source.startswith("rtsp:"):
                source = open_source(plan.source)
            elif plan.source == DAYS:
                source = day.endless_days()
            else:
                source = traffic.live_traffic(Path(plan.source), number, plan.speed)
            cameras.append(Camera(f"camera{number}", stack.enter_context(source), rules))
        site = Site(
            publish=plan.endpoint,
            store=StoreConfig(folder=Path(plan.store), max_gigabytes=plan.store_gigabytes),
            mqtt=MqttConfig(host="127.0.0.1", port=plan.broker_port) if plan.broker_port else None,
            viewer=ViewerConfig(port=plan.viewer_port) if plan.viewer_port else None,
        )
        run_session(cameras, site)


if __name__ == "__main__":
    _serve(msgspec.json.decode(sys.argv[1], type=Plan))
