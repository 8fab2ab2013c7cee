import http.client
import json
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import pytest

from irwatch.stream.config import ViewerConfig
from irwatch.stream.messages import DetectedObject, Event
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.stream.store.writer import EventStore
from irwatch.tools.benchmarks.staged_camera import staged_service
from irwatch.tools.viewer import serve_viewer


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Viewer:
    """A running viewer, as a program without a browser meets it."""

    def __init__(self, url, corrections=None):
        self.url, self.corrections = url, corrections

    def send(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(urlsplit(self.url).netloc, timeout=60)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, path, headers=None, **query):
        return self.send("GET", f"{path}?{urlencode(query)}", headers=headers)

    def post(self, path, headers=None, **body):
        return self.send(
            "POST", path, json.dumps(body), {"Content-Type": "application/json", **(headers or {})}
        )

    def states(self):
        return {camera["key"]: camera["state"] for camera in self.get("/api/cameras").json["cameras"]}

    def events(self, **query):
        return self.get("/api/events", **query).json["events"]


@pytest.fixture(scope="session")
def viewer_at():
    return Viewer


@pytest.fixture(autouse=True)
def no_password_from_outside(monkeypatch):
    monkeypatch.delenv("IRWATCH_VIEWER_PASSWORD", raising=False)


@pytest.fixture
def start_viewer(stack, tmp_path):
    def start(*endpoints, key=None, trusted_network=False, **settings):
        config = ViewerConfig(**{"port": 0, "corrections": tmp_path / "corrections", **settings})
        url = stack.enter_context(serve_viewer(endpoints or [free_endpoint()], config, key, trusted_network))
        return Viewer(url, config.corrections)

    return start


@pytest.fixture
def start_site(stack, tmp_path, start_viewer, eventually):
    """Starts staged cameras and a viewer of them. The store is tmp_path/store."""

    def start(*names):
        endpoint = free_endpoint()
        cameras = stack.enter_context(staged_service(endpoint, tmp_path / "store", list(names)))
        viewer = start_viewer(endpoint)
        eventually(lambda: viewer.states() == dict.fromkeys(names, "online"))
        viewer.endpoint = endpoint
        return viewer, cameras

    return start


@pytest.fixture(scope="session")
def fill_store():
    """Stores an event for each timestamp, before a service opens the folder."""

    def fill(folder, camera, timestamps, category="person", label=None):
        found = DetectedObject(1, (10, 10, 20, 40), category, label, 0.9, True)
        fields = {"camera": camera, "run": "earlier", "type": "zone_entered", "rule": "yard", "object": found}
        with EventStore(folder) as store:
            store.add([(Event(**fields, frame=0, time=0, timestamp=at), None) for at in timestamps])

    return fill
