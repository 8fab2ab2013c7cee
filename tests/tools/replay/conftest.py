import pytest

from irwatch.stream.messages import DetectedObject, Detections, Pose
from irwatch.stream.rules import Rules
from irwatch.tools.replay.runner import Replay
from irwatch.tools.simulator.scenario import load_scenario, locating
from irwatch.tools.simulator.scene import Scene


@pytest.fixture
def write(tmp_path):
    def write(text, name="s.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def load():
    def load(path):
        with locating(path):
            return Replay(path.stem, Scene(load_scenario(path)))

    return load


@pytest.fixture
def judge(load):
    """Replays with the truth in place of the pipeline's answer, after `spoil(objects, time)` has had it."""

    def judge(path, spoil=lambda objects, time: objects):
        replay, events = load(path), []
        rules = Rules(replay.site.rules)
        for shot in replay.scene.shots():
            frame, targets = shot.frame, replay.targets.of(shot)
            objects = [
                DetectedObject(
                    each.who.track,
                    tuple(round(value) for value in each.box),
                    each.who.category,
                    each.who.label,
                    confidence=1.0,
                    moving=True,
                    pose=None if each.azimuth is None else Pose(each.azimuth, each.elevation),
                    heat=each.heat,
                )
                for each in targets
                if min(each.box[2:]) > 2
            ]
            height, width = frame.pixels.shape
            where = {"frame": frame.index, "time": frame.time, "width": width, "height": height}
            detections = Detections(camera="test", run="test", objects=spoil(objects, frame.time), **where)
            events += rules.update(detections)
            replay.matcher.add(detections, targets)
        return replay.judge(shot, events + rules.finish())

    return judge
