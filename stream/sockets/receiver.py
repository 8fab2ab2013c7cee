"""The thread behind a `Subscriber`. It owns the sockets, and reads on while the user's code is busy."""

import logging
import threading
import time
from collections import deque
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
import zmq

from ..messages import SCHEMA, Detections, Event, Message, Overlay, Picture, Status, topic
from .endpoints import Endpoint
from .event_order import EventOrder, Series, last_events
from .keys import Key
from .requests import AskMissed, Missed, Refusal
from .security import connect_client

log = logging.getLogger(__name__)

# With this many unread, the sockets are left to fill, so memory is bounded and a recording can wait.
_UNREAD = 1000
# How long a service that has ended may take to fill a last gap.
_LAST_ANSWER_SECONDS = 3.0

_decode = msgspec.json.Decoder(Detections | Event | Status | Overlay).decode


class Inbox:
    """What is ready for the user: messages in order, and each camera's newest picture."""

    def __init__(self) -> None:
        self.closed = False
        self._changed = threading.Condition()
        self._messages: deque[Message] = deque()
        self._pictures: dict[str, Picture] = {}
        self._pictures_turn = False

    @property
    def full(self) -> bool:
        return len(self._messages) >= _UNREAD

    def put(self, message: Message) -> None:
        with self._changed:
            if isinstance(message, Picture):
                self._pictures[message.camera] = message
            else:
                self._messages.append(message)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def wait(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._messages or self._pictures or self.closed, timeout)

    def take(self) -> Message | None:
        with self._changed:
            # They take turns, so that neither starves the other; but the closing status comes last.
            self._pictures_turn = not self._pictures_turn or self.closed
            if self._pictures and (self._pictures_turn or not self._messages):
                return self._pictures.pop(next(iter(self._pictures)))
            return self._messages.popleft() if self._messages else None


@dataclass(eq=False)
class _Link:
    """The sockets to one service, and which of its cameras are still running."""

    endpoint: Endpoint
    messages: zmq.Socket
    requests: zmq.Socket
    pictures: zmq.Socket
    running: set[str] | None = None
    ending: list[tuple[float, Status]] = field(default_factory=list)
    complained: bool = False


class Receiver(threading.Thread):
    def __init__(
        self,
        endpoints: list[Endpoint],
        key: Key | None,
        kinds: Collection[str],
        cameras: Collection[str] | None,
        order: EventOrder,
        until_end: bool,
    ) -> None:
        super().__init__(name="irwatch subscriber", daemon=True)
        self.inbox = Inbox()
        self._kinds, self._cameras, self._order, self._until_end = kinds, cameras, order, until_end
        self._began = time.monotonic()
        self._links = [self._connect(endpoint, key) for endpoint in endpoints]
        self._link_of: dict[Series, _Link] = {}

    def run(self) -> None:
        try:
            while not self.inbox.closed and not (self._until_end and self._all_ended()):
                self._read()
                self._ask()
        finally:
            self.inbox.close()
            for link in self._links:
                for socket in (link.messages, link.requests, link.pictures):
                    socket.close()

    def stop(self) -> None:
        self.inbox.close()
        if threading.current_thread() is not self:
            self.join()

    def _connect(self, endpoint: Endpoint, key: Key | None) -> _Link:
        messages = connect_client(zmq.SUB, endpoint, key)
        requests = connect_client(zmq.DEALER, endpoint.requests, key, sndhwm=100)
        pictures = connect_client(zmq.SUB, endpoint.pictures, key, rcvhwm=16)
        # Status is always needed: it shows gaps and the end. It comes last, as the service replies to it.
        for kind in [*(kind for kind in self._kinds if kind != "status"), "status"]:
            for prefix in [topic(kind, camera) for camera in self._cameras or ()] or [topic(kind)]:
                (pictures if kind == "overlay" else messages).subscribe(prefix)
        return _Link(endpoint, messages, requests, pictures)

    def _read(self) -> None:
        readers = {link.pictures: (link, self._on_message) for link in self._links}
        if not self.inbox.full:
            readers |= {link.messages: (link, self._on_message) for link in self._links}
            readers |= {link.requests: (link, self._on_answer) for link in self._links}
        for socket, _ in zmq.zmq_poll(
            [(socket, zmq.POLLIN) for socket in readers], 5 if self.inbox.full else 50
        ):
            link, handle = readers[socket]
            with suppress(zmq.Again):
                for _ in range(100):
                    try:
                        handle(link, socket.recv_multipart(zmq.DONTWAIT))
                    except (ValueError, IndexError) as error:
                        if not link.complained:
                            log.warning(
                                "Skipping what %s sends that cannot be read: %s", link.endpoint, error
                            )
                        link.complained = True

    def _on_message(self, link: _Link, parts: list[bytes]) -> None:
        message = _decode(parts[1])
        if message.schema > SCHEMA:
            raise ValueError("it comes from a newer irwatch; upgrade this one")
        if isinstance(message, Event):
            self._link_of[message.store, message.camera] = link
            self._deliver(self._order.event(message))
        elif isinstance(message, Status):
            self._on_status(link, message)
        elif isinstance(message, Overlay):
            self._deliver([Picture(**msgspec.structs.asdict(message), jpeg=parts[2])])
        else:
            self._deliver([message])

    def _on_status(self, link: _Link, status: Status) -> None:
        if "event" in self._kinds:
            self._link_of |= dict.fromkeys(last_events(status), link)
            self._order.status(status, time.monotonic() - self._began)
        if link.running is None:
            link.running = {name for name in status.cameras if not self._cameras or name in self._cameras}
        if self._until_end and status.state == "ended":
            if status.camera in link.running:
                link.running.remove(status.camera)
                link.ending.append((time.monotonic() + _LAST_ANSWER_SECONDS, status))
        else:
            self._deliver([status])

    def _on_answer(self, link: _Link, parts: list[bytes]) -> None:
        question, answer = msgspec.json.decode(parts[0], type=AskMissed), parts[2]
        series = question.store or "", question.camera
        error = msgspec.json.decode(answer, type=Refusal).error
        if series in self._link_of and error in (None, "not_found"):
            missed = None if error else msgspec.json.decode(answer, type=Missed)
            self._deliver(self._order.answer(series, question.after, missed))

    def _ask(self) -> None:
        now = time.monotonic()
        if self.inbox.full:
            for link in self._links:  # The wait is the user's doing, not the service's.
                link.ending = [(now + _LAST_ANSWER_SECONDS, status) for _, status in link.ending]
            return
        for (store, camera), after in self._order.questions(now):
            question = msgspec.json.encode(AskMissed(camera, after, store))
            with suppress(zmq.Again):
                # The first copy is the envelope, which comes back and says what the answer is to.
                self._link_of[store, camera].requests.send_multipart([question, b"", question], zmq.DONTWAIT)
        for series in self._order.unanswered():
            port = self._link_of[series].endpoint.requests
            self._deliver(self._order.give_up(series, f"were missed, and {port} does not answer"))

    def _all_ended(self) -> bool:
        """Deliver each closing status once the events before it are in, and say whether all have come."""
        for link in self._links:
            for deadline, status in list(link.ending):
                gaps = [series for series in last_events(status) if self._order.has_gap(series)]
                if gaps and time.monotonic() < deadline:
                    continue
                for series in gaps:
                    self._deliver(self._order.give_up(series, "were missed, and the service has ended"))
                link.ending.remove((deadline, status))
                self._deliver([status])
        return all(link.running == set() and not link.ending for link in self._links)

    def _deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.kind in self._kinds:
                self.inbox.put(message)
