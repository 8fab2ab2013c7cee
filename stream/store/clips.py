"""Keeps a camera's last seconds encoded, and cuts a clip from them around each event."""

import bisect
import math
from collections import deque
from collections.abc import Callable

import numpy as np

from ..video import Encoder, Packet, to_mp4

BEFORE_SECONDS = 5.0
AFTER_SECONDS = 5.0
# Enough to follow what happened, at a third of the cost of every frame.
FPS = 10.0
# While nothing is in view or asked for. Encoding would otherwise be half of an idle camera's work.
IDLE_FPS = 2.0
# Events this close to the first share its clip, so that a busy road isn't stored many times over.
_SHARED_SECONDS = 10.0
# An event is marked once it is committed, which on a slow disk is a while after its frame.
_LATE_SECONDS = 5.0


class Clipper:
    """Encodes all the time, so that an event costs only a copy and a crowd of them can't cause a backlog.

    `save` gets each finished clip, and how many seconds into it each event id is.
    """

    def __init__(self, save: Callable[[dict[int, float], bytes], None]) -> None:
        self._save = save
        self._encoder: Encoder | None = None
        self._shape: tuple[int, ...] = ()
        self._packets: list[Packet] = []
        self._marks: deque[tuple[int, float]] = deque()

    def mark(self, id: int, time: float) -> None:
        """Ask for a clip of the event at that frame time. Any thread may call it."""
        self._marks.append((id, time))

    @property
    def asked(self) -> bool:
        return bool(self._marks)

    def add(self, picture: np.ndarray, time: float) -> None:
        if self._encoder is None or picture.shape != self._shape:
            self.cut()
            self._shape, self._packets = picture.shape, []
            self._encoder = Encoder(picture.shape[1], picture.shape[0], FPS, keyframe_seconds=2, crf=28)
        self._packets.append(self._encoder.encode(picture, time))
        self.cut(now=time)
        if self._packets[-1].keyframe:
            earliest = min(time - _LATE_SECONDS, self._marks[0][1]) if self._marks else time - _LATE_SECONDS
            del self._packets[: self._start_for(earliest)]

    def cut(self, now: float = math.inf) -> None:
        """Save the clips that are complete by that frame time; by default, all that were asked for."""
        while self._marks:
            first = self._marks[0][1]
            shared = [mark for mark in list(self._marks) if mark[1] - first <= _SHARED_SECONDS]
            end = shared[-1][1] + AFTER_SECONDS
            if now < end:
                return
            for _ in shared:
                self._marks.popleft()
            packets = [packet for packet in self._packets[self._start_for(first) :] if packet.time <= end]
            if packets and self._encoder:
                offsets = {id: max(0.0, time - packets[0].time) for id, time in shared}
                self._save(offsets, to_mp4(packets, self._encoder.size, FPS))

    def _start_for(self, time: float) -> int:
        """The last keyframe from which a clip has its whole lead before that time, or else the first."""
        after = bisect.bisect_right(self._packets, time - BEFORE_SECONDS, key=lambda packet: packet.time)
        return next((index for index in reversed(range(after)) if self._packets[index].keyframe), 0)
