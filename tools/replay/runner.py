"""Playing a scenario through the real pipeline and rules. It opens no socket and no store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import repeat

from msgspec import Struct

from ...stream.messages import Detections, Event
from ...stream.pipeline import Pipeline
from ...stream.rules import Rules
from ..simulator.backdrop import Recording
from ..simulator.scene import Scene, Shot
from .expectations import Check, check
from .matching import Matcher, Moment, Report
from .scores import Scores, score
from .site import Site, load_site
from .targets import Targets


class Outcome(Struct):
    """What the JSON report holds for one scenario."""

    name: str
    description: str
    simulated: bool
    frames: int
    seconds: float
    checks: list[Check]
    scores: Scores
    events: list[tuple[float, str]]

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self.checks)


@dataclass(frozen=True, slots=True)
class Step:
    """One frame, judged."""

    shot: Shot
    detections: Detections
    moments: list[Moment]
    reports: list[Report]


class Replay:
    """Building one checks everything that the scenario names. Run it once."""

    def __init__(self, name: str, scene: Scene) -> None:
        self.name, self.scene = name, scene
        scenario = scene.scenario
        self.site: Site = load_site(scenario)
        ignore = [*scenario.scoring.ignore, *self.site.rules.ignore]
        self.targets = Targets(scene, ignore, self.site.model.labels)
        self.matcher = Matcher(scenario.scoring.min_iou, ignore)
        labels = scenario.background.labels
        self.files = (*scene.files, *self.site.files, *([labels] if labels else []))

    def run(self, watchers: Sequence[Callable[[Step], object]] = ()) -> Outcome:
        scenario = self.scene.scenario
        pipeline, control, rules = self.pipeline(), self.pipeline(), Rules(self.site.rules)
        # Unlabelled footage may hold real traffic, which a second run without the actors shows.
        unlabelled = isinstance(self.scene.backdrop, Recording) and not scenario.background.labels
        bare_shots = self.scene.shots(actors=False) if unlabelled and scenario.actors else repeat(None)
        events: list[Event] = []
        for shot, bare in zip(self.scene.shots(), bare_shots, strict=False):
            detections = rules.visible(pipeline.process(shot.frame))
            events += rules.update(detections, tampered=pipeline.tampered)
            traffic = control.process(bare.frame).objects if bare else []
            step = Step(shot, detections, *self.matcher.add(detections, self.targets.of(shot), traffic))
            for watcher in watchers:
                watcher(step)
        return self.judge(shot, events + rules.finish())

    def pipeline(self) -> Pipeline:
        return Pipeline(self.site.settings, model=self.site.model, camera="replay", run="replay")

    def judge(self, last: Shot, events: list[Event]) -> Outcome:
        """Score what the matcher has been given."""
        scenario = self.scene.scenario
        self.matcher.finish()
        scores = score(self.matcher, self.targets.identities)
        real = {track.track for track in scores.real_traffic}
        events = [event for event in events if event.object is None or event.object.track not in real]
        return Outcome(
            name=self.name,
            description=scenario.description,
            simulated=bool(scenario.actors) or scenario.background.file is None,
            frames=last.frame.index + 1,
            seconds=round(last.frame.time + 1 / self.scene.backdrop.fps, 3),
            checks=check(scenario.expect, scores, self.matcher, events),
            scores=scores,
            events=[(round(event.time, 3), event.describe()) for event in events],
        )
