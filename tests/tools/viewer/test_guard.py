import base64
import socket
import ssl
import subprocess
import urllib.request
from urllib.parse import urlsplit

import pytest

from irwatch.errors import InputError
from irwatch.stream.config import ViewerConfig
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.stream.sockets.keys import allow_client
from irwatch.stream.sockets.security import Security
from irwatch.tools.benchmarks.staged_camera import staged_service
from irwatch.tools.viewer.guard import GUESSES_PER_MINUTE

PASSWORD = "p@ss:wörd #1"


def login(password):
    return {"Authorization": "Basic " + base64.b64encode(f"guard:{password}".encode()).decode()}


def test_the_default_address_is_loopback(start_viewer):
    assert ViewerConfig().host == urlsplit(start_viewer().url).hostname == "127.0.0.1"


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"host": "::"},
        {"host": ""},
        {"host": "*", "password": ""},
        {"host_names": ["proxy.example"]},
    ],
)
def test_reach_beyond_the_machine_needs_a_password(start_viewer, settings):
    with pytest.raises(InputError, match="needs a password"):
        start_viewer(**settings)


def test_a_trusted_network_needs_none(start_viewer):
    viewer = start_viewer(host_names=["Proxy.example"], trusted_network=True)
    assert viewer.get("/", {"Host": "proxy.example:443"}).status == 200


def test_a_short_password_is_refused_without_being_shown(start_viewer):
    with pytest.raises(InputError, match="too short") as refusal:
        start_viewer(password="1234")
    assert "1234" not in str(refusal.value)


def test_the_password_guards_every_path(start_viewer, monkeypatch):
    monkeypatch.setenv("IRWATCH_VIEWER_PASSWORD", PASSWORD)
    viewer = start_viewer()
    for path in ["/", "/main.js", "/api/cameras", "/api/snapshot", "/metrics", "/health", "/missing"]:
        for headers in [
            {},
            login("wrong"),
            login(""),
            {"Authorization": "Basic é"},
            {"Authorization": "Bearer x"},
        ]:
            assert viewer.get(path, headers).status == 401
        assert viewer.get(path, login(PASSWORD)).status not in (401, 429)
    assert viewer.post("/api/arm", camera="gate", armed=False).status == 401


def test_guessing_is_slowed(start_viewer):
    viewer = start_viewer(password=PASSWORD)
    # Twice the allowance, since it is renewed when a minute turns.
    answers = [viewer.get("/", login(f"guess {n}")).status for n in range(2 * GUESSES_PER_MINUTE + 1)]
    assert answers[:GUESSES_PER_MINUTE] == [401] * GUESSES_PER_MINUTE
    assert 429 in answers


def test_only_known_host_names_are_answered(start_viewer):
    viewer = start_viewer()
    known = ["localhost:8560", "LOCALHOST", "127.0.0.1", "[::1]:8560"]
    unknown = ["other.example", "localhost.other.example", "127.0.0.1.other.example:80", "", "[broken"]
    answers = {host: viewer.get("/api/cameras", {"Host": host}).status for host in known + unknown}
    assert answers == dict.fromkeys(known, 200) | dict.fromkeys(unknown, 421)


def test_other_pages_cannot_disarm(start_site):
    viewer, _ = start_site("gate")
    for origin in ["http://other.example", "null", "http://127.0.0.1:1", viewer.url[:-1] + ".other.example"]:
        assert viewer.post("/api/arm", {"Origin": origin}, camera="gate", armed=False).status == 403
    assert viewer.post("/api/arm", {"Content-Type": "text/plain"}, camera="gate", armed=False).status == 415
    assert viewer.get("/api/arm", camera="gate", armed="false").status == 404
    assert viewer.get("/api/cameras").json["cameras"][0]["status"]["armed"]
    assert viewer.post("/api/arm", {"Origin": viewer.url[:-1]}, camera="gate", armed=False).status == 200


def test_other_pages_can_link_but_not_embed(start_viewer):
    viewer = start_viewer()
    assert viewer.get("/icon.svg", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}).status == 403
    page = viewer.get("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert page.status == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_only_the_page_is_served_as_files(start_viewer):
    viewer = start_viewer()
    assert [viewer.get(path).status for path in ["/main.js", "/../guard.py", "/%2e%2e/guard.py"]] == [
        200,
        404,
        404,
    ]


def test_a_port_in_use_is_named(start_viewer):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}: .*choose another"):
            start_viewer(port=port)


def test_https(start_viewer, program, tmp_path):
    certificate, key = tmp_path / "viewer.crt", tmp_path / "viewer.key"
    with pytest.raises(InputError, match=r"viewer\.crt"):
        start_viewer(certificate=certificate, private_key=key)
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=viewer -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    viewer = start_viewer(certificate=certificate, private_key=key)
    trust = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    with urllib.request.build_opener(urllib.request.ProxyHandler({}), trust).open(
        viewer.url, timeout=60
    ) as page:
        assert viewer.url.startswith("https://") and b"irwatch" in page.read()


def test_a_viewer_without_an_allowed_key_gets_nothing(stack, start_viewer, eventually, tmp_path):
    allowed, foreign = allow_client(tmp_path / "keys", "desk"), allow_client(tmp_path / "other", "desk")
    endpoint, security = free_endpoint(), Security(keys=tmp_path / "keys")
    cameras = stack.enter_context(staged_service(endpoint, tmp_path / "store", ["gate"], security))
    strangers = [start_viewer(endpoint), start_viewer(endpoint, key=foreign)]
    insider = start_viewer(endpoint, key=allowed)
    cameras["gate"].drive()
    eventually(insider.events)
    for stranger in strangers:
        assert stranger.states() == {}
        assert stranger.events() == []
        assert "No contact" in stranger.get("/health").json["problems"][0]
