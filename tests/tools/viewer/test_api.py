import json
import time
import tomllib

import cv2
import msgspec
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from irwatch.stream.rules.definitions import CameraRules
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.stream.sockets.publisher import Publisher
from irwatch.tools.benchmarks.staged_camera import staged_service
from irwatch.tools.viewer import pictures, site
from irwatch.tools.viewer.rules_toml import rules_toml

HOSTILE = [
    'say "hi"',
    "it's",
    "<script>alert(1)</script>",
    "../up",
    "a/b",
    "a\\b",
    "#tag",
    "=1+1",
    "..",
    "",
    "x" * 65,
]


def next_picture(viewer, serial=0, shrink=1):
    listing, _, jpeg = viewer.post("/api/pictures", shown={"gate": serial}, shrink=shrink).body.partition(
        b"\n"
    )
    if jpeg:
        return json.loads(listing)[0], cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    return None


def samples(viewer):
    families = text_string_to_metric_families(viewer.get("/metrics").body.decode())
    return {(one.name, one.labels.get("camera")): one for family in families for one in family.samples}


def reference(entry):
    return {"camera": entry["camera"], "id": entry["event"]["id"], "store": entry["event"]["store"]}


def test_a_slow_reader_skips_to_a_fresh_picture(start_site, eventually):
    viewer, _ = start_site("gate")
    first, full = eventually(lambda: next_picture(viewer))
    for _ in range(3):
        time.sleep(1.2)
        asked_at = time.time()
        picture, small = eventually(lambda: next_picture(viewer, first["serial"], shrink=4))
        assert picture["overlay"]["timestamp"] > asked_at - 1
    assert small.shape[1] == full.shape[1] // 4


def test_overlays_are_taken_only_while_someone_looks(start_site, eventually, monkeypatch):
    monkeypatch.setattr(pictures, "IDLE_SECONDS", 1.0)
    wanted, wants = {}, Publisher.wants

    def note(publisher, topic):
        wanted[topic] = wants(publisher, topic)
        return wanted[topic]

    monkeypatch.setattr(Publisher, "wants", note)
    viewer, _ = start_site("gate", "dock")
    eventually(lambda: next_picture(viewer) and wanted[b"overlay/gate/"] and not wanted[b"overlay/dock/"])
    eventually(lambda: not wanted[b"overlay/gate/"])
    time.sleep(1.2)
    asked_at = time.time()
    assert eventually(lambda: next_picture(viewer))[0]["overlay"]["timestamp"] > asked_at - 1


def test_health_and_metrics_follow_the_cameras(start_site, eventually):
    viewer, cameras = start_site("gate", "Tor Süd")
    assert viewer.get("/health")[::2] == (200, b'{"healthy":true,"problems":[]}')
    cameras["gate"].drive(2)
    for name in ("irwatch_events_total", "irwatch_line_crossings_total"):
        eventually(lambda name=name: getattr(samples(viewer).get((name, "gate")), "value", 0) >= 2)
    crossings = samples(viewer)["irwatch_line_crossings_total", "gate"]
    assert (crossings.labels["line"], crossings.labels["direction"]) == ("entrance", "forward")

    cameras["Tor Süd"].online = False
    eventually(lambda: viewer.get("/health").status == 503)
    assert viewer.get("/health").json["problems"] == ["Tor Süd is offline: the cable is cut"]
    now = samples(viewer)
    assert [now["irwatch_camera_up", name].value for name in cameras] == [1, 0]
    assert now["irwatch_frames_total", "gate"].value > 100


def test_a_service_that_is_missing_or_has_ended_is_unhealthy(start_viewer, eventually, tmp_path, monkeypatch):
    monkeypatch.setattr(site, "SILENT_SECONDS", 1.5)
    endpoint = free_endpoint()
    viewer = start_viewer(endpoint)
    assert viewer.get("/health").status == 503
    assert samples(viewer)["irwatch_service_up", None].value == 0
    with staged_service(endpoint, tmp_path / "store", ["gate"]):
        eventually(lambda: viewer.get("/health").status == 200)
    eventually(lambda: viewer.get("/health").json["problems"] == ["gate has ended."])
    eventually(lambda: "No contact" in viewer.get("/health").json["problems"][0])
    with staged_service(endpoint, tmp_path / "store", ["dock"]):
        eventually(lambda: viewer.states() == {"dock": "online"})


def test_events_stay_on_show_after_the_source_has_ended(start_site, eventually, monkeypatch):
    monkeypatch.setattr(site, "SILENT_SECONDS", 1.5)
    viewer, cameras = start_site("gate")
    cameras["gate"].drive()
    eventually(viewer.events)
    cameras["gate"].close()
    eventually(lambda: viewer.states() == {"gate": "ended"})
    time.sleep(2)
    eventually(lambda: viewer.get("/api/cameras").json["problems"] == [] and viewer.events())
    eventually(lambda: next_picture(viewer))


