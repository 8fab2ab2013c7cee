import re
from importlib.resources import files

import pytest
from msgspec.structs import replace

from irwatch.errors import InputError
from irwatch.stream.messages import DetectedObject, Pose
from irwatch.tools.replay.baseline import compare

SCENARIO = """
fps = 10
[camera]
size = [160, 128]
[[actors]]
kind = "van"
path = [[-40, 80], [200, 80]]
start_seconds = 1
[site.lines.gate]
points = [[80, 0], [80, 128]]
[expect]
"""


def changed(**fields):
    return lambda objects, time: [replace(each, **fields) for each in objects]


def late(objects, time):
    return objects if time > 2.55 else []


def split(objects, time):
    return [replace(each, track=1 + (time > 2.55)) for each in objects]


def ghost(objects, time):
    return objects + [DetectedObject(9, (5, 5, 8, 20), "person", None, 1.0, True)] * (2 <= time <= 3)


def turned(objects, time):
    return [replace(each, pose=Pose(each.pose.azimuth + 330, 0)) for each in objects]


@pytest.mark.parametrize(
    ("expectation", "spoil", "seen"),
    [
        ("min_recall = 0.9", late, r"van missed from 1\.\d to 2\.5 s"),
        ("min_precision = 0.9", ghost, r"track 9 \(person\) from 2.0 s to 3.0 s at \[5, 5, 8, 20\]"),
        ("min_idf1 = 0.9", split, r"van \(due at 1.\d s\) had tracks \[1, 2\]"),
        ("max_id_switches = 0", split, r"1: van"),
        ("max_false_tracks = 0", ghost, "1: track 9"),
        ("min_type_accuracy = 1", changed(label="bus"), "was seen as vehicle, bus"),
        ("min_type_accuracy = 1", changed(label=None), "was seen as vehicle, no type"),
        ("max_azimuth_error = 10", turned, "off by 30"),
        ("max_heat_error = 0.1", changed(heat=0.5), "off by 0.5"),
        ("max_heat_error = 0.1", changed(heat=None), "nothing was reported"),
        ('found = [{actor = "van"}]', lambda objects, time: [], "never found; missed from"),
        ('found = [{actor = "van", label = "van"}]', changed(label="bus"), "bus.*not named as expected"),
        ('found = [{actor = "van", within_seconds = 0.3, min_recall = 0}]', late, "as such at 2.6 s"),
        ('found = [{actor = "van", max_tracks = 1}]', split, "split over tracks"),
        ('absent = [{category = "person", between = [2.5, 9]}]', ghost, "track 9 .* from 2.5 s"),
        ("absent = [{polygon = [[0, 0], [30, 0], [30, 30], [0, 30]]}]", ghost, "track 9"),
        ('events = [{type = "line_crossed"}]', lambda objects, time: [], "0 such"),
    ],
)
def test_an_expectation_holds_for_the_truth_and_names_what_spoils_it(judge, write, expectation, spoil, seen):
    path = write(SCENARIO + expectation)
    assert judge(path).passed
    (failure,) = [each for each in judge(path, spoil).checks if not each.passed]
    assert failure.expectation.startswith(expectation.split()[0])
    assert re.search(seen, failure.seen), failure.seen


def test_an_event_that_was_not_expected_fails(judge, write):
    (check,) = judge(write(SCENARIO + "events = []")).checks
    assert not check.passed
    assert re.search(r"van crossed gate forward.* at \d\.\d s", check.seen)


def test_an_actor_that_never_shows_cannot_pass(judge, write):
    text = SCENARIO.replace("[200, 80]", "[-39, 80]") + 'found = [{actor = "van", min_recall = 0}]'
    assert not judge(write(text)).passed


@pytest.mark.parametrize(
    ("expectation", "message"),
    [
        ('absent = [{category = "vehical"}]', r"line 12: expect.absent\[0\].category: .*'vehical'"),
        ('found = [{actor = "van", label = "lorry"}]', r"expect.found\[0\].label: .*'lorry'"),
        ('events = [{type = "line_crossed", rule = "gait"}]', "no rule 'gait'; the site has gate"),
        ("absent = [{between = [3, 1]}]", "ends before it begins"),
    ],
)
def test_an_expectation_that_could_never_bite_is_refused(load, write, expectation, message):
    with pytest.raises(InputError, match=message):
        load(write(SCENARIO + expectation))


def test_rules_come_from_the_sites_own_config(judge, load, write):
    write(
        '[cameras.a]\nsource = "rtsp://camera.example/a"\nusername = "u"\npassword = "${NOT_SET_HERE}"\n'
        '[cameras.b]\nsource = "usb:0"\nlines.door.points = [[80, 128], [80, 0]]',
        "site.toml",
    )
    text = SCENARIO.replace(
        "[site.lines.gate]\npoints = [[80, 0], [80, 128]]", '[site]\nconfig = "site.toml"'
    )
    with pytest.raises(InputError, match="choose one of the cameras a, b"):
        load(write(text))
    text = text.replace("[expect]", 'camera = "b"\n[expect]')
    assert judge(
        write(text + 'events = [{type = "line_crossed", rule = "door", direction = "backward"}]')
    ).passed


@pytest.mark.parametrize("name", ["enter-and-loiter", "hover-on-a-line", "parked-at-start", "crossing"])
def test_a_shipped_scenario_asks_no_more_than_the_truth_gives(judge, name):
    outcome = judge(files("irwatch.recordings") / f"{name}.toml")
    assert [each for each in outcome.checks if not each.passed] == []


@pytest.mark.parametrize(("spoil", "loss"), [(late, "recall"), (ghost, "false tracks"), (turned, "azimuth")])
def test_a_baseline_catches_a_loss_but_not_a_gain(judge, write, spoil, loss):
    good, bad = judge(write(SCENARIO)), judge(write(SCENARIO), spoil)
    assert compare(good, [bad]).passed
    assert not compare(bad, [good]).passed
    assert loss in compare(bad, [good]).seen
