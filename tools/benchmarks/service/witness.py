"""A subscriber in a process of its own, which writes down the events it gets and can be stopped or killed."""

import json
import subprocess
import sys
import time
from pathlib import Path

from ....stream.store.reader import StoreReader


class Witness:
    def __init__(self, endpoint: str, camera: str, notes: Path) -> None:
        self._endpoint, self._camera, self._notes = endpoint, camera, notes
        self._notes.touch()

    def start(self) -> None:
        """Go on from the last event that was written down."""
        after = str(max(self.ids(), default=0))
        options = "--json", "--kind", "event", "--camera", self._camera, "--after", after
        with open(self._notes, "ab") as notes:
            command = [sys.executable, "-m", "irwatch.tools.cli", "listen", self._endpoint, *options]
            self.process = subprocess.Popen(command, stdout=notes)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def ids(self) -> list[int]:
        return [json.loads(line)["id"] for line in self._notes.read_bytes().split(b"\n")[:-1]]

    def has_all_of(self, store: Path) -> bool:
        """Whether every event committed so far arrives, in order and once. The service must be running."""
        with StoreReader(store) as reader:
            last, _ = reader.camera_state(self._camera)
        deadline = time.monotonic() + 60
        while len(self.ids()) < last and time.monotonic() < deadline:
            time.sleep(0.5)
        ids = self.ids()
        whole = 0 < last <= len(ids) and ids == list(range(1, len(ids) + 1))
        print(f"{self._camera}: {'all' if whole else 'NOT all'} of {last} events came once and in order")
        return whole