def test_events_of_two_services_page_in_one_order(stack, start_viewer, fill_store, eventually, tmp_path):
    endpoints, start = [], time.time() - 1000
    for name, offsets in {"north": [0, 2, 2, 2, 9, 10, 11], "south": [1, 2, 3, 4, 12]}.items():
        fill_store(tmp_path / name, "gate", [start + offset for offset in offsets])
        endpoints.append(free_endpoint())
        stack.enter_context(staged_service(endpoints[-1], tmp_path / name, ["gate"]))
    viewer = start_viewer(*endpoints, free_endpoint())
    eventually(lambda: len(viewer.states()) == 2)

    found, older = [], "{}"
    while older:
        page = viewer.get("/api/events", limit=3, before=older).json
        found, older = found + page["events"], page["older"]
    assert [round(entry["event"]["timestamp"] - start) for entry in found] == [
        12,
        11,
        10,
        9,
        4,
        3,
        2,
        2,
        2,
        2,
        1,
        0,
    ]
    assert len({(entry["camera"], entry["event"]["id"]) for entry in found}) == 12
    north, south = viewer.states()
    counts = viewer.get("/api/counts", since=start - 1, bucket_seconds=100).json
    assert {row["camera"]: row["count"] for row in counts} == {north: 7, south: 5}
    assert len(viewer.events(camera=south)) == 5


def test_a_correction_replaces_the_last_and_bad_labels_are_refused(start_site, eventually, tmp_path):
    viewer, cameras = start_site("gate")
    cameras["gate"].drive()
    event = reference(eventually(viewer.events)[0])

    def saved():
        return sorted((path.parts[-3], path.suffix) for path in viewer.corrections.rglob("*.*"))

    viewer.post("/api/correction", **event, label="tractor")
    assert (
        viewer.post("/api/correction", **event, label="Tractor", category="vehicle").json["label"]
        == "tractor"
    )
    (picture,) = viewer.corrections.rglob("*.png")
    facts = json.loads(picture.with_suffix(".json").read_text())
    x, y, width, height = facts["box"]
    pixels = cv2.imread(str(picture), cv2.IMREAD_UNCHANGED)
    assert facts["category"] == "vehicle" and pixels[y : y + height, x : x + width].shape == (height, width)

    for label in HOSTILE:
        refusal = viewer.post("/api/correction", **event, label=label)
        assert refusal.status == 400 and repr(label) in refusal.body.decode()
    assert viewer.post("/api/correction", **event | {"store": "another"}, label="van").status == 404
    assert saved() == [("tractor", ".json"), ("tractor", ".png")]
    assert {path.name for path in tmp_path.iterdir()} == {"store", "corrections"}

    viewer.post("/api/correction", **event, label="clutter")
    assert saved() == [("clutter", ".json"), ("clutter", ".png")]
    assert viewer.events()[-1]["correction"] == "clutter"
    viewer.post("/api/correction", **event, label=None)
    assert list(viewer.corrections.iterdir()) == []


def test_bad_requests_get_a_plain_refusal(start_site, caplog):
    viewer, _ = start_site("gate")
    square = [[0, 0], [9, 0], [9, 9]]
    refusals = [
        *(
            viewer.post("/api/toml", camera="gate", rules={"zones": {name: {"polygon": square}}})
            for name in HOSTILE
        ),
        *(viewer.get("/api/events", **{key: "-1x"}) for key in ["limit", "type", "since", "before"]),
        *(viewer.get("/api/counts", bucket_seconds=value) for value in ["0", "nan"]),
        viewer.get("/api/snapshot", camera="gate", id=10**30, store="x"),
        viewer.post("/api/pictures", shown={"gate": 0}, shrink=3),
        viewer.post("/api/arm", camera="gate"),
        *(
            viewer.send("POST", "/api/arm", body, {"Content-Type": "application/json"})
            for body in [b"{", b"\xff", b""]
        ),
    ]
    assert {(one.status, one.headers.get_content_type()) for one in refusals} == {(400, "text/plain")}
    for name in HOSTILE:
        assert viewer.events(camera=name, category=name) == []
        assert viewer.get("/api/snapshot", camera=name, id=1, store=name).status == 404
    too_long = {"Content-Type": "application/json", "Content-Length": "1000001"}
    assert viewer.send("POST", "/api/arm", headers=too_long).status == 413
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


@pytest.mark.parametrize("camera", ["gate", "Tor Süd", "cam.1"])
def test_the_toml_reads_back_as_the_same_rules(camera):
    square = [[0, 0], [10.5, 0], [10, 10], [0, 10]]
    table = {
        "ignore": [square],
        "zones": {"back yard": {"polygon": square, "loiter_seconds": 30, "labels": ['a"\\b\n', "é"]}},
        "lines": {"1.a": {"points": [[1, 2], [3, 4]], "direction": "forward", "hours": "22:00-06:00"}},
        "parking": {"anywhere": {}},
    }
    text = rules_toml(camera, msgspec.convert(table, CameraRules))
    assert tomllib.loads(f'[cameras."{camera}"]\n{text}') == {"cameras": {camera: table}}
