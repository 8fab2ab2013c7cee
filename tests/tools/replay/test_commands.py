"""`irwatch replay`, `coverage` and `demo`, through the real pipeline."""

import json
import re
from xml.etree import ElementTree

import av
import cv2
import motmetrics
import numpy as np
import pytest
from typer.testing import CliRunner

from irwatch.errors import InputError
from irwatch.stream import open_source
from irwatch.stream.sockets.endpoints import free_endpoint
from irwatch.tools.cli import build_app
from irwatch.tools.replay.coverage import empty_stage, measure_coverage
from irwatch.tools.replay.labels import read_labels
from irwatch.tools.simulator.playback import open_scenario
from irwatch.tools.simulator.scenario import Background, Mounting, Role, Scenario
from irwatch.tools.simulator.scene import Scene

SCENARIO = """
fps = 15
[camera]
size = [256, 192]
[[actors]]
name = "<b>[red]van"
kind = "van"
path = [[-50, 90], [306, 90]]
start_seconds = 1
[expect]
min_recall = 0.5
"""


@pytest.fixture
def irwatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(build_app(), line.split(), catch_exceptions=False)


def first_scores(path):
    return json.loads(path.read_text())["scenarios"][0]["scores"]


def test_a_false_expectation_fails_in_every_report(irwatch, write, tmp_path):
    write(SCENARIO, "good.toml")
    write(SCENARIO + 'found = [{actor = "<b>[red]van", category = "person"}]', "bad.toml")
    assert irwatch("replay good.toml").exit_code == 0
    result = irwatch("replay . --json r.json --junit r.xml --html r.html")
    assert result.exit_code == 1
    assert re.search(
        r"FAILED bad: .*person.*\n.*<b>\[red\]van \(due at 1.\d s\) was seen as vehicle", result.output
    )
    report = json.loads((tmp_path / "r.json").read_text())
    assert (report["passed"], [each["name"] for each in report["scenarios"]]) == (False, ["bad", "good"])
    suites = ElementTree.parse(tmp_path / "r.xml").getroot()
    assert [(suite.get("tests"), len(suite.findall("*/failure"))) for suite in suites] == [("2", 1), ("1", 0)]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<b>" not in page
    assert "<svg" in page
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:", "#scen"}


def test_a_baseline_passes_until_something_gets_worse(irwatch, write):
    write(SCENARIO)
    irwatch("replay s.toml --json base.json")
    assert irwatch("replay s.toml --baseline base.json").exit_code == 0
    write(SCENARIO + "[scoring]\nmin_iou = 0.99")
    assert "recall went from" in irwatch("replay s.toml --baseline base.json").output


def test_saved_footage_is_lossless_and_scores_the_same_here_and_in_motmetrics(irwatch, write, tmp_path):
    path = write(SCENARIO + '[[actors]]\nkind = "car"\npath = [[306, 100], [-50, 100]]\nstart_seconds = 1')
    irwatch("replay s.toml --save saved --json first.json")
    folder = tmp_path / "saved" / "s"
    with open_source(folder / "footage.irw") as saved, open_scenario(path) as played:
        for copy, frame in zip(saved, played, strict=True):
            assert (copy.time, copy.calibration) == (frame.time, frame.calibration)
            assert (copy.pixels == frame.pixels).all()
    assert {label.name for label in read_labels(folder)} == {"van", "car"}
    assert len((folder / "truth.jsonl").read_text().splitlines()) == frame.index + 1

    irwatch("replay saved/s/footage.irw --labels saved/s/gt.txt --json second.json")
    first, second = (first_scores(tmp_path / name) for name in ("first.json", "second.json"))
    assert first["idf1"] == second["idf1"] > 0.3

    truth = motmetrics.io.loadtxt(folder / "gt.txt", min_confidence=1)
    tracks = motmetrics.io.loadtxt(folder / "tracks.txt")
    with pytest.MonkeyPatch.context() as patch:  # motmetrics 1.4 calls a function that NumPy 2 dropped
        patch.setattr(np, "asfarray", lambda values: np.asarray(values, float), raising=False)
        pairs = motmetrics.utils.compare_to_groundtruth(truth, tracks, "iou", distth=0.5)
    public = motmetrics.metrics.create().compute(pairs, metrics=["idf1"]).idf1[0]
    assert first["idf1"] == pytest.approx(public, abs=1e-4)


