"""Answers the request socket."""

import logging
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import msgspec
import zmq

from ...errors import InputError
from ..sockets import requests
from ..sockets.endpoints import Endpoint
from ..sockets.requests import NotFound, Refusal
from ..sockets.security import GuardedContext
from ..store.archive import Archive
from ..store.reader import StoreReader
from .worker import Worker

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 8192
_MAX_SEARCHES = 64

_decode = msgspec.json.Decoder(requests.Request).decode
_encode = msgspec.json.encode


def bind_requests(context: GuardedContext, endpoint: Endpoint) -> zmq.Socket:
    # Short queues: an answer can be a whole clip, and a client might never read it.
    return context.bind(zmq.ROUTER, endpoint.requests, maxmsgsize=MAX_REQUEST_BYTES, sndhwm=16, rcvhwm=100)


def serve_requests(
    context: GuardedContext,
    socket: zmq.Socket,
    archive: Archive,
    workers: Mapping[str, Worker],
    done: threading.Event,
) -> None:
    """Searches can take seconds in a large store, so they queue on another thread and hold up no alarm."""
    searches: deque[tuple[list[bytes], Future[list[bytes]]]] = deque()
    with ThreadPoolExecutor(1, "searches") as searcher:
        while not done.is_set():
            context.drop_revoked(socket)
            while searches and searches[0][1].done():
                envelope, search = searches.popleft()
                socket.send_multipart(envelope + search.result())
            if not socket.poll(2 if searches else 50):
                continue
            *envelope, text = socket.recv_multipart()
            try:
                request = _decode(text)
            except (ValueError, RecursionError) as error:
                socket.send_multipart([*envelope, _encode(Refusal("bad_request", str(error)))])
                continue
            if not isinstance(request, requests.AskEvents | requests.AskCounts):
                socket.send_multipart(envelope + _reply(request, archive, workers))
            elif len(searches) < _MAX_SEARCHES:
                searches.append((envelope, searcher.submit(_reply, request, archive, workers)))
            else:
                socket.send_multipart([*envelope, _encode(Refusal("failed", "too many searches: try again"))])
        searcher.shutdown(cancel_futures=True)


def _reply(request: requests.Request, archive: Archive, workers: Mapping[str, Worker]) -> list[bytes]:
    try:
        answer, parts = _answer(request, archive, workers)
    except NotFound as error:
        return [_encode(Refusal("not_found", str(error)))]
    except InputError as error:
        return [_encode(Refusal("bad_request", str(error)))]
    except Exception as error:
        if not isinstance(error, OSError):
            log.exception("A request failed.")
        return [_encode(Refusal("failed", str(error)))]
    return [_encode(answer), *parts]


def _answer(
    request: requests.Request, archive: Archive, workers: Mapping[str, Worker]
) -> tuple[object, list[bytes]]:
    def worker(name: str) -> Worker:
        if name not in workers:
            raise NotFound(f"there is no camera {name!r}; there are {', '.join(workers)}")
        return workers[name]

    match request:
        case requests.AskMissed(camera, after, store, limit):
            return archive.reader_for(store).missed(camera, after, limit), []
        case requests.AskEvents(filter, limit, before):
            return requests.Page(archive.searcher.page(filter, limit, before)), []
        case requests.AskCounts(filter, bucket_seconds):
            return requests.Tally(archive.searcher.counts(filter, bucket_seconds)), []
        case requests.AskCameras():
            cameras = [requests.CameraInfo(one.status(), one.rules.definition) for one in workers.values()]
            return requests.Cameras(cameras), []
        case requests.AskArm(camera, armed):
            worker(camera).arm(armed)
            return {"armed": armed}, []
        case requests.AskExplain(camera, track):
            found, explanation = worker(camera).explain(track)
            names = ["crop", "reconstruction", "occlusion"]
            pictures = [cv2.imencode(".png", getattr(explanation, name))[1].tobytes() for name in names]
            return {"object": found, "parts": names}, pictures
        case _:
            return _about_event(request, archive.reader)


def _about_event(request: requests.AskAboutEvent, store: StoreReader) -> tuple[object, list[bytes]]:
    match request:
        case requests.AskSnapshot(camera, id):
            return {"format": "jpeg"}, [store.snapshot(camera, id)]
        case requests.AskClip(camera, id):
            return {"format": "mp4"}, [store.clip(camera, id).read_bytes()]
        case requests.AskCrop(camera, id):
            crop, box = store.crop(camera, id)
            return requests.Crop(box), [crop]
        case _:
            return store.event(request.camera, request.id), []
