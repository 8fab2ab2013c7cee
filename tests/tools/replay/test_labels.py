import zipfile

import pytest

from irwatch.errors import InputError
from irwatch.tools.replay.labels import Label, read_labels, write_labels

CLEAN = "1,4,10.5,20,30,40,1,2,1\n2,4,11,20,30,40,0,2,0.5\n"
EXPECTED = [Label(0, 4, (10.5, 20, 30, 40), "Car"), Label(1, 4, (11, 20, 30, 40), "Car", True, 0.5)]


@pytest.fixture
def gt(tmp_path):
    (tmp_path / "labels.txt").write_text("gabelstapler\nCar\n")
    return tmp_path / "gt.txt"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n") + ",,,,\n",
        "frame,id,x,y,w,h,conf,class,visibility\n" + CLEAN,
        "".join(reversed(CLEAN.splitlines(keepends=True))),
    ],
)
def test_files_as_people_save_them(gt, text):
    gt.write_bytes(text.encode())
    assert read_labels(gt) == EXPECTED


def test_a_cvat_export_zipped_or_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "task.zip", "w") as archive:
        archive.writestr("gt/gt.txt", CLEAN)
        archive.writestr("gt/labels.txt", "gabelstapler\nCar")
        archive.extractall(tmp_path / "task")
    assert read_labels(tmp_path / "task.zip") == read_labels(tmp_path / "task") == EXPECTED


def test_boxes_drawn_as_shapes_have_no_track_in_common(gt):
    gt.write_text("1,-1,0,0,5,5,1,1,1\n1,-1,9,9,5,5,1,2,1\n")
    assert len({label.track for label in read_labels(gt)}) == 2


@pytest.mark.parametrize(
    ("line", "category"),
    [("1,1,0,0,5,5,1,3,1", "vehicle"), ("1,1,0,0,5,5,1,-1,-1,-1", "person"), ("1,1,0,0,5,5", "unknown")],
)
def test_classes_without_a_list_of_names(tmp_path, line, category):
    (tmp_path / "gt.txt").write_text(line)
    assert read_labels(tmp_path / "gt.txt")[0].category == category


def test_round_trip(gt):
    write_labels(gt, EXPECTED, ["bus", "van", "Car"])
    assert read_labels(gt) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no boxes"),
        (CLEAN + "0,1,0,0,5,5", "line 3: the frame is 0"),
        ("1,1,0,0,5", "line 1: has 5 columns"),
        ("1,1,left,0,5,5", "the x is 'left'"),
        ('1,1,"1,100.5",0,5,5', "the x is '1,100.5'"),
        ("1;1;1.100;0,5;5;5", "1.100 may mark thousands"),
        ("1,1,nan,0,5,5", "the x is 'nan'"),
        ("1,1,0,0,-5,5", "negative"),
        ("1,1,0,0,5,5,1,3,1", "class 3 is not among the 2"),
        ("1,1,0,0,5,5\n1,1,9,9,5,5", "line 2: track 1 has two boxes"),
    ],
)
def test_bad_files_are_refused_with_the_line(gt, text, cause):
    gt.write_text(text)
    with pytest.raises(InputError, match=cause):
        read_labels(gt)
