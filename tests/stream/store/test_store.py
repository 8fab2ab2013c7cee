import csv
import io
import os
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest

from irwatch.errors import InputError
from irwatch.stream.messages import DetectedObject, Event
from irwatch.stream.sockets.requests import EventFilter, NotFound
from irwatch.stream.store import export
from irwatch.stream.store.clips import Clipper
from irwatch.stream.store.reader import StoreReader
from irwatch.stream.store.writer import EventStore, Evidence


def event(camera="gate", timestamp=1000.0, label="car", type="appeared"):
    found = DetectedObject(1, (1, 2, 3, 4), "vehicle", label, 0.9, True)
    return Event(camera=camera, run="r", type=type, frame=0, time=0, timestamp=timestamp, object=found)


@pytest.fixture
def store(tmp_path):
    with EventStore(tmp_path / "a store #1 é") as store:
        yield store


def add(store, *events, evidence=None):
    return store.add([(one, evidence) for one in events])


def test_ids_are_consecutive_per_camera_across_restarts_and_expiry(store):
    assert [one.id for one in add(store, event(), event("yard"), event())] == [1, 1, 2]
    store.prune(keep_seconds=-1, max_bytes=1e9)
    with EventStore(store.folder) as again:
        (added,) = add(again, event())
        assert (added.id, added.store, added.stored) == (3, store.id, True)
        missed = again.missed("gate", after=0)
    assert (missed.expired, missed.events, missed.last_event) == (2, [added], 3)


def test_pages_and_filters_agree_with_a_plain_list(store):
    rng = np.random.default_rng(0)
    choices = [
        (str(rng.choice(["a", "b"])), float(rng.integers(20)), str(rng.choice(["car", "van"])))
        for _ in range(2500)
    ]
    added = add(store, *(event(*choice) for choice in choices))
    for filter in [EventFilter(), EventFilter(camera="a", label="van", since=5, until=15)]:
        wanted = [
            (one.camera, one.id)
            for one in sorted(added, key=lambda one: one.timestamp)
            if filter == EventFilter()
            or (one.camera == "a" and one.object.label == "van" and 5 <= one.timestamp < 15)
        ]
        paged, before = [], None
        while page := store.page(filter, 97, before):
            paged, before = paged + page, (page[-1].timestamp, page[-1].number)
        assert [(one.camera, one.id) for one in paged] == wanted[::-1]
        assert [(one.camera, one.id) for one in store.everything(filter)] == wanted
        assert sum(count.count for count in store.counts(filter, 5)) == len(wanted)
    assert {count.start for count in store.counts(filter, 5)} == {5, 10}


@pytest.mark.parametrize(
    ("filter", "found"),
    [
        (EventFilter(label="car", type="parked"), 0),
        (EventFilter(category="vehicle"), 10),
        (EventFilter(camera="gate", until=5000), 10),
        (EventFilter(), 10),
    ],
)
@pytest.mark.parametrize("before", [None, (3000.0, 3001)])
def test_a_page_takes_less_work_than_a_step_for_each_stored_event(store, filter, found, before):
    sorts = [("car", "appeared"), ("van", "parked")]
    add(store, *(event("gate", float(number), *sorts[number % 2]) for number in range(6000)))
    steps = []
    with store._database.transaction() as connection:
        connection.set_progress_handler(lambda: steps.append(1), 1)
    assert len(store.page(filter, 10, before)) == found
    assert len(steps) < 2000


@pytest.mark.parametrize(
    "label", ["=1+1", "-2", " @sum", "x'; DROP TABLE events; --", '<script>"#,\n', "../up"]
)
def test_labels_stay_text_in_queries_and_spreadsheets(store, label):
    add(store, event(label=label), event())
    (found,) = store.page(EventFilter(label=label))
    file = io.BytesIO()
    export.write_csv([found], export.EVENT_COLUMNS, file, "utf-8")
    (row,) = csv.DictReader(io.StringIO(file.getvalue().decode()))
    assert row["label"] == ("'" + label if label.strip()[0] in "=-@" else label)


