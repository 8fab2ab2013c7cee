"""No lost alarms: the service is killed at random moments, and a subscriber is stopped for a while."""

import random
import signal
import sqlite3
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from ....stream.sockets.endpoints import free_endpoint
from ....stream.store.database import FILE_NAME
from ....stream.subscriber import Subscriber
from .site_process import Plan, SiteProcess
from .traffic import write_loop
from .witness import Witness


def main(
    kills: int = 50,
    pause: Annotated[float, typer.Option(help="Seconds for which the subscribers are stopped.")] = 60,
) -> None:
    """Kill it again and again. Example: python -m irwatch.tools.benchmarks.service.kills --kills 5"""
    rng = random.Random(0)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # At ten times life's speed, kills often fall in a commit, and a pause overflows every queue.
        plan = Plan(str(write_loop(folder)), 2, free_endpoint(), str(folder / "store"), speed=10)
        witnesses = [Witness(plan.endpoint, f"camera{n}", folder / f"{n}.jsonl") for n in range(plan.cameras)]
        for witness in witnesses:
            witness.start()
            stack.callback(witness.kill)
        for number in range(kills):
            # Every third life goes unheard, so its events can only be fetched from a later one.
            unheard = number % 3 == 1
            _signal(witnesses, signal.SIGSTOP if unheard else signal.SIGCONT)
            with SiteProcess(plan) as site, Subscriber(plan.endpoint, kinds="status") as statuses:
                statuses.receive(120)
                time.sleep(rng.uniform(0, 2))
                site.kill()
        with SiteProcess(plan):
            _signal(witnesses, signal.SIGCONT)
            time.sleep(5)
            _signal(witnesses, signal.SIGSTOP)
            time.sleep(pause)
            _signal(witnesses, signal.SIGCONT)
            whole = [witness.has_all_of(Path(plan.store)) for witness in witnesses]
        with closing(sqlite3.connect(Path(plan.store) / FILE_NAME)) as database:
            (integrity,) = database.execute("PRAGMA integrity_check").fetchone()
    print(f"after {kills} kills and a pause of {pause:g} s, the store's integrity check says: {integrity}")
    raise typer.Exit(not all(whole) or integrity != "ok")


def _signal(witnesses: list[Witness], number: int) -> None:
    for witness in witnesses:
        witness.process.send_signal(number)


if __name__ == "__main__":
    typer.run(main)
