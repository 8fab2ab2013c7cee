"""What the page, Prometheus and a health check can ask of the viewer."""

import mimetypes
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_type_hints

import msgspec
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...errors import InputError
from ...stream.messages import CATEGORIES, EventType, StoredEvent
from ...stream.rules.definitions import CameraRules
from ...stream.sockets.requests import EventFilter, Id, Limit, NotFound
from .corrections import Corrections
from .metrics import SiteMetrics
from .pictures import Pictures, shrunk
from .rules_toml import rules_toml
from .site import Service, Site

MAX_REQUEST_BYTES = 1_000_000

Shrink = Literal[1, 2, 4, 8]


class OfCamera(Struct):
    camera: str


class OfTrack(OfCamera):
    track: Id


class OfEvent(OfCamera):
    id: Id
    store: str


class Snapshot(OfEvent):
    shrink: Shrink = 1


class Correction(OfEvent):
    label: str | None
    """None withdraws the correction."""
    category: str | None = None


class Arming(OfCamera):
    armed: bool


class Drawing(OfCamera):
    rules: CameraRules


class Screens(Struct):
    shown: dict[str, int]
    shrink: Shrink = 1


class Search(Struct):
    camera: str | None = None
    type: EventType | None = None
    category: str | None = None
    since: float | None = None
    until: float | None = None
    limit: Limit = 50
    before: str = "{}"
    """The `older` of the page before."""
    bucket_seconds: float = 3600


