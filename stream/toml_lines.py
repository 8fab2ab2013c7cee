"""Finding the line of a key in a TOML file, which tomllib does not keep."""

import re
import tomllib
from pathlib import Path
from typing import Any

_MAX_PARSED_BYTES = 5_000_000


def place(path: Path, key: str) -> str:
    """Such as "gate.toml, line 12: actors[1].speed". For a key that is absent, the line of its table."""
    steps = [int(index) if index else name for index, name in re.findall(r"\[(\d+)\]|([^.\[]+)", key)]
    line = _find_line(path.read_text(encoding="utf-8-sig"), steps) if path.is_file() else None
    return f"{path}, line {line}: {key}" if line else f"{path}: {key}"


def _find_line(text: str, steps: list[str | int]) -> int | None:
    """Parse one statement more at a time, until the key is there."""
    lines = text.split("\n")
    budget = _MAX_PARSED_BYTES
    found, deepest, start = None, 0, 1
    for number in range(1, len(lines) + 1):
        head = "\n".join(lines[:number])
        budget -= len(head)
        if budget < 0:
            return None
        try:
            depth = _depth(tomllib.loads(head), steps)
        except tomllib.TOMLDecodeError:
            continue
        if depth > deepest:
            found, deepest = start, depth
        if depth == len(steps):
            break
        start = number + 1
    return found


def _depth(node: Any, steps: list[str | int]) -> int:
    for depth, step in enumerate(steps):
        try:
            node = node[step]
        except (LookupError, TypeError):
            return depth
    return len(steps)
