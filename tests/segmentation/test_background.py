import numpy as np
import pytest

from irwatch.segmentation import background
from irwatch.segmentation.background import CELL_PX, Memory, Motion
from irwatch.segmentation.levelling import Levels

CONTRAST = 4.0


def per_cell(pixels):
    return pixels.reshape(-1, CELL_PX, pixels.shape[1] // CELL_PX, CELL_PX).sum(axis=(1, 3))


def per_pixel(cells):
    return cells.repeat(CELL_PX, 0).repeat(CELL_PX, 1)


@pytest.fixture
def state(ground, rng):
    motion = Motion.of(ground)._replace(contrast=CONTRAST)
    memory = Memory.of(motion)
    motion.picture[:] += rng.normal(0, 4, ground.shape)
    motion.still[:] = rng.random(motion.still.shape)
    memory.anchor[:] += rng.normal(0, 1, ground.shape)
    memory.tolerance[:], memory.variance[:] = 3 * rng.random((2, *ground.shape))
    return motion, memory


def test_compare_against_numpy(state):
    motion, memory = state
    picture = motion.picture.clip(80, 120, out=motion.picture)
    limit = CONTRAST + memory.tolerance
    mask = np.abs(picture - motion.background.clip(80, 120)) > limit
    changed = np.abs(picture - memory.anchor) > limit
    anchor = np.where(changed, picture, memory.anchor)
    still = np.where(per_cell(changed) >= 2, 0, motion.still + 0.25)
    background.compare(motion, memory, (80.0, 120.0), 0.25)
    np.testing.assert_array_equal(motion.mask, mask)
    np.testing.assert_array_equal(motion.area, np.where(per_cell(mask) >= 3, per_cell(mask), 0))
    np.testing.assert_array_equal(memory.anchor, anchor)
    np.testing.assert_allclose(motion.still, still)


@pytest.mark.parametrize("turn", [(0, 1), (1, 4), (3, 4)])
def test_learn_against_numpy(state, rng, turn):
    motion, memory = state
    held = (rng.random(motion.area.shape) < 0.3).astype(np.uint8)
    due = np.zeros_like(held)
    due[turn[0] :: turn[1]] = 1
    free = per_pixel(due & ~held)
    error, limit = motion.picture - motion.background, CONTRAST + memory.tolerance
    mean = motion.background + free * 0.1 / background._LEARN_SECONDS * error * (np.abs(error) <= limit)
    news = np.minimum(error**2, limit**2) - memory.variance
    variance = memory.variance + free * 0.1 / background._NOISE_SECONDS * news
    edge = background._EDGE_SHARE * np.abs(np.gradient(mean)).sum(axis=0)
    needed = np.sqrt(CONTRAST**2 + edge**2 + background._NOISE_SIGMAS**2 * variance)
    tolerance = np.where(per_pixel(due), needed - CONTRAST, memory.tolerance)
    background.learn(motion, memory, held, turn, 0.1, 1000.0)
    np.testing.assert_allclose(motion.background, mean, atol=1e-4)
    np.testing.assert_allclose(memory.variance, variance, atol=1e-4)
    # The kernel's gradient sees the row below before that has been learnt.
    np.testing.assert_allclose(memory.tolerance[1:-1, 1:-1], tolerance[1:-1, 1:-1], atol=0.06)


def test_edge_gain_against_numpy(state):
    motion, _ = state

    def edges(picture):
        steps = np.abs(np.diff(picture, axis=0))[:, :-1] + np.abs(np.diff(picture, axis=1))[:-1]
        return per_cell(np.pad(steps, (0, 1)))

    gains = [background.edge_gain(motion, *cell) for cell in np.ndindex(motion.area.shape)]
    np.testing.assert_allclose(gains, (edges(motion.picture) - edges(motion.background)).ravel(), atol=1e-2)


SOON = (background._GHOST_SECONDS + background._ABSORB_SECONDS) / 2


@pytest.mark.parametrize(
    ("ghost", "held", "still", "trust", "absorbed"),
    [
        (False, False, SOON, 100, False),
        (False, False, 10, 100, True),
        (False, False, SOON, 0, True),
        (True, False, SOON, 100, True),
        (True, False, 0, 0, False),
        (False, True, 10, 100, False),
        (True, True, 10, 1, True),
        (True, background.HELD_FIRMLY, 10, 1, False),
    ],
)
def test_which_differences_are_absorbed(ghost, held, still, trust, absorbed):
    motion = Motion.of(np.zeros((16, 16), np.float32))
    memory = Memory.of(motion)
    (motion.background if ghost else motion.picture)[5:7, 5:7] = 50
    motion.area[1, 1], motion.still[:], memory.trust[:] = 4, still, trust
    background.absorb(motion, memory, np.full((4, 4), held, np.uint8))
    assert np.array_equal(motion.background, motion.picture) == absorbed
    assert memory.trust[0, 0] == pytest.approx(max(still, trust))


def test_what_was_absorbed_leaves_no_ghost(ground):
    motion, free = Motion.of(ground.copy()), np.zeros(np.divide(ground.shape, CELL_PX).astype(int), np.uint8)
    memory = Memory.of(motion)
    motion.area[1, 1], memory.trust[:] = 16, 100
    for change, still in ((50, 10), (-50, 0)):
        motion.picture[4:8, 4:8] += change
        motion.still[:] = still
        background.absorb(motion, memory, free)
        np.testing.assert_allclose(motion.background, motion.picture, atol=1e-4)
    assert memory.trust[1, 1] == 100


def test_print_that_ignores_the_gain_stays_in_the_background(ground):
    motion, now = Motion.of(ground), Levels(2.0, 10.0, 1.0, 1.0, 1.0)
    raw, earlier, expected = 2 * ground + 10, ground.copy(), ground.copy()
    raw[:8], expected[:8] = ground[:8], now.undo(ground[:8])
    then = now._replace(gain=1.0, offset=0.0)
    background.follow_print(motion, Memory.of(motion), (raw, ground, earlier), then, now)
    np.testing.assert_allclose(motion.background, expected, atol=1e-3)
    np.testing.assert_array_equal(earlier, raw)
