"""Regions, and their partitions."""

import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation import partitions
from irwatch.segmentation.background import CELL_PX, Memory, Motion, compare
from irwatch.segmentation.regions import NOBODY, REGION, SEED, cell_span, find_regions, sample_region

EDGES = ["left", "top", "right", "bottom"]


def painted(*boxes):
    picture = np.zeros((96, 128), np.float32)
    for left, top, right, bottom in boxes:
        picture[top:bottom, left:right] = 50
    return picture


def motion_of(picture):
    motion = Motion.of(np.zeros_like(picture))._replace(contrast=5.0)
    memory = Memory.of(motion)
    motion.picture[:] = picture
    compare(motion, memory, (0.0, 255.0), 0.1)
    return motion


def seeds_at(*boxes):
    return np.array([(*box, 0, 0, 1, 0) for box in boxes], SEED)


def regions_of(motion, seeds=None, room=200):
    owners, regions = np.zeros(motion.area.shape, np.int16), np.zeros(room, REGION)
    count = find_regions(motion, seeds_at() if seeds is None else seeds, owners, regions)
    return owners, regions[:count]


def boxes_of(records):
    return np.array(records[EDGES].tolist())


@pytest.mark.parametrize("density", [0, 0.1, 0.35, 1])
def test_new_regions_are_the_connected_components(rng, density):
    cells = rng.random((24, 32)) < density
    owners, regions = regions_of(motion_of(np.kron(cells, np.full((CELL_PX, CELL_PX), 50, np.float32))))
    labels, _ = ndimage.label(cells, np.ones((3, 3)))
    np.testing.assert_array_equal(owners, labels - 1)
    np.testing.assert_array_equal(regions["area"], CELL_PX**2 * np.bincount(labels.ravel())[1:])
    for box, (rows, columns) in zip(boxes_of(regions), ndimage.find_objects(labels), strict=True):
        extent = CELL_PX * np.array([columns.start, rows.start, columns.stop, rows.stop])
        np.testing.assert_allclose(box, extent, atol=0.1 * max(extent[2:] - extent[:2]))


@pytest.mark.parametrize("box", [(0, 0, 13, 9), (115, 85, 128, 96), (41, 30, 70, 47)])
def test_a_region_is_measured_to_the_pixel(box):
    _, regions = regions_of(motion_of(painted(box)))
    np.testing.assert_allclose(boxes_of(regions), [box], atol=1)
    assert regions[["strength", "stir"]].item() == pytest.approx((10, 1))


def test_a_faint_reflection_stays_out_of_the_box():
    _, regions = regions_of(motion_of(painted((40, 20, 52, 50)) + 0.15 * painted((40, 50, 52, 66))))
    np.testing.assert_allclose(boxes_of(regions), [(40, 20, 52, 50)], atol=1)


def test_specks_and_still_differences_start_no_region():
    motion = motion_of(painted((8, 8, 10, 10), (40, 40, 60, 60)))
    motion.still[8:] = 5
    owners, regions = regions_of(motion)
    assert len(regions) == 0
    assert (owners == NOBODY).all()


def test_regions_stop_where_the_room_ends():
    owners, regions = regions_of(motion_of(painted(*[(x, 8, x + 8, 16) for x in range(0, 128, 16)])), room=3)
    assert (len(regions), owners.max()) == (3, 2)


def test_seeds_share_a_blob_and_keep_their_pieces():
    boxes = [(8, 20, 40, 40), (40, 20, 72, 40), (8, 60, 64, 80)]
    motion = motion_of(painted((8, 20, 72, 40), (8, 60, 28, 80), (44, 60, 64, 80), (100, 8, 120, 28)))
    _, regions = regions_of(motion, seeds_at(*boxes, (-90, 300, -70, 320)))
    np.testing.assert_allclose(boxes_of(regions[[0, 1, 2, 4]]), [*boxes, (100, 8, 120, 28)], atol=1)
    assert regions["area"][3] == 0