def test_retention_takes_the_oldest_and_touches_only_its_own_files(store):
    for _ in range(20):
        (added,) = add(store, event(), evidence=Evidence(bytes(50_000)))
        store.add_clip("gate", {added.id: 5}, bytes(50_000))
    strangers = [store.folder / "notes.txt", store.folder / "clips" / "1.mp4"]
    for file in strangers:
        file.write_text("mine")
    while store.prune(keep_seconds=3600, max_bytes=1_000_000):
        pass
    assert 800_000 < store.size() <= 1_000_000
    kept = [one.id for one in store.everything()]
    assert kept == list(range(21 - len(kept), 21))
    assert sorted((store.folder / "clips").iterdir()) == sorted(
        [strangers[1], *(store.clip("gate", id) for id in kept)]
    )
    assert strangers[0].exists()
    with pytest.raises(NotFound):
        store.snapshot("gate", 1)


def test_a_clock_that_jumps_ahead_expires_nothing(store, monkeypatch):
    add(store, event())
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert not store.prune(keep_seconds=3600, max_bytes=1e9)


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's folders private by other means")
def test_a_store_is_private(store):
    add(store, event())
    store.add_clip("gate", {1: 5}, b"video")
    assert {path.stat().st_mode & 0o077 for path in [store.folder, *store.folder.rglob("*")]} == {0}


@pytest.mark.parametrize(
    ("change", "complaint"), [("user_version = 2", "newer irwatch"), ("application_id = 5", "not an irwatch")]
)
def test_other_databases_are_refused(store, change, complaint):
    with closing(sqlite3.connect(store.folder / "events.db")) as connection:
        connection.execute(f"PRAGMA {change}")
    with pytest.raises(InputError, match=complaint):
        EventStore(store.folder)


def test_a_file_that_is_no_database_is_left_as_it_is(tmp_path):
    (tmp_path / "events.db").write_text("my notes " * 100)
    with pytest.raises(OSError, match="not a database"):
        EventStore(tmp_path)
    assert (tmp_path / "events.db").read_text() == "my notes " * 100


def test_a_store_of_the_first_release_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "version-1", tmp_path / "store")
    with StoreReader(folder) as reader:
        (found,) = reader.page()
        assert (found.id, found.describe(), found.clip) == (1, "pickup entered yard, engine warm", "ready")
        assert reader.snapshot("gate", 1).startswith(b"\xff\xd8")
        assert reader.crop("gate", 1)[0].startswith(b"\x89PNG")
        assert b"ftyp" in reader.clip("gate", 1).read_bytes()
    with EventStore(folder) as store:
        assert add(store, event())[0].id == 2


def test_clips_start_five_seconds_early_and_near_events_share_one():
    clips = []
    clipper = Clipper(lambda offsets, video: clips.append((offsets, video)))
    marks = {210: (1, 20.0), 230: (2, 23.0), 550: (3, 55.0)}  # The first is marked a second late.
    for index in range(570):
        clipper.add(np.full((32, 48, 3), index // 10 * 4, np.uint8), index / 10)
        if index in marks:
            clipper.mark(*marks[index])
    clipper.cut()
    assert [list(offsets) for offsets, _ in clips] == [[1, 2], [3]]
    for (offsets, video), (id, moment, end) in zip(clips, [(1, 20, 28), (3, 55, 56.9)], strict=True):
        with av.open(io.BytesIO(video)) as file:
            frames = list(file.decode(video=0))
        assert 5 <= offsets[id] <= 7
        shown = frames[round(offsets[id] * 10) + 5].to_ndarray(format="bgr24").mean() / 4
        assert shown == pytest.approx(moment, abs=0.7)
        assert frames[-1].time == pytest.approx(offsets[id] + end - moment, abs=0.11)


def test_a_shared_clip_is_exported_once(store, tmp_path):
    add(store, *[event()] * 4)
    store.add_clip("gate", {1: 5, 2: 6, 3: 7}, b"shared")
    store.add_clip("gate", {4: 5}, b"own")
    export.copy_media(store, store.everything(), tmp_path / "night")
    exported = {path.name: path.read_bytes() for path in (tmp_path / "night").iterdir()}
    assert exported == {"gate-1to3.mp4": b"shared", "gate-4.mp4": b"own"}


def test_an_absurd_time_of_a_damaged_recording_is_replaced(store):
    (added,) = add(store, event(timestamp=1.8e13))
    assert added.timestamp == pytest.approx(time.time(), abs=600)
