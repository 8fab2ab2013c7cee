import json
import re
import shlex
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import trimesh
from typer.testing import CliRunner

from irwatch.errors import InputError
from irwatch.recognizer import Model, Recognizer
from irwatch.stream import Pipeline, open_source
from irwatch.tools.benchmarks.cyclists import with_riders_joined
from irwatch.tools.cli import build_app
from irwatch.tools.replay.labels import read_labels
from irwatch.tools.teaching.folders import list_pictures, read_picture
from irwatch.tools.teaching.held_out import split
from irwatch.tools.teaching.label_choice import choose_labels
from irwatch.tools.teaching.recordings import Cutter

MANUAL = (Path(__file__).parents[3] / "docs" / "training.md").read_text("utf-8")


@pytest.fixture
def irwatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line):
        result = CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


def test_folders_add_to_the_default_model_and_are_tested_on_other_tracks(irwatch, crops):
    report = json.loads(irwatch("train crops --category vehicle -o site.npz --json"))
    for result in report["classes"]:
        assert (result["views"], result["tracks"], result["category"]) == (16, 4, "vehicle")
        assert result["answers"] == {result["label"]: 4} and result["tracks_right"] == 1
    model, default = Model.load("site.npz"), Model.default()
    assert model.labels == (*default.labels, "forklift", "ring")
    assert np.array_equal(model.eigenspaces[0].basis, default.eigenspaces[0].basis)
    assert cv2.imread(report["eigenimages"]).std() > 10


def test_no_track_is_on_both_sides_of_the_split(crops):
    taught, held_out = split(list(map(read_picture, list_pictures(crops))))
    assert len(held_out) == 8 and not {each.track for each in taught} & {each.track for each in held_out}


def test_the_confusion_table_shows_classes_that_cannot_be_told_apart(irwatch, crops):
    for path in (crops / "ring").rglob("*.png"):
        path.write_bytes((crops / "forklift" / path.parent.name / path.name).read_bytes())
    (crops / "ring").rename(crops / "[bold]twin")
    output = irwatch("train crops --alone -o site.npz")
    assert re.search(r"class +\[bold\]twin +forklift|class +forklift +\[bold\]twin", output)
    assert output.count("(100%)") < 2


def test_the_pipeline_names_a_track_that_was_not_taught(irwatch, recording):
    irwatch("train gate.mp4 --labels gt.txt --tracks 1-2 --category vehicle -o site.npz")
    pipeline = Pipeline(model=Model.load("site.npz"))
    with open_source("gate.mp4") as frames:
        found = [pipeline.process(frame).objects for frame in frames]
    assert [(each.label, each.category) for each in found[170]] == [("forklift", "vehicle")]


def test_the_manual(irwatch, crops, recording):
    trimesh.creation.cone(1, 3).export("forklift.obj")
    (crops / "forklift" / "gate-0" / "0.json").write_text(re.search(r"```json\n(.*?)```", MANUAL, re.S)[1])
    lines = "".join(re.findall(r"```sh\n(.*?)```", MANUAL, re.S)).splitlines()
    for line in lines:
        irwatch(line.removeprefix("irwatch ") + " --views 40" * ("--mesh" in line or "--actor" in line))
    assert Model.load("site2.npz").labels[-2:] == ("forklift", "helicopter")


def test_notes_and_masks_are_read(crops):
    track = crops / "ring" / "gate-0"
    notes = {"azimuth": 90, "heat": {"engine": 1}, "category": "buoy"}
    (track / "0.json").write_text(json.dumps(notes), "utf-8-sig")
    cv2.imwrite(track / "0.mask.png", np.pad(np.full((10, 20), 255, np.uint8), [(25, 25), (30, 30)]))
    pictures = list_pictures(track)
    example = read_picture(pictures[0])
    assert len(pictures) == 4 and example.box == (10, 5, 20, 10) and example.mask.sum() == 200
    assert (example.pose[0], example.heats, example.category) == (90, {"engine": 1}, "buoy")


