"""Puts events that arrive late, twice or never into order, once each. Knows no socket."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..messages import Event, Status, Unstored
from .requests import Missed

log = logging.getLogger(__name__)

Series = tuple[str, str]
"""A store's id and a camera's name, within which event ids are consecutive."""
Start = int | Mapping[str, int] | Mapping[Series, int] | None

_RETRY_SECONDS = 1.0
# A service that is heard but doesn't answer has its request port shut. New alarms can't wait on that.
_TRIES = 10


@dataclass(slots=True)
class _Progress:
    delivered: int
    known: int = 0
    held: dict[int, Event] = field(default_factory=dict)
    runs: set[str] = field(default_factory=set)
    next_ask: float = 0.0
    tries: int = 0
    heard: bool = False


def last_events(status: Status) -> dict[Series, int]:
    """The newest id in each series that a status tells of."""
    stores: list[Status | Unstored] = [status, status.unstored] if status.unstored else [status]
    return {(one.store, status.camera): one.last_event for one in stores}


class EventOrder:
    """Feed it all that arrives. Each method returns the events that are now next in line."""

    def __init__(self, after: Start) -> None:
        self.lost = 0
        self._after = after
        self._series: dict[Series, _Progress] = {}

    def event(self, event: Event) -> list[Event]:
        progress = self._progress((event.store, event.camera), newest=event.id - 1, usual=event.id - 1)
        if event.id <= progress.delivered and event.run not in progress.runs:
            # No repeat, since nothing of its run came yet: the store was put back to an earlier state.
            progress.delivered = progress.known = event.id - 1
        return self._release(progress, [event])

    def status(self, status: Status, listening_seconds: float) -> None:
        # A subscriber that was there first is owed the whole run, though connecting took a moment.
        early = status.uptime <= listening_seconds
        newest = last_events(status)
        if not (early or self._knows(status.camera)) and self._after is None:
            self._series |= {series: _Progress(last) for series, last in newest.items()}
        for series, last in newest.items():
            progress = self._progress(series, last, usual=status.first_event - 1 if early else last)
            progress.known, progress.heard = max(progress.known, last), True

    def answer(self, series: Series, after: int, missed: Missed | None) -> list[Event]:
        """Take the answer to a question. None means that the service no longer has that store."""
        progress = self._series[series]
        progress.tries, progress.next_ask = 0, 0.0
        if missed is None or not (missed.events or missed.expired):
            return self.give_up(series, "are no longer in the store") if after == progress.delivered else []
        released = self._skip(series, after + missed.expired, "have expired")
        return released + self._release(progress, missed.events)

    def questions(self, now: float) -> Iterator[tuple[Series, int]]:
        """The series with a gap to ask about now, each with the last id that was delivered."""
        for series, progress in self._series.items():
            if progress.delivered < progress.known and now >= progress.next_ask:
                progress.tries += progress.heard
                progress.next_ask, progress.heard = now + _RETRY_SECONDS, False
                yield series, progress.delivered

    def unanswered(self) -> list[Series]:
        return [series for series, progress in self._series.items() if progress.tries > _TRIES]

    def has_gap(self, series: Series) -> bool:
        return series in self._series and self._series[series].delivered < self._series[series].known

    def give_up(self, series: Series, why: str) -> list[Event]:
        self._series[series].tries = 0
        return self._skip(series, self._series[series].known, why)

    def _knows(self, camera: str) -> bool:
        return any(name == camera for _, name in self._series)

    def _progress(self, series: Series, newest: int, usual: int) -> _Progress:
        if series not in self._series:
            starts: Mapping[Any, int | None] = (
                self._after if isinstance(self._after, Mapping) else {series[1]: self._after}
            )
            # When a camera moves to another store, all that is in that one is new to us.
            after = starts.get(series, 0 if self._knows(series[1]) else starts.get(series[1]))
            self._series[series] = _Progress(usual if after is None else min(after, newest))
        return self._series[series]

    def _release(self, progress: _Progress, events: list[Event]) -> list[Event]:
        for event in events:
            if event.id > progress.delivered:
                progress.held[event.id] = event
                progress.known = max(progress.known, event.id)
        released = []
        while progress.delivered + 1 in progress.held:
            progress.delivered += 1
            released.append(progress.held.pop(progress.delivered))
        progress.runs.update(event.run for event in released)
        return released

    def _skip(self, series: Series, last: int, why: str) -> list[Event]:
        progress, released = self._series[series], []
        while progress.delivered < last:
            end = min(last, min(progress.held, default=last + 1) - 1)
            log.warning("Events %d to %d of %s %s.", progress.delivered + 1, end, series[1], why)
            self.lost += end - progress.delivered
            progress.delivered = end
            released += self._release(progress, [])
        return released