def test_traffic_in_the_background_recording_is_listed_apart(irwatch, write, tmp_path):
    write(SCENARIO)
    irwatch("replay s.toml --save saved")
    write(
        '[background]\nfile = "saved/s/footage.irw"\n'
        '[[actors]]\nkind = "person"\nspeed_kmh = 9\npath = [[262, 170], [-6, 170]]\nstart_seconds = 1\n'
        "[site.zones.far]\npolygon = [[0, 0], [256, 0], [256, 120], [0, 120]]\n[expect]\nevents = []",
        "over.toml",
    )
    result = irwatch("replay over.toml --json r.json")
    scores = first_scores(tmp_path / "r.json")
    assert result.exit_code == 0, result.output
    assert scores["hits"] > 0
    assert scores["real_traffic"]
    assert all(sum(track["box"][1::2]) > 120 for track in scores["false_tracks"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("replay s.toml --html s.toml", "is an input"),
        ("replay s.toml --json still.png", "is an input"),
        ("replay s.toml --json a --junit a", "the same file"),
        ("replay s.toml --html nowhere/r.html", "cannot be written"),
        ("replay s.toml --baseline s.toml", "not a report"),
        ("replay s.toml --baseline newer.json", "newer irwatch"),
        ("replay s.toml --save .", "exists already"),
        ("replay s.toml s/s.toml", "share a name"),
        ("replay still.png", "with --labels"),
        ("replay s.toml --labels s/gt.txt", "goes with one recording"),
        ("replay still.png --labels s/gt.txt", "one picture"),
        ("coverage still.png", "--height, --tilt and --fov"),
        ("coverage s.toml --output still.png", "is an input"),
        ("coverage s.toml --actor lorry", "no actor 'lorry'"),
        ("coverage still.png --height 5 --tilt -40 --fov 20", "sees no ground"),
        ("demo --overlay s.toml", "end its name in .mp4"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(irwatch, write, tmp_path, line, message):
    (tmp_path / "s").mkdir()
    cv2.imwrite("still.png", np.full((192, 256), 90, np.uint8))
    write(SCENARIO + '[background]\nfile = "still.png"')
    write(SCENARIO, "s/s.toml")
    write("1,1,0,0,9,9", "s/gt.txt")
    write('{"schema": 2}', "newer.json")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match=message):
        irwatch(line)
    assert {file: file.read_bytes() for file in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize("towards", [False, True])
def test_coverage_shows_the_blind_spot_behind_a_wall(towards):
    wall = [(100, 0), (192, 0), (192, 144), (100, 144)]
    scenario = Scenario(
        fps=10, camera=Mounting(25, 35, 45, size=(192, 144)), background=Background(foreground=(wall,))
    )
    stage = Scene(empty_stage(scenario, Role(kind="car", path_m=((0, 0),), speed_kmh=50)))
    levels = measure_coverage(stage, towards=towards).levels
    assert (levels[1:-1, 2:6] >= 2).any(axis=0).all()
    assert (levels[1:-1, 12:] == 1).mean() > 0.9


def test_coverage_draws_a_map(irwatch, write, tmp_path):
    write(
        SCENARIO.replace("fps = 15", "fps = 6")
        .replace("256, 192", "128, 96")
        .replace("size", "tilt_degrees = 40\nheight_m = 20\nsize")
    )
    assert "Simulated bus" in irwatch("coverage s.toml --actor bus").output
    picture = cv2.imread(str(tmp_path / "coverage.png"))
    assert np.ptp(picture[100:-100], axis=2).mean() > 30


def test_the_demo_ends_by_itself_with_the_truth_and_a_video(irwatch, tmp_path):
    output = irwatch(f"demo --publish {free_endpoint()}").output
    # How well each is followed is the baseline's business.
    for kind in ("car", "pickup", "truck", "person"):
        assert re.search(rf"^{kind} +{kind} +\S+ +(1\.00|0\.[1-9]\d)", output, re.MULTILINE), output
    with av.open(str(tmp_path / "irwatch-demo.mp4")) as video:
        assert sum(1 for _ in video.decode(video=0)) == 400
