"""Receiving irwatch's messages in your own program. Imports neither Numba nor OpenCV."""

import math
import time
import weakref
from collections.abc import AsyncIterator, Iterable, Iterator
from pathlib import Path
from typing import Self

from ..errors import InputError
from .messages import TOPICS, Message
from .sockets.endpoints import DEFAULT_ENDPOINT, Endpoint
from .sockets.event_order import EventOrder, Start
from .sockets.keys import Key
from .sockets.receiver import Receiver

# Waits are cut into pieces this long, since Ctrl-C interrupts no lock on Windows.
_WAIT_SECONDS = 0.2


class Subscriber:
    """Messages from one or more services: `for message in Subscriber()`, or `async for`.

    Events come in order and once each; those missed during a pause or a restart are fetched. Of
    overlays, only each camera's newest is kept.

    `kinds` are any of "detections", "event", "status" and "overlay". `after` first fetches the stored
    events after that id: one id for all cameras, or a dict by camera or by (store, camera). `key` is a
    file from `irwatch keys`. With `until_end`, iteration stops when every camera has ended.
    """

    def __init__(
        self,
        endpoints: str | Iterable[str] = DEFAULT_ENDPOINT,
        *,
        kinds: str | Iterable[str] = ("detections", "event", "status"),
        cameras: str | Iterable[str] | None = None,
        after: Start = None,
        key: Path | str | None = None,
        until_end: bool = False,
    ) -> None:
        kinds = _listed(kinds)
        for kind in kinds:
            if kind not in TOPICS:
                raise InputError(f"{kind!r} is not a kind of message: choose from {', '.join(TOPICS)}")
        self._order = EventOrder(after)
        receiver = Receiver(
            list(dict.fromkeys(map(Endpoint.parse, _listed(endpoints)))),
            Key.load(Path(key)) if key else None,
            kinds,
            _listed(cameras) if cameras else None,
            self._order,
            until_end,
        )
        receiver.start()
        self._inbox = receiver.inbox
        self._stop = weakref.finalize(self, receiver.stop)

    @property
    def lost(self) -> int:
        """How many events could not be fetched, because they had expired or the service had gone."""
        return self._order.lost

    def receive(self, timeout: float | None = None) -> Message | None:
        """The next message, or None after `timeout` seconds or at the end."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while self._stop.alive:
            closed, left = self._inbox.closed, deadline - time.monotonic()
            message = self._inbox.take()
            if message is not None or closed or left <= 0:
                return message
            self._inbox.wait(min(left, _WAIT_SECONDS))
        return None

    def close(self) -> None:
        """End the iteration. Any thread may call it."""
        self._stop()

    def __iter__(self) -> Iterator[Message]:
        return iter(self.receive, None)

    async def __aiter__(self) -> AsyncIterator[Message]:
        import asyncio  # Slow to load, and most subscribers have no use for it.

        while self._stop.alive:
            closed = self._inbox.closed
            if (message := self._inbox.take()) is not None:
                yield message
                await asyncio.sleep(0)
            elif closed:
                return
            else:
                # Only the wait is on another thread, so cancelling loses no message.
                await asyncio.to_thread(self._inbox.wait, _WAIT_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()


def _listed(values: str | Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)
