"""One camera's view of one scene, and the loop that each of its frames goes through."""

import math

import numpy as np

from ..segmentation.motion_difference import MotionDifference, MotionTuning, Sight
from ..segmentation.regions import REGION, cell_span, find_regions
from .messages import DetectedObject
from .settings import Settings
from .tracking.association import correct, hold
from .tracking.examiner import Examiner
from .tracking.lifecycle import begin_all, choose_looks, compact, confirm, list_shown
from .tracking.naming import Identity
from .tracking.parking import park, watch
from .tracking.perspective import SIZES
from .tracking.prediction import predict
from .tracking.regrouping import PROPOSAL, propose, regroup
from .tracking.table import MAX_TRACKS, TRACK
from .tracking.tuning import Tuning


class Scene:
    """The background and tracks of one view. A new frame size or a turned camera makes a new scene."""

    tuning, motion_tuning = Tuning(), MotionTuning()

    def __init__(
        self, pixels: np.ndarray, time: float, examiner: Examiner, settings: Settings, next_id: int
    ) -> None:
        self.shape, self._dtype, self.next_id = pixels.shape, pixels.dtype, next_id
        self.difference = MotionDifference(pixels, self.motion_tuning)
        self.identities: dict[int, Identity] = {}
        self.seen_at = time
        self._examiner, self._settings, self._tuning = examiner, settings, self.tuning
        self._table, self._count, self._serial = np.zeros(MAX_TRACKS, TRACK), 0, 1
        self._parked, self._parked_count = np.zeros(MAX_TRACKS, TRACK), 0
        self._sizes = np.zeros(len(examiner.names.categories), SIZES)
        self._regions = np.zeros(MAX_TRACKS, REGION)
        self._owners = np.zeros(self.difference.motion.area.shape, np.int16)
        self._held = np.zeros(self._owners.shape, np.uint8)
        self._proposals = np.zeros(16, PROPOSAL)
        self._boxes = np.zeros((48, 4), np.float32)
        self._chosen = np.zeros(16, np.int64)

    def advance(self, pixels: np.ndarray, time: float) -> Sight:
        """Take one frame through every stage."""
        seconds = max(time - self.seen_at, 1e-3)
        sight = self.difference.compare(pixels, seconds)
        if sight is not Sight.CLEAR:
            return sight
        self.seen_at = time
        self._examiner.show(pixels, self.difference)
        motion, tuning, owners = self.difference.motion, self._tuning, self._owners
        tracks = self._table[: self._count]
        quota = min(math.ceil(seconds * 29), 4)
        predict(tracks, motion, seconds, tuning)
        count = find_regions(motion, tracks, owners, self._regions, tuning)
        proposed = propose(
            tracks,
            motion,
            owners,
            self._proposals[: int(tuning.proposals) * quota * self._settings.normalized_cuts],
            self._boxes,
            tuning,
        )
        named = self._rank(pixels, self._boxes[: 3 * proposed])
        correct(tracks, self._regions, motion, owners, seconds, tuning)
        self._table[self._count : count] = 0
        begin_all(self._table[:count], self._count, self._regions, motion, owners, self._serial)
        self._serial += count - self._count
        count = regroup(
            self._table, count, self._proposals[:proposed], named, self._sizes, seconds, self._serial, tuning
        )
        self._serial += proposed
        self._parked_count = park(
            self._table[: self._count], self._parked, self._parked_count, motion, owners
        )
        if self._parked_count:
            before = count
            count = watch(self._parked[: self._parked_count], self._table, count, motion, seconds)
            for track in self._table[before:count]:
                left, top, right, bottom = cell_span(track, 4.0, owners.shape)
                self.difference.distrust(slice(top, bottom), slice(left, right))
            self._parked_count = compact(self._parked[: self._parked_count])
        self._count = compact(self._table[:count])
        tracks = self._table[: self._count]
        self._look(
            pixels,
            self._chosen[
                : choose_looks(
                    tracks, self._chosen[: int(tuning.looks) * quota], motion.picture.shape, tuning
                )
            ],
        )
        self.next_id = confirm(
            tracks,
            self._parked[: self._parked_count],
            self._sizes,
            self.next_id,
            motion.picture.shape,
            tuning,
        )
        hold(tracks, self._held, tuning)
        self.difference.learn(self._held)
        return sight

    def fits(self, pixels: np.ndarray, time: float) -> bool:
        return pixels.shape == self.shape and pixels.dtype == self._dtype and time >= self.seen_at

    def objects(self, time: float) -> list[DetectedObject]:
        d = self.difference
        objects = []
        for table in (self._table[: self._count], self._parked[: self._parked_count]):
            for track, serial, x, y, w, h, moving in list_shown(
                table, d.step, d.shake, time - self.seen_at, self.shape, self._tuning
            ).tolist():
                it = self.identities.get(serial)
                if it:
                    objects.append(
                        DetectedObject(
                            track,
                            (x, y, w, h),
                            it.category,
                            it.label,
                            it.confidence,
                            bool(moving),
                            it.pose,
                            it.heat,
                            it.parts,
                            it.occluded,
                        )
                    )
        return objects

    def _source(self, boxes: np.ndarray) -> np.ndarray:
        return self._examiner._source(boxes)

    def _rank(self, pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        self.ranked = self._examiner.rank(boxes)
        return self.ranked.max(axis=1)

    def _look(self, pixels: np.ndarray, chosen: np.ndarray) -> None:
        if not len(chosen):
            return
        tracks = [self._table[n] for n in chosen]
        names = self._examiner.names
        identities = [self.identities.get(t["serial"]) or Identity(names) for t in tracks]
        boxes = np.array([[t["left"], t["top"], t["right"], t["bottom"]] for t in tracks], np.float32)
        looks = self._examiner.look(boxes, np.array([identity.best for identity in identities]))
        for track, identity, look in zip(tracks, identities, looks, strict=True):
            size = math.sqrt((track["right"] - track["left"]) * (track["bottom"] - track["top"]))
            identity.add(look, track["clarity"], (track["vx"] / size, track["vy"] / size), self._tuning)
            track["odds"], track["kind"] = identity.odds, identity.kind
            for side, value in zip(("left", "top", "right", "bottom"), look.box):
                track[side] += self._tuning.refine * (value - track[side])
            self.identities[int(track["serial"])] = identity
