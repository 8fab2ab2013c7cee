"""Chooses the reader for a source."""

import os
from typing import Any

from .files import find_files, read_files
from .options import SourceOptions
from .playback import Playback
from .source import Source


def open_source(spec: str | os.PathLike[str], **keywords: Any) -> Source:
    """Open a file, folder, glob, camera or stream. The keywords are the fields of `SourceOptions`."""
    options = SourceOptions(**keywords)
    name = os.fspath(spec)
    files = find_files(name)
    return Playback(name, files, read_files(files, options.raw), options)
