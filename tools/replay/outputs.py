"""Checking the files that a command will write, before it spends time on them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...errors import InputError


def prepare_outputs(outputs: Sequence[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input, a folder or another output. Make the folders they go in."""
    wanted = [output for output in outputs if output]
    inputs = [file for file in inputs if file.exists()]
    for index, output in enumerate(wanted):
        if output.is_dir():
            raise InputError(f"{output} is a folder; give the name of a file to write")
        if output.exists() and any(output.samefile(file) for file in inputs):
            raise InputError(f"{output} is an input and would be overwritten; choose another name")
        if output.resolve() in (other.resolve() for other in wanted[:index] if other.name == output.name):
            raise InputError(f"{output} is given for two outputs; choose a name for each")
    for output in wanted:
        output.parent.mkdir(parents=True, exist_ok=True)
