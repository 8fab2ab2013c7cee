"""What ought to be reported in each frame, from the actors and from the background's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError
from ...stream.rules.definitions import Polygon
from ...stream.rules.watch import Area
from ..simulator.backdrop import Recording
from ..simulator.catalogue import KINDS
from ..simulator.scenario import blaming
from ..simulator.scene import Scene, Shot
from .labels import Label, by_frame, read_labels

Box = tuple[float, float, float, float]

_MIN_INSIDE = 0.7
_MIN_MOTION_PX = 4.0


@dataclass(frozen=True, slots=True)
class Identity:
    """What stays the same about a target. `label` and `category` are None where the truth doesn't say."""

    track: int
    name: str
    category: str | None
    label: str | None


@dataclass(frozen=True, slots=True)
class Target:
    who: Identity
    box: Box
    required: bool
    """When false, reporting it is neither a hit nor a false alarm."""
    visible: float = 1.0
    azimuth: float | None = None
    elevation: float | None = None
    heat: float | None = None


class Targets:
    """`types` are the labels that the model can give; other class names of real labels aren't checked."""

    def __init__(self, scene: Scene, ignore: Sequence[Polygon], types: Sequence[str]) -> None:
        scenario = scene.scenario
        self._scene, self._scoring, self._ignore = scene, scenario.scoring, ignore
        self._first_boxes: dict[int, Box | None] = {}
        self.identities = [
            Identity(
                track,
                each.name,
                role.category or each.actor.category,
                role.label or (each.actor.label if role.kind in KINDS or each.actor.label in types else None),
            )
            for track, (role, each) in enumerate(zip(scenario.actors, scene.cast, strict=True), 1)
        ]
        with blaming("background.labels"):
            labels = read_labels(scenario.background.labels) if scenario.background.labels else []
            _check_length(labels, scene)
        self._labels = by_frame(labels)
        self._real: dict[int, Identity] = {}
        known = {name.casefold(): name for name in types}
        for label in labels:
            if label.track not in self._real:
                self.identities.append(
                    Identity(
                        len(self.identities) + 1,
                        f"{label.name} {label.track}",
                        None if label.category == "unknown" else label.category,
                        known.get(label.name.casefold()),
                    )
                )
                self._real[label.track] = self.identities[-1]

    def of(self, shot: Shot) -> list[Target]:
        """Call for each shot in turn."""
        targets = []
        for seen in shot.sightings:
            who = self.identities[seen.actor]
            required = self._required(shot, who, seen.box, seen.visible) and seen.inside >= _MIN_INSIDE
            heat = seen.heat if who.category == "vehicle" else None
            azimuth = seen.azimuth if who.category == "vehicle" else None
            targets.append(Target(who, seen.box, required, seen.visible, azimuth, seen.elevation, heat))
        for label in self._labels.get(self._scene.backdrop.first.index + shot.frame.index, []):
            who = self._real[label.track]
            required = self._required(shot, who, label.box, label.visibility) and not label.ignored
            targets.append(Target(who, label.box, required, label.visibility))
        return targets

    def _required(self, shot: Shot, who: Identity, box: Box, visible: float) -> bool:
        scoring = self._scoring
        # Whatever stands there from the first frame is part of the scenery until it moves.
        first = self._first_boxes.setdefault(who.track, box if shot.frame.index == 0 else None)
        if first and max(abs(now - then) for now, then in zip(box, first, strict=True)) >= _MIN_MOTION_PX:
            first = self._first_boxes[who.track] = None
        return (
            first is None
            and shot.frame.time >= scoring.warm_up_seconds
            and not shot.frozen
            and max(box[2:]) >= scoring.min_size_px
            and visible >= scoring.min_visible
            and not stands_in(box, self._ignore)
        )


def _check_length(labels: list[Label], scene: Scene) -> None:
    backdrop = scene.backdrop
    if not labels or not isinstance(backdrop, Recording):
        return
    # A video's count is an estimate, so only a plain mismatch is refused.
    frames = backdrop.frame_count and backdrop.first.index + backdrop.frame_count
    if frames and labels[-1].frame > 1.1 * frames + 5:
        raise InputError(
            f"the labels run to frame {labels[-1].frame + 1}, but the recording has about {frames}; "
            "give the recording that was labelled"
        )


def stands_in(box: Sequence[float], polygons: Sequence[Polygon]) -> bool:
    """Judged by the middle of the box's lower edge, as the rules do."""
    foot = (box[0] + box[2] / 2, box[1] + box[3])
    return any(Area(each).contains(foot) for each in polygons)
