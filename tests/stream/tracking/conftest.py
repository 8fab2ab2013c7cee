import numpy as np
import pytest
from scipy import ndimage

from irwatch.segmentation.background import Memory, Motion, compare
from irwatch.segmentation.regions import REGION, find_regions
from irwatch.stream.tracking.association import begin
from irwatch.stream.tracking.table import TRACK


class Stage:
    """A working picture of 160x120 with patterned boxes on flat ground, and the tracks begun on them."""

    def __init__(self, *boxes, **fields):
        self.motion = Motion.of(np.zeros((120, 160), np.float32))._replace(contrast=5.0)
        self._memory = Memory.of(self.motion)
        self._pattern = 120 + 100 * ndimage.gaussian_filter(
            np.random.default_rng(0).normal(size=(120, 160)), 1
        )
        self.owners, self.regions = np.zeros(self.motion.area.shape, np.int16), np.zeros(8, REGION)
        self.table = np.zeros(8, TRACK)
        self.tracks = self.table[:0]
        self.show(*boxes)
        self.tracks = self.table[: self.find()]
        begin(self.tracks, 0, self.regions, self.motion, self.owners, 1)
        self.tracks["fresh_seconds"] = 100
        for name, value in fields.items():
            self.tracks[name] = value

    def show(self, *boxes, post=(0, 0)):
        self.motion.previous[:], self.motion.picture[:] = self.motion.picture, 0
        for left, top, right, bottom in boxes:
            self.motion.picture[top:bottom, left:right] = self._pattern[: bottom - top, : right - left]
        self.motion.picture[:, slice(*post)] = 0
        compare(self.motion, self._memory, (0.0, 255.0), 0.04)

    def find(self):
        return find_regions(self.motion, self.tracks, self.owners, self.regions)

    def box(self, row=0):
        return self.table[["left", "top", "right", "bottom"]][row].item()


@pytest.fixture
def stage():
    return Stage
