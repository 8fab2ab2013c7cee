"""Which names users may give to cameras, rules and keys."""

import re

from ..errors import InputError

MAX_NAME_LENGTH = 64


def check_name(name: str, what: str) -> None:
    """Refuse a name that could mean something in a topic, a path, a page or a spreadsheet."""
    if not re.fullmatch(r"\w([\w .-]*[\w-])?", name) or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"{name!r} cannot name a {what}: use up to {MAX_NAME_LENGTH} letters, digits and underscores, "
            "with spaces, dots or hyphens between them"
        )


def name_from(text: str) -> str:
    """The nearest allowed name to any text, such as a file's."""
    return re.sub(r"[^\w .-]+", "_", text)[:MAX_NAME_LENGTH].strip(" .-") or "camera"