def test_a_contested_cell_goes_to_the_seed_that_moved_as_it_did(rng):
    motion = motion_of(painted((40, 20, 80, 60)) * rng.uniform(1, 4, (96, 128)).astype(np.float32))
    motion.previous[:] = np.roll(motion.picture, -3, axis=1)
    seeds = seeds_at((40, 20, 80, 60), (40, 20, 80, 60))
    seeds["dx"] = -3, 3
    assert regions_of(motion, seeds)[1]["area"].tolist() == [0, 1600]


@pytest.mark.parametrize("box", [(9, 5, 31, 23), (-50, -50, 500, 500), (121, 91, 140, 99), (-30, 5, -20, 23)])
def test_a_span_holds_the_cells_whose_centres_are_near(box):
    left, top, right, bottom = cell_span(seeds_at(box)[0], 2.5, (24, 32))
    for span, cells, first, end in (
        (range(left, right), 32, *box[::2]),
        (range(top, bottom), 24, *box[1::2]),
    ):
        assert list(span) == [k for k in range(cells) if first - 2.5 <= CELL_PX * (k + 0.5) <= end + 2.5]


@pytest.mark.parametrize("box", [(40, 20, 48, 24), (8, 8, 120, 88)])
def test_samples_are_spread_over_the_region(box):
    motion, samples = motion_of(painted(box)), np.zeros((81, 3), np.float32)
    owners, (region,) = regions_of(motion)
    taken = sample_region(motion, owners, 0, region, 1.0, samples)
    x, y, levels = samples[:taken].T
    assert taken == pytest.approx(min(region["area"], 81), rel=0.1)
    assert (levels == 50).all()
    assert (x.mean(), y.mean()) == pytest.approx((np.mean(box[::2]), np.mean(box[1::2])), rel=0.1)


@pytest.mark.parametrize(
    ("stretch", "one", "other", "bridge"),
    [
        (partitions.UPRIGHT, (20, 20, 36, 60), (40, 20, 56, 60), (36, 36, 40, 44)),
        (partitions.LYING, (20, 20, 68, 36), (20, 40, 68, 56), (40, 36, 48, 40)),
    ],
)
def test_two_objects_are_cut_at_their_bridge_and_each_has_its_shift(rng, stretch, one, other, bridge):
    texture = rng.uniform(1, 4, (96, 128)).astype(np.float32)
    motion, seeds = motion_of(painted(one, other, bridge) * texture), seeds_at((*one[:2], *other[2:]))
    motion.previous[:] = np.roll(painted(one) * texture, -2, 1) + np.roll(painted(other) * texture, 1, 0)
    out = np.zeros(1, partitions.PARTITION)[0]
    assert partitions.cut_region(motion, regions_of(motion, seeds)[0], seeds, 0, stretch, out)
    parts = np.sort(out["parts"], order=["left", "top"])
    np.testing.assert_allclose(boxes_of(parts), [one, other], atol=2 * CELL_PX)
    np.testing.assert_allclose(parts[["dx", "dy"]].tolist(), [(2, 0), (0, -1)], atol=0.3)
    assert parts["area"].sum() == motion.mask.sum()


def test_the_cut_between_regions_falls_with_their_distance():
    cuts = []
    for gap in (0, 4, 40):
        boxes = (20, 20, 40, 40), (40 + gap, 20, 60 + gap, 40)
        motion, seeds, out = motion_of(painted(*boxes)), seeds_at(*boxes), np.zeros(1, partitions.PARTITION)
        assert partitions.cut_between(motion, regions_of(motion, seeds)[0], seeds, 0, 1, out[0])
        np.testing.assert_array_equal(boxes_of(out[0]["parts"]), boxes)
        cuts.append(out[0]["cut"])
    assert cuts[0] > cuts[1] > cuts[2] == 0


def test_tiny_and_empty_regions_have_no_partition():
    motion, seeds = motion_of(painted((20, 20, 24, 24))), seeds_at((20, 20, 24, 24), (300, 300, 320, 320))
    owners, out = regions_of(motion, seeds)[0], np.zeros(1, partitions.PARTITION)[0]
    assert not any(partitions.cut_region(motion, owners, seeds, n, 1.0, out) for n in (0, 1))
    assert not partitions.cut_between(motion, owners, seeds, 0, 1, out)