class Api:
    """A method's `query` is filled from the address of a GET, or from the JSON body of a POST."""

    def __init__(self, site: Site, pictures: Pictures, corrections: Corrections) -> None:
        self._site, self._pictures, self._corrections = site, pictures, corrections
        self._categories = dict.fromkeys(CATEGORIES)

    def app(self) -> Starlette:
        # Windows' registry may call scripts plain text, which browsers refuse to run.
        mimetypes.add_type("text/javascript", ".js")
        reads = self.cameras, self.rules, self.explanation, self.events, self.counts
        event_reads = self.event, self.snapshot, self.clip
        posts = self.pictures, self.arm, self.correction, self.toml
        routes = [
            *(_route("GET", "/", answer) for answer in (self.health, self.metrics)),
            *(_route("GET", "/api/", answer) for answer in (*reads, *event_reads)),
            *(_route("POST", "/api/", answer) for answer in posts),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
        ]
        # On a slow link, every byte of JSON delays a picture.
        media = ("application/octet-stream", "image/jpeg", "video/mp4")
        compression = Middleware(GZipMiddleware, compresslevel=1, exclude_content_types=media)
        return Starlette(routes=routes, middleware=[compression], max_body_size=MAX_REQUEST_BYTES)

    def health(self) -> Response:
        problems = self._site.problems(every_camera_due=True)
        return _json({"healthy": not problems, "problems": problems}, 503 if problems else 200)

    def metrics(self) -> Response:
        return Response(generate_latest(SiteMetrics(self._site)), media_type=CONTENT_TYPE_LATEST)

    def cameras(self) -> Response:
        cameras = [
            {
                "key": camera.key,
                "title": self._site.title(camera),
                "state": camera.state,
                "status": camera.status,
                "last_event": camera.service.last_events.get(camera.name),
            }
            for camera in self._site.cameras()
        ]
        problems, categories = self._site.problems(every_camera_due=False), list(self._categories)
        return _json(
            {"cameras": cameras, "problems": problems, "categories": categories, "timestamp": time.time()}
        )

    def pictures(self, query: Screens) -> Response:
        """A line of JSON that lists the pictures, and then their JPEGs."""
        listing, jpegs = [], []
        for camera, (serial, _, picture) in self._pictures.next(query.shown).items():
            overlay = msgspec.structs.asdict(picture)
            jpegs.append(shrunk(overlay.pop("jpeg"), query.shrink))
            listing.append({"camera": camera, "serial": serial, "size": len(jpegs[-1]), "overlay": overlay})
        # Small pictures are mostly headers, so this type is one that gets compressed.
        kind = "application/octet-stream" if query.shrink == 1 else "application/x-small-pictures"
        return Response(b"".join([msgspec.json.encode(listing), b"\n", *jpegs]), media_type=kind)

    def explanation(self, query: OfTrack) -> Response:
        service, camera = self._site.locate(query.camera)
        return _json(service.client.explain(camera, query.track)[1])

    def arm(self, query: Arming) -> Response:
        service, camera = self._site.locate(query.camera)
        service.client.arm(camera, query.armed)
        return _json({})

    def rules(self, query: OfCamera) -> Response:
        service, camera = self._site.locate(query.camera)
        known = {info.status.camera: info.rules for info in service.client.cameras()}
        return _json(known.get(camera, CameraRules()))

    def toml(self, query: Drawing) -> Response:
        return _json({"toml": rules_toml(self._site.locate(query.camera)[1], query.rules)})

    def events(self, query: Search) -> Response:
        """The newest events of all services together. Each service has its own place in `before`."""
        places = msgspec.json.decode(query.before, type=dict[str, tuple[float, int]])
        found = [
            (service, event)
            for service, filter in self._searches(query)
            for event in service.client.events(filter, query.limit, places.get(service.endpoint))
        ]
        page = sorted(found, key=lambda pair: pair[1].timestamp or 0, reverse=True)[: query.limit]
        places |= {service.endpoint: (event.timestamp or 0, event.number) for service, event in page}
        self._categories |= dict.fromkeys(event.object.category for _, event in page if event.object)
        labels = self._corrections.labels_of([event for _, event in page])
        events = [
            {
                "camera": service.key_of(event.camera),
                "event": event,
                "words": event.describe(),
                "correction": label,
            }
            for (service, event), label in zip(page, labels, strict=True)
        ]
        older = msgspec.json.encode(places).decode() if len(page) == query.limit else None
        return _json({"events": events, "older": older})

    def counts(self, query: Search) -> Response:
        counts = [
            msgspec.structs.replace(count, camera=service.key_of(count.camera))
            for service, filter in self._searches(query)
            for count in service.client.counts(filter, query.bucket_seconds)
        ]
        return _json(counts)

    def event(self, query: OfEvent) -> Response:
        return _json(self._event(query)[1])

    def snapshot(self, query: Snapshot) -> Response:
        service, event = self._event(query)
        jpeg = shrunk(service.client.snapshot(event.camera, event.id), query.shrink)
        return Response(jpeg, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

    def clip(self, query: OfEvent) -> Response:
        service, event = self._event(query)
        return Response(service.client.clip(event.camera, event.id), media_type="video/mp4")

    def correction(self, query: Correction) -> Response:
        service, event = self._event(query)
        if event.object is None:
            raise InputError(f"event {event.id} has no object whose label could be corrected")
        if query.label is None:
            self._corrections.withdraw(event)
        else:
            self._corrections.save(
                event, query.label, query.category, *service.client.crop(event.camera, event.id)
            )
        return _json(
            {"folder": str(self._corrections.folder), "label": self._corrections.labels_of([event])[0]}
        )

    def _event(self, query: OfEvent) -> tuple[Service, StoredEvent]:
        service, camera = self._site.locate(query.camera)
        event = service.client.event(camera, query.id)
        # Ids start again in another store, and a page may stay open across the change.
        if event.store != query.store:
            raise NotFound(f"event {query.id} is from a store that irwatch no longer uses")
        return service, event

    def _searches(self, query: Search) -> list[tuple[Service, EventFilter]]:
        """Whom to ask what. Silent services are left out, so that they don't hold up the others."""
        filter = EventFilter(type=query.type, category=query.category, since=query.since, until=query.until)
        if query.camera is not None:
            service, camera = self._site.locate(query.camera)
            return [(service, msgspec.structs.replace(filter, camera=camera))]
        heard = [service for service in self._site.services if service.heard]
        return [(service, filter) for service in heard]


def _route(method: str, folder: str, answer: Callable[..., Response]) -> Route:
    kind = get_type_hints(answer).get("query")

    async def respond(request: Request) -> Response:
        try:
            if method == "POST":
                # Another site's form cannot send this type.
                if request.headers.get("content-type", "").partition(";")[0] != "application/json":
                    return PlainTextResponse("Send application/json.", 415)
                queries = [msgspec.json.decode(await request.body(), type=kind)]
            else:
                queries = [msgspec.convert(dict(request.query_params), kind, strict=False)] if kind else []
            return await run_in_threadpool(answer, *queries)
        except msgspec.ValidationError as error:
            return PlainTextResponse(re.sub(r" - at `\$\.rules.*", "", str(error)), 400)
        except (InputError, msgspec.DecodeError, UnicodeError, RecursionError, ClientDisconnect) as error:
            return PlainTextResponse(str(error), 400)
        except NotFound as error:
            return PlainTextResponse(str(error), 404)
        except OSError as error:
            return PlainTextResponse(str(error), 503)

    return Route(folder + answer.__name__, respond, methods=[method])


def _json(content: Any, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")
