"""`irwatch listen`: print what a running service publishes."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from .socket_options import ClientKey, Endpoints

if TYPE_CHECKING:
    from ...stream.messages import Message

# After this long without a message, say what might be wrong.
_PATIENCE_SECONDS = 5.0


def listen(
    endpoints: Endpoints = None,
    json: Annotated[bool, typer.Option("--json", help="Print every message as a line of JSON.")] = False,
    camera: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this camera.")] = None,
    kind: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help="Only detections, event or status.")
    ] = None,
    after: Annotated[
        int | None, typer.Option(metavar="ID", min=0, help="First fetch the stored events after this id.")
    ] = None,
    until_end: Annotated[bool, typer.Option("--until-end", help="Exit when every camera has ended.")] = False,
    key: ClientKey = None,
) -> None:
    """Print the messages of a running irwatch.

    Without --json it prints each event, and a line whenever the objects in view or a camera's state change.

    \b
    Examples:
      irwatch listen
      irwatch listen tcp://127.0.0.1:5560 --kind event --after 0 --json
    """
    import itertools
    import logging

    import msgspec

    from ...errors import InputError
    from ...stream.sockets.endpoints import DEFAULT_ENDPOINT
    from ...stream.subscriber import Subscriber

    usual = ["detections", "event", "status"]
    kinds = ["event" if name == "events" else name for name in kind or usual]
    if unknown := set(kinds) - set(usual):
        raise InputError(f"--kind {unknown.pop()} cannot be printed: choose from {', '.join(usual)}")
    endpoints = endpoints or [DEFAULT_ENDPOINT]
    said: dict[tuple[str, str], str] = {}
    with Subscriber(
        endpoints, kinds=[*kinds, "status"], cameras=camera, after=after, key=key, until_end=until_end
    ) as subscriber:
        first = subscriber.receive(_PATIENCE_SECONDS)
        if first is None:
            logging.getLogger(__name__).info(
                "Nothing yet from %s. Is irwatch running, and are the camera and key right? Still listening.",
                ", ".join(endpoints),
            )
        for message in itertools.chain([first] if first else [], subscriber):
            if message.kind not in kinds:
                continue
            if json:
                sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
                sys.stdout.buffer.flush()
                continue
            text, subject = _describe(message), (message.camera, message.kind)
            if text != said.get(subject) or message.kind == "event":
                said[subject] = text
                print(f"{_when(message)}  {message.camera}  {text}", flush=True)


def _when(message: "Message") -> str:
    if message.timestamp is None and hasattr(message, "time"):
        return f"{message.time:6.1f} s"
    return f"{datetime.fromtimestamp(message.timestamp or 0):%H:%M:%S}"


def _describe(message: "Message") -> str:
    from ...stream.messages import Event, Status

    if isinstance(message, Event):
        return f"EVENT {message.id}: {message.describe()}"
    if isinstance(message, Status):
        notes = [message.error, message.store_error, None if message.armed else "disarmed"]
        return "; ".join(filter(None, [message.state, *notes]))
    return "in view: " + (", ".join(f"{found.name} {found.track}" for found in message.objects) or "nothing")
