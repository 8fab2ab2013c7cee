"""Calls the functions of peers/ in their own environment, whose interpreter IRWATCH_PEERS names."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...errors import InputError


class Peers:
    """One process, which lives for a `with` block and works only while it is being waited for."""

    def __enter__(self) -> Self:
        python = os.environ.get("IRWATCH_PEERS", "")
        if not Path(python).is_file():
            raise InputError(
                f"IRWATCH_PEERS is {python or 'not set'}; run `make peers` and name .venv-peers/bin/python"
            )
        self._folder = tempfile.TemporaryDirectory()
        self._process = subprocess.Popen(
            [Path(python).absolute(), "-m", "peers"],
            cwd=Path(__file__).parent,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *exception: object) -> None:
        self._process.communicate()
        self._folder.cleanup()

    def share(self, array: np.ndarray) -> str:
        """A file from which the peers can load the array, until the next one is shared."""
        path = os.path.join(self._folder.name, "shared.npy")
        np.save(path, array)
        return path

    def call(self, function: str, *arguments: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps([function, *arguments]), file=self._process.stdin, flush=True)
        if answer := self._process.stdout.readline():
            return json.loads(answer)
        raise InputError(f"the peers' {function} failed with the error above; is their environment whole?")
