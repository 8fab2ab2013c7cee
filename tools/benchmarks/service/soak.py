"""Long runs, in which memory, threads, file handles and disk must stay flat and no event be lost."""

import itertools
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ....stream.messages import Status
from ....stream.sockets.endpoints import Endpoint, free_endpoint
from ....stream.subscriber import Subscriber
from ..rtsp_camera import RtspCamera
from .site_process import Plan, SiteProcess
from .traffic import FPS, write_h264, write_loop
from .witness import Witness

_ROWS = 10
_STORE_GIGABYTES = 0.1  # Small, so that retention is at work for most of the run.
_CALM_SECONDS = 10

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def live(minutes: float = 30) -> None:
    """Four RTSP cameras, whose server, subscribers and MQTT broker are killed in turn.

    Example: python -m irwatch.tools.benchmarks.service.soak live --minutes 5
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        video, server, port = (
            write_h264(write_loop(folder)),
            RtspCamera(folder),
            Endpoint.parse(free_endpoint()).port,
        )
        plan = Plan(
            server.url,
            4,
            free_endpoint(),
            str(folder / "store"),
            store_gigabytes=_STORE_GIGABYTES,
            broker_port=port,
        )
        parts = {name: stack.enter_context(ExitStack()) for name in ("cameras", "subscribers", "broker")}
        witnesses = [Witness(plan.endpoint, f"camera{n}", folder / f"{n}.jsonl") for n in range(plan.cameras)]

        def start(name: str) -> None:
            if name == "cameras":
                parts[name].enter_context(server.serving())
                parts[name].enter_context(server.sending(video))
            elif name == "broker":
                parts[name].enter_context(_broker(port))
            else:
                for witness in witnesses:
                    witness.start()
                    parts[name].callback(witness.kill)

        for name in parts:
            start(name)
        site, began, rows = stack.enter_context(SiteProcess(plan)), time.monotonic(), 0
        for name in itertools.cycle(parts):
            time.sleep(_CALM_SECONDS)
            if (elapsed := (time.monotonic() - began) / 60) >= rows * minutes / _ROWS:
                _print_usage(f"{elapsed:5.1f} min", site, plan)
                rows += 1
            if elapsed >= minutes:
                break
            parts[name].close()
            time.sleep(_CALM_SECONDS / 2)
            start(name)
        whole = [witness.has_all_of(Path(plan.store)) for witness in witnesses]
    raise typer.Exit(not all(whole))


@app.command()
def day(hours: Annotated[float, typer.Option(help="Of footage.")] = 24) -> None:
    """Unbroken traffic as a recording, as fast as it goes, with rules, store and clips.

    Example: python -m irwatch.tools.benchmarks.service.soak day --hours 1
    """
    frames = round(hours * 3600 * FPS)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # Longer than asked, so that the process is still there to be measured at the end.
        plan = Plan(
            str(write_loop(folder)),
            1,
            free_endpoint(),
            str(folder / "store"),
            frames=2 * frames + 10_000,
            store_gigabytes=_STORE_GIGABYTES,
        )
        site, rows = stack.enter_context(SiteProcess(plan)), 1
        witness = Witness(plan.endpoint, "camera0", folder / "events.jsonl")
        witness.start()
        stack.callback(witness.kill)
        statuses = stack.enter_context(Subscriber(plan.endpoint, kinds="status"))
        while rows <= _ROWS and site.poll() is None:
            if isinstance(status := statuses.receive(1), Status) and status.frames >= rows * frames / _ROWS:
                _print_usage(f"{status.frames / FPS / 3600:5.2f} h", site, plan)
                rows += 1
        whole = witness.has_all_of(Path(plan.store))
    raise typer.Exit(not whole)


@contextmanager
def _broker(port: int) -> Iterator[None]:
    """Without a config file, mosquitto listens only on loopback."""
    with subprocess.Popen(["mosquitto", "-p", str(port)], stderr=subprocess.DEVNULL) as broker:
        try:
            yield
        finally:
            broker.kill()


def _print_usage(when: str, site: SiteProcess, plan: Plan) -> None:
    usage = site.usage()
    du = subprocess.run(["du", "-sm", plan.store], capture_output=True, text=True).stdout.split()[0]
    print(
        f"{when}: {usage.megabytes:.0f} MB, {usage.threads} threads, {usage.files} files, store {du} MB",
        flush=True,
    )


if __name__ == "__main__":
    app()
