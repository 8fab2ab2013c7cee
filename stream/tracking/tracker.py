"""Holds the tables of tracks, and calls the kernels that carry them through a frame."""

import math
from collections.abc import Sequence

import numpy as np

from ...segmentation.motion_difference import MotionDifference
from ..messages import DetectedObject
from . import stages
from .attention import note_look
from .evidence import Weights
from .examiner import Examiner, View
from .naming import UNKNOWN, Identity, Look, Traffic
from .parking import choose_parked, place_standing, settle
from .reporting import list_shown
from .table import MAX_TRACKS, TRACK
from .vehicle_types import Ration

# Work is rationed by the footage's time and not by the clock's, so that results repeat.
_PROPOSALS_A_SECOND, _LOOKS_A_SECOND = 89, 29
# The recognizer's log-odds plus the close look's. Simulated clouds reach 5, and plain cars 10.
_SOLID_ODDS = 6.5


class Tracker:
    """The moving and the parked tracks of one scene."""

    def __init__(
        self, difference: MotionDifference, examiner: Examiner, weights: Weights, next_id: int
    ) -> None:
        self.next_id = next_id
        self.held = np.zeros(difference.motion.area.shape, np.uint8)
        """The cells in which the background must not be learnt."""
        self._difference, self._examiner, self._weights = difference, examiner, weights
        self._tables = np.zeros((2, MAX_TRACKS), TRACK)
        self._moving, self._parked = self._tables
        self.moving, self.parked = self._moving[:0], self._parked[:0]
        self._work = stages.Work.empty(self.held.shape, examiner.names.kinds)
        self._serial, self._regions, self._proposals, self._looks = 1, 0, 0, 0
        self._identities: dict[int, Identity] = {}
        self._traffic, self._ration = Traffic(examiner.names), Ration()
        self._shown = np.zeros((MAX_TRACKS, 7), np.int64)

    @property
    def proposals(self) -> np.ndarray:
        """The last frame's, with their cues."""
        return self._work.proposals[: self._proposals]

    @property
    def idle(self) -> bool:
        """Whether `segment` has left the other stages nothing to do."""
        return not self._regions and not len(self.parked)

    def segment(self, seconds: float, cut: bool) -> np.ndarray:
        """Share the motion mask among the predicted tracks and new regions, and cut some of them.

        Returns three boxes for each cut: the whole and its two parts.
        """
        cuts = math.ceil(_PROPOSALS_A_SECOND * min(seconds, 1)) if cut else 0
        motion = self._difference.motion
        self._regions, self._proposals = stages.segment(self.moving, motion, self._work, seconds, cuts)
        return self._work.boxes[: 3 * self._proposals]

    def associate(self, scores: np.ndarray, seconds: float) -> None:
        """Bring the tracks up to date. `scores` are the recognizer's for the boxes of `segment`."""
        difference, known = self._difference, len(self.moving)
        moving, parked, self._looks = stages.associate(
            self._tables,
            (known, len(self.parked), self._regions),
            difference.motion,
            difference.trust,
            self._work,
            scores,
            self._weights.two_objects,
            seconds,
            self._take_serials(self._regions - known + self._proposals),
            math.ceil(max(_LOOKS_A_SECOND, known) * min(seconds, 1)),
        )
        self.moving, self.parked = self._moving[:moving], self._parked[:parked]

    def name(self, view: View) -> None:
        """Show the recognizer the tracks that most need it, and decide which tracks are reported."""
        work, weights = self._work, self._weights.worth_reporting
        if self._looks:
            self._look(view, work.looks[: self._looks].tolist(), work.boxes[: self._looks])
        shape = self._difference.motion.picture.shape
        self.next_id = stages.decide(self.moving, self.parked, work, self.held, weights, self.next_id, shape)
        if len(self.parked) and (n := choose_parked(self.parked, work.boxes)) >= 0:
            identity = self._identities[self.parked[n]["serial"]]
            (look,) = self._examiner.look(view._replace(mask=None), work.boxes[:1], np.array([identity.best]))
            identity.add_heat(look)
            if not self.parked[n]["witnessed"] and identity.refuted_by(look):
                self.parked[n]["id"] = 0
            if self.parked[n]["unseen"] and identity.confirmed_by(look):
                settle(self.parked[n], self._difference.motion)

    def add_standing(self, looks: Sequence[Look]) -> None:
        """Park a track on each object found in the still scene, unless one is there already."""
        for look in looks[: MAX_TRACKS - len(self.parked)]:
            self._parked[len(self.parked)] = 0
            parked = self._parked[: len(self.parked) + 1]
            if place_standing(parked, self.moving, np.array(look.box), self._difference.motion):
                track, identity = parked[-1], self._new_identity()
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
        identities = [self._identities.get(serial) or self._new_identity() for _, serial, *_ in chosen]
        looks = self._examiner.look(view, boxes, np.array([identity.best for identity in identities]))
        for (row, serial, clarity, reframed, cloudy, ordinary, *course), identity, box, look in zip(
            chosen, identities, boxes, looks, strict=True
        ):
            if reframed:
                identity.doubt()
            worth = 0.0 if identity.label else math.sqrt(clarity)
            typed = not cloudy and identity.wants_type(look) and self._ration.spend(view.frame.time, worth)
            seen = self._examiner.with_type(view, box, look) if typed else look
            identity.add(seen, clarity, course, ordinary * self._traffic.light(look, clarity))
            note_look(self.moving, row, identity.odds, identity.kind, identity.category == UNKNOWN, look.box)
            self._identities[serial] = identity
            if cloudy and identity.odds > 0 and self._ration.spend(view.frame.time, 1.0):
                self._check_cloud(view, box, row)

    def _check_cloud(self, view: View, box: np.ndarray, row: int) -> None:
        """A blurred car on the horizon is as soft and slow as a cloud, and a cloud may have a car's shape."""
        track = self.moving[row]
        if track["odds"] + self._examiner.close_odds(view, box) > _SOLID_ODDS:
            track["solid"], track["cloudy"] = 1, 0.0

    def _new_identity(self) -> Identity:
        return Identity(self._examiner.names, self._work.rarities)

    def _take_serials(self, count: int) -> int:
        self._serial += count
        return self._serial - count
