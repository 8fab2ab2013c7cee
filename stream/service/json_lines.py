"""Writes messages one a line, on a thread of its own, so that a slow disk or pipe delays no live camera."""

import logging
import sys
import threading
import time
from collections import deque
from pathlib import Path

log = logging.getLogger(__name__)

_MAX_WAITING_LINES = 20_000
_FLUSH_SECONDS = 0.02


class JsonLines:
    """`path` is a file, or "-" for standard output. After a failure `error` is set and nothing is written."""

    def __init__(self, path: Path | str) -> None:
        self.error: OSError | None = None
        self._name = "standard output" if str(path) == "-" else str(path)
        target = sys.stdout.fileno() if str(path) == "-" else path
        self._file = open(target, "wb", closefd=str(path) != "-")  # noqa: SIM115
        self._lines: deque[bytes] = deque()
        self._skipped = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="jsonl", daemon=True)
        self._thread.start()

    @property
    def behind(self) -> bool:
        return len(self._lines) >= _MAX_WAITING_LINES and not self.error

    def write(self, line: bytes, essential: bool) -> None:
        """Never waits. While the file is `behind`, only essential lines are kept."""
        if self.behind and not essential:
            self._skipped += 1
        elif not self.error:
            self._lines.append(line)

    def close(self, patience: float) -> None:
        """Wait up to `patience` seconds for the rest to be written."""
        if self._closing.is_set():
            return
        self._closing.set()
        deadline = time.monotonic() + patience
        while self._thread.is_alive() and time.monotonic() < deadline:
            self._thread.join(0.1)
        if self._skipped or self._thread.is_alive():
            log.warning("%s was too slow to take every message, and some are missing from it.", self._name)

    def _work(self) -> None:
        try:
            with self._file as file:
                while True:
                    last = self._closing.wait(_FLUSH_SECONDS)
                    if lines := [self._lines.popleft() for _ in range(len(self._lines))]:
                        file.write(b"\n".join([*lines, b""]))
                        file.flush()
                    if last:
                        return
        except OSError as error:
            self.error = OSError(error.errno, error.strerror, self._name)
