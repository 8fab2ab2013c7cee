import numpy as np
import pytest

from irwatch.stream import DetectedObject, Detections, Frame
from irwatch.stream.messages import Pose
from irwatch.stream.overlay import Painter, to_grey


def draw(objects, shape=(480, 640), painter=None, time=0.0):
    frame = Frame(np.full(shape, 90, np.uint8), time, 0)
    detections = Detections(
        camera="a", run="r", frame=0, time=time, width=shape[1], height=shape[0], objects=objects
    )
    picture = (painter or Painter()).draw(frame, detections)
    assert (frame.pixels == 90).all()
    return (picture != 90).any(axis=2)


def car(box, label="car", pose=None):
    return DetectedObject(1, box, "vehicle", label, 0.9, True, pose)


@pytest.mark.parametrize(("azimuth", "x", "y"), [(0, 250, 280), (180, 250, 220)])
def test_the_heading_points_where_the_object_faces(azimuth, x, y):
    assert draw([car((200, 200, 100, 50), pose=Pose(azimuth, 20))])[y, x]
    assert not draw([car((200, 200, 100, 50), pose=Pose(180 - azimuth, 20))])[y, x]


def test_a_small_picture_is_enlarged_with_its_boxes():
    marked = draw([car((100, 50, 20, 30))], shape=(120, 160))
    assert marked.shape == (360, 480)
    assert marked[200, 300] and marked[200, 359] and not marked[200, 330]


def test_a_trail_follows_and_fades():
    painter = Painter()
    draw([car((0, 200, 40, 20))], painter=painter)
    assert draw([car((300, 200, 40, 20))], painter=painter, time=1)[220, 150]
    assert not draw([car((300, 200, 40, 20))], painter=painter, time=2.5)[220, 150]


@pytest.mark.parametrize("box", [(-30, -30, 60, 60), (630, 470, 50, 50), (0, 0, 1, 1)])
def test_any_name_anywhere_stays_in_the_picture(box):
    assert draw([car(box, label="Anhänger 車 " * 20)]).any()


def test_stuck_pixels_leave_the_contrast_alone():
    rng = np.random.default_rng(0)
    clean = np.tile(np.linspace(6000, 6400, 160), (120, 1)).astype(np.uint16)
    stuck = rng.random(clean.shape) < 0.01
    faulty = np.where(stuck, rng.choice([0, 16383], clean.shape), clean).astype(np.uint16)
    assert np.ptp(to_grey(clean)) > 240
    assert np.abs(to_grey(faulty).astype(int) - to_grey(clean))[~stuck].max() <= 3