@pytest.mark.parametrize("alone", ["", "--alone"])
@pytest.mark.parametrize("case", ["single", "identical", "flat", "partly outside", "tiny"])
def test_poor_material_gives_a_sound_model(case, alone, irwatch, tmp_path):
    shape = (1, 2) if case == "tiny" else (30, 40)
    picture = np.random.default_rng(0).integers(0, 1 if case == "flat" else 255, shape, np.uint8)
    (tmp_path / "thing").mkdir()
    for index in range(1 if case == "single" else 3):
        cv2.imwrite(f"thing/{index}.png", picture)
        if case == "partly outside":
            Path(f"thing/{index}.json").write_text('{"box": [-10, 5, 40, 60]}')
    assert "nan" not in irwatch(f"train thing {alone} -o site.npz").lower()
    match = Recognizer(Model.load("site.npz")).recognize(picture)
    assert 0 <= match.confidence <= 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "nothing to learn"),
        ("missing", "no such folder"),
        ("gate.mp4", "needs --labels"),
        ("gate.mp4 --labels gt.txt --class tank", "no class tank; they have forklift"),
        ("gate.mp4 --labels gt.txt --tracks 9", "no usable box"),
        ("gate.mp4 --labels gt.txt --tracks 3-1", "not understood"),
        ("gate.mp4 gate.mp4 --labels gt.txt", "one for each"),
        ("crops/ring/gate-0 --labels gt.txt", "has 4 frames"),
        ("--mesh a.obj", "--length"),
        ("--actor dragon", "dragon"),
        ("crops --base gate.mp4", r"gate\.mp4"),
    ],
)
def test_bad_arguments_save_nothing(arguments, cause, irwatch, crops, recording):
    with pytest.raises(InputError, match=cause):
        irwatch(f"train {arguments} -o site.npz")
    assert not Path("site.npz").exists()


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        ('{"box": [90, 0, 5, 5]}', "outside"),
        ('{"heading": 3}', "heading"),
        ('{"heat": NaN}', "heat"),
        ("{", "line 1"),
    ],
)
def test_bad_notes_are_named(notes, cause, irwatch, crops):
    (crops / "ring" / "gate-1" / "2.json").write_text(notes)
    with pytest.raises(InputError, match=rf"2\.json: .*{cause}"):
        irwatch("train crops -o site.npz")


def test_an_empty_class_is_named(irwatch, crops):
    (crops / "tank").mkdir()
    with pytest.raises(InputError, match="class tank has no pictures"):
        irwatch("train crops -o site.npz")


def test_no_input_is_overwritten_and_a_cut_base_is_refused(irwatch, crops, recording):
    irwatch("train crops -o site.npz")
    for line in ("crops --base site.npz -o site.npz", "gate.mp4 --labels gt.txt -o labels.txt"):
        with pytest.raises(InputError, match="one of the inputs"):
            irwatch(f"train {line}")
    Path("site.npz").write_bytes(Path("site.npz").read_bytes()[:5000])
    with pytest.raises(InputError, match=r"site\.npz"):
        irwatch("train crops --base site.npz -o site2.npz")


def test_views_that_another_label_covers_are_left_out(recording):
    labels = read_labels(recording[1])
    chosen = choose_labels(labels, "gt.txt", [], [range(1, 2)])[10:40]
    posts = [replace(label, track=9, name="post") for label in chosen[:10]]
    with open_source(recording[0]) as source:
        examples = list(Cutter(labels + posts, chosen, None).examples(source))
    assert len(examples) == 20
    # The boxes were drawn two pixels wide of the object on every side.
    assert 39 < np.median([example.box[2] for example in examples]) < 44


def test_walkers_in_the_same_frames_are_taught_under_the_name_that_the_base_gives_them(real_data):
    clip = real_data / "footage" / "cyclists"
    labels = with_riders_joined(read_labels(clip.with_suffix(".gt.txt")))
    cutter = Cutter(labels, choose_labels(labels, "gt.txt", [], [range(35, 37)]), Model.default())
    with open_source(clip) as source:
        assert {example.label for example in cutter.examples(source)} == {"cyclist"}
    assert {example.label for example in cutter.bystanders()} == {"person", "clutter"}
