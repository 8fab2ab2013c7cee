"""Times as people type them on a command line."""

import re
import time
from contextlib import suppress
from datetime import datetime, timedelta

from ...errors import InputError

_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def parse_span(
    since: str | None, until: str | None, now: float | None = None
) -> tuple[float | None, float | None]:
    """UTC seconds. A time of day is its last occurrence; as `until`, its first one after `since`."""
    now = time.time() if now is None else now
    start = None if since is None else _parse(since, now, after=None)
    end = None if until is None else _parse(until, now, after=start)
    if start is not None and end is not None and end <= start:
        raise InputError(f"--until {until} is not later than --since {since}: swap them")
    return start, end


def _parse(text: str, now: float, after: float | None) -> float:
    text = text.strip()
    if ago := re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhdw])", text):
        return now - float(ago[1]) * _UNIT_SECONDS[ago[2]]
    with suppress(ValueError, OverflowError, OSError):
        if not (clock := re.fullmatch(r"(\d\d?):(\d\d)", text)):
            return datetime.fromisoformat(text).timestamp()
        reference = datetime.fromtimestamp(now if after is None else after)
        moment = reference.replace(hour=int(clock[1]), minute=int(clock[2]), second=0, microsecond=0)
        days = -(moment > reference) if after is None else int(moment <= reference)
        return (moment + timedelta(days=days)).timestamp()
    raise InputError(f"{text!r} is not a time: write 90m, 12h, 7d, 22:00, 2026-03-01 or 2026-03-01T22:00")
