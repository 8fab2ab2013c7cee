"""What every source offers, recorded or live."""

import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from ..frame import Frame

# No wait is longer than this, since Ctrl-C cannot break into one on Windows.
WAKE_SECONDS = 0.2


class Health(NamedTuple):
    online: bool
    drops: int = 0
    """Frames that a newer one replaced before they were taken."""
    reconnects: int = 0
    arrived: float | None = None
    """`time.monotonic()` when the frame last handed out came in."""
    error: str | None = None
    """Why the source is offline; safe to print."""


class Source(ABC):
    """Frames, to be iterated once inside a `with` block."""

    live: bool
    frame_count: int | None = None
    """An estimate for video, and None for a stream."""
    fps: float | None = None
    files: tuple[Path, ...] = ()

    def __init__(self, name: str) -> None:
        self.name = name
        """Holds no password."""
        self._closed = threading.Event()
        self._began: float | None = None

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    @property
    @abstractmethod
    def health(self) -> Health:
        """May be read from any thread."""

    def reads(self, path: str | os.PathLike[str]) -> bool:
        """Whether writing to `path` would overwrite one of the source's files, under any name."""
        return os.path.exists(path) and any(file.exists() and file.samefile(path) for file in self.files)

    def close(self) -> None:
        """End the iteration. Any thread may call this, and it does not wait."""
        self._closed.set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait_until(self, seconds: float) -> None:
        """Hold a frame back until its time, counted from the first frame's."""
        if self._began is None:
            self._began = time.monotonic() - seconds
        while (left := self._began + seconds - time.monotonic()) > 0 and not self._closed.is_set():
            self._closed.wait(min(left, WAKE_SECONDS))
