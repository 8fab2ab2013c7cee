"""The first page of events from a store of a million, for several filters."""

import random
import tempfile
import time
from pathlib import Path

import typer

from ....stream.messages import DetectedObject, Event
from ....stream.sockets.requests import EventFilter
from ....stream.store.reader import StoreReader
from ....stream.store.writer import EventStore

_START, _SPAN = 1.8e9, 30 * 86_400
_FILTERS = {
    "everything": EventFilter(),
    "one camera": EventFilter(camera="camera3"),
    "an hour, weeks ago": EventFilter(since=_START + 86_400, until=_START + 90_000),
    "a type that never was": EventFilter(type="tamper"),
    "camera, category and rule": EventFilter(camera="camera3", category="person", rule="yard"),
    "a common and a rare value": EventFilter(category="vehicle", type="tamper"),
    "common ones that never meet": EventFilter(rule="entrance", type="zone_entered"),
}


def main(events: int = 1_000_000) -> None:
    """Time queries. Example: python -m irwatch.tools.benchmarks.service.large_store --events 100000"""
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        with EventStore(Path(folder)) as store:
            for first in range(0, events, 10_000):
                numbers = range(first, min(first + 10_000, events))
                store.add([(_event(rng, _START + _SPAN * number / events), None) for number in numbers])
            print(f"{events} events without pictures take {store.size() / 1e6:.0f} MB")
        for name, filter in _FILTERS.items():
            began = time.perf_counter()
            with StoreReader(Path(folder)) as reader:
                count = len(reader.page(filter))
            print(
                f"{name:28}{count:3} events in "
                f"{(time.perf_counter() - began) * 1000:6.1f} ms (target: 100 ms)"
            )


def _event(rng: random.Random, timestamp: float) -> Event:
    category, label = rng.choices([("vehicle", "car"), ("vehicle", None), ("person", "person")], [6, 3, 1])[0]
    crossed = rng.random() < 0.7
    return Event(
        camera=f"camera{rng.randrange(16)}",
        run="0a1b2c3d",
        type="line_crossed" if crossed else "zone_entered",
        rule="entrance" if crossed else "yard",
        frame=0,
        time=0,
        timestamp=timestamp,
        object=DetectedObject(1, (120, 200, 84, 41), category, label, 0.93, True),
    )


if __name__ == "__main__":
    typer.run(main)
