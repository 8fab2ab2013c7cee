"""Decodes a recording's next frames while the current one is processed."""

import queue
import threading
from collections.abc import Generator
from contextlib import suppress

from ..frame import Frame
from ..sources import Source

# Covers the slow decoding of a keyframe, and a frame with much to recognize.
_FRAMES_AHEAD, _FEW_FRAMES = 12, 4
_WAIT_SECONDS = 0.1


def read_ahead(source: Source, stop: threading.Event) -> Generator[Frame, None, None]:
    """The source's frames, and after them its error if it has one. Ends on `stop`, even if reading blocks."""
    ahead: queue.SimpleQueue[Frame | Exception | None] = queue.SimpleQueue()
    wanted, closed = threading.Event(), threading.Event()

    def read() -> None:
        try:
            for frame in source:
                ahead.put(frame)
                # Reading in bursts wakes this thread seldom, and each waking disturbs the other cameras.
                if ahead.qsize() >= _FRAMES_AHEAD:
                    while ahead.qsize() > _FEW_FRAMES and not closed.is_set():
                        wanted.wait(_WAIT_SECONDS)
                        wanted.clear()
            ahead.put(None)
        except Exception as error:
            ahead.put(error)

    reader = threading.Thread(target=read, name=f"reader {source.name}", daemon=True)
    reader.start()
    try:
        while not stop.is_set():
            with suppress(queue.Empty):
                item = ahead.get(timeout=_WAIT_SECONDS)
                if ahead.qsize() == _FEW_FRAMES:
                    wanted.set()
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise item
                yield item
    finally:
        source.close()
        closed.set()
        wanted.set()
        reader.join(timeout=1)
