"""Holds the tables of tracks, and calls the kernels that carry them through a frame."""

import math
from collections.abc import Sequence

import numpy as np

from ...segmentation.motion_difference import MotionDifference
from ...segmentation.regions import REGION, cell_span, find_regions
from ..messages import DetectedObject
from .association import begin, correct, hold
from .attention import LOOK, choose_looks, note_look
from .evidence import Weights
from .examiner import Examiner, View
from .naming import UNKNOWN, Identity, Look
from .parking import choose_parked, park, place_standing, settle, watch
from .perspective import SIZES
from .prediction import predict
from .regrouping import PROPOSAL, propose, regroup
from .reporting import confirm, list_shown
from .table import MAX_TRACKS, TRACK, compact

# Work is rationed by the footage's time and not by the clock's, so that results repeat.
_PROPOSALS_A_SECOND, _LOOKS_A_SECOND = 89, 29
_MAX_PROPOSALS, _MAX_LOOKS = 16, 8


class Tracker:
    """The moving and the parked tracks of one scene."""

    def __init__(
        self, difference: MotionDifference, examiner: Examiner, weights: Weights, next_id: int
    ) -> None:
        self.next_id = next_id
        self._difference, self._examiner, self._weights = difference, examiner, weights
        self._moving, self._parked = np.zeros(MAX_TRACKS, TRACK), np.zeros(MAX_TRACKS, TRACK)
        self.moving, self.parked = self._moving[:0], self._parked[:0]
        self._serial = 1
        self._identities: dict[int, Identity] = {}
        self._sizes = np.zeros(len(examiner.names.categories), SIZES)
        self._regions, self._region_count = np.zeros(MAX_TRACKS, REGION), 0
        self._owners: np.ndarray = np.zeros(difference.motion.area.shape, np.int16)
        self._held = np.zeros(self._owners.shape, np.uint8)
        self._proposals, self._boxes = np.zeros(_MAX_PROPOSALS, PROPOSAL), np.zeros((3 * _MAX_PROPOSALS, 4))
        self.proposals = self._proposals[:0]
        self._looks, self._shown = np.zeros(_MAX_LOOKS, LOOK), np.zeros((MAX_TRACKS, 7), np.int64)

    def predict(self, seconds: float) -> None:
        if len(self.moving):
            predict(self.moving, self._difference.motion, seconds)

    def find_regions(self) -> None:
        """Share the motion mask among the predictions; what is left over becomes new regions."""
        motion = self._difference.motion
        self._region_count = find_regions(motion, self.moving, self._owners, self._regions)

    def propose(self, seconds: float) -> np.ndarray:
        """Cut some regions, and return three boxes for each cut: the whole and its two parts."""
        room = self._proposals[: math.ceil(_PROPOSALS_A_SECOND * seconds)]
        count = (
            propose(self.moving, self._difference.motion, self._owners, room, self._boxes)
            if len(self.moving)
            else 0
        )
        self.proposals = self._proposals[:count]
        return self._boxes[: 3 * count]

    def associate(self, odds: np.ndarray, seconds: float) -> None:
        """Correct, begin, split, join, park, wake and end tracks. `odds` are those of the proposed boxes."""
        motion, owners, table = self._difference.motion, self._owners, self._moving
        known, count = len(self.moving), self._region_count
        if not count and not len(self.parked):
            return
        if known:
            correct(self.moving, self._regions, motion, owners, seconds)
        if count > known:
            table[known:count] = 0
            begin(table[:count], known, self._regions, motion, owners, self._take_serials(count - known))
        if len(odds):
            serial = self._take_serials(len(self.proposals))
            count = regroup(
                table, count, self.proposals, odds, self._sizes, self._weights.two_objects, seconds, serial
            )
        parked = park(self.moving, self._parked, len(self.parked), motion, owners)
        if parked:
            awake, count = count, watch(self._parked[:parked], table, count, motion, seconds)
            for track in table[awake:count]:
                left, top, right, bottom = cell_span(track, 4.0, owners.shape)
                self._difference.distrust(slice(top, bottom), slice(left, right))
            self.parked = self._parked[: compact(self._parked[:parked])]
        self.moving = table[: compact(table[:count])]

    def name(self, view: View, seconds: float) -> None:
        """Show the recognizer the tracks that most need it, and decide which tracks are reported."""
        shape = self._difference.motion.picture.shape
        if len(self.moving):
            room = self._looks[: math.ceil(max(_LOOKS_A_SECOND, len(self.moving)) * seconds)]
            if count := choose_looks(self.moving, room, self._boxes, shape):
                self._look(view, room[:count].tolist(), self._boxes[:count])
            weights = self._weights.worth_reporting
            self.next_id = confirm(self.moving, self.parked, self._sizes, weights, self.next_id, shape)
        if len(self.parked) and (n := choose_parked(self.parked, self._boxes)) >= 0:
            identity = self._identities[self.parked[n]["serial"]]
            (look,) = self._examiner.look(
                view._replace(mask=None), self._boxes[:1], np.array([identity.best])
            )
            identity.add_heat(look)
            if self.parked[n]["unseen"] and identity.confirmed_by(look):
                settle(self.parked[n], self._difference.motion)

    def add_standing(self, looks: Sequence[Look]) -> None:
        """Park a track on each object found in the still scene, unless one is there already."""
        for look in looks[: MAX_TRACKS - len(self.parked)]:
            self._parked[len(self.parked)] = 0
            parked = self._parked[: len(self.parked) + 1]
            if place_standing(parked, self.moving, np.array(look.box), self._difference.motion):
                track, identity = parked[-1], Identity(self._examiner.names)
                identity.add(look, 1.0, (0.0, 0.0))
                track["serial"], track["id"] = self._take_serials(1), self.next_id
                track["odds"], track["kind"] = identity.odds, identity.kind
                self._identities[track["serial"]], self.parked = identity, parked
                self.next_id += 1

    def relevel(self, gain: float, offset: float) -> None:
        """Follow a change of the background's units."""
        for table in (self.moving, self.parked):
            levels = table["samples"][..., 2]
            levels[:] = gain * levels + offset

    def held(self) -> np.ndarray:
        """The cells in which the background must not be learnt."""
        hold(self.moving, self._held)
        return self._held

    def objects(self, ahead: float, shape: tuple[int, int]) -> list[DetectedObject]:
        """The reported tracks in a frame of this shape, `ahead` seconds after the last clear one."""
        step, shake = self._difference.step, self._difference.shake
        objects = []
        for table in (self.moving, self.parked):
            count = list_shown(table, step, shake, ahead, shape, self._shown) if len(table) else 0
            for track, serial, x, y, width, height, moving in self._shown[:count].tolist():
                objects.append(self._identities[serial].describe(track, (x, y, width, height), moving == 1))
        return objects

    def _look(self, view: View, chosen: list[tuple], boxes: np.ndarray) -> None:
        if len(self._identities) > 2 * (len(self.moving) + len(self.parked)) + 16:
            alive = {*self.moving["serial"].tolist(), *self.parked["serial"].tolist()}
            self._identities = {
                serial: self._identities[serial] for serial in alive & self._identities.keys()
            }
        identities = [
            self._identities.get(serial) or Identity(self._examiner.names) for _, serial, *_ in chosen
        ]
        looks = self._examiner.look(view, boxes, np.array([identity.best for identity in identities]))
        for (row, serial, clarity, reframed, *course), identity, look in zip(
            chosen, identities, looks, strict=True
        ):
            if reframed:
                identity.doubt()
            identity.add(look, clarity, course)
            note_look(self.moving, row, identity.odds, identity.kind, identity.category == UNKNOWN, look.box)
            self._identities[serial] = identity

    def _take_serials(self, count: int) -> int:
        self._serial += count
        return self._serial - count
