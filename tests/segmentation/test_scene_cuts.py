import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.scene_cuts import _superpixels, cut_scene, segment_boxes


@pytest.fixture
def picture(ground):
    ground[30:60, 40:90] = 250
    return ground


def test_each_superpixel_is_described_by_its_own_pixels(picture):
    numbers, features = _superpixels(picture, 400)
    used, sizes = np.unique(numbers, return_counts=True)
    tile = np.sqrt(numbers.size / len(features))
    centres = ndimage.center_of_mass(np.ones(numbers.shape), numbers, used)
    np.testing.assert_allclose(tile * features[used][:, [1, 0]], centres, atol=0.01)
    np.testing.assert_allclose(tile**2 * features[used, 3], sizes, rtol=1e-4)


def test_no_segment_straddles_a_plain_objects_outline(picture):
    segments, inside = cut_scene(picture), picture == 250
    assert np.unique(segments).tolist() == list(range(segments.max() + 1))
    shares = ndimage.mean(inside, segments, range(segments.max() + 1))
    assert ((shares > 0.5)[segments] != inside).sum() < 0.1 * inside.sum()


def test_a_plain_object_is_among_the_boxes(picture):
    errors = np.abs(np.array(list(segment_boxes(picture))) - (40, 30, 90, 60)).max(axis=1)
    assert errors.min() <= 3


@pytest.mark.parametrize("shape", [(16, 16), (16, 3001), (3001, 16)])
def test_a_flat_picture_of_any_shape_is_cut_within_itself(shape):
    flat = np.zeros(shape, np.float32)
    assert cut_scene(flat).shape == shape
    boxes = np.array(list(segment_boxes(flat)))
    assert ((boxes[:, :2] >= 0) & (boxes[:, :2] < boxes[:, 2:]) & (boxes[:, 2:].round() <= shape[::-1])).all()
