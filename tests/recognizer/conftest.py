import numpy as np
import pytest

from irwatch.recognizer import Appearance, Options, train
from irwatch.recognizer.appearance import RAW


class Toys:
    """Turning clouds of blobs, 48 px wide in a 72 px picture. Blobs 0 and 1 are parts that can warm."""

    box = np.array([12, 12, 48, 48], np.float32)
    azimuths = range(0, 360, 15)
    pixels = Options(Appearance(size=32, intensities=4, scaling=RAW, orientations=0), dimensions=32)

    def draw(self, name, azimuth, heats=(0, 0)):
        rng = np.random.default_rng(list(name.encode()))
        angle = rng.uniform(0, 2 * np.pi, 14) + np.radians(azimuth)
        x, y = 36 + rng.uniform(8, 20, 14) * np.cos(angle), rng.uniform(15, 57, 14) + 2 * np.sin(angle)
        level = rng.uniform(40, 110, 14)
        level[:2] += 400 * np.array(heats)
        rows, columns = np.indices((72, 72))[..., None]
        return 20 + np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18) @ level

    def train(self, names, states=((0, 0),), **arguments):
        views = [(name, azimuth, state) for name in names for azimuth in self.azimuths for state in states]
        labels, poses, heats = zip(*views, strict=True)
        return train(
            [self.draw(*view) for view in views],
            labels,
            poses,
            boxes=[self.box] * len(views),
            heats=dict(zip(("engine", "tyres"), np.transpose(heats), strict=True)),
            **arguments,
        )


@pytest.fixture(scope="session")
def toys():
    return Toys()


@pytest.fixture(scope="session")
def model(toys):
    return toys.train("abcde")


@pytest.fixture(scope="session")
def warming_model(toys):
    """Trained on each part alone, and only up to a fifth of its heat."""
    return toys.train("abc", [(0, 0), (0.2, 0), (0, 0.2)], options=toys.pixels)
