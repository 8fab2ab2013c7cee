"""Each stage has a scene that the pipeline handles with it and fails without it.

The recognizer's stages are tried on small models of calibrated radiance, taught from clean views.
"""

import numpy as np
from msgspec.structs import replace

from irwatch.recognizer import Appearance, Options, train
from irwatch.recognizer.appearance import RAW
from irwatch.tools.replay.runner import Replay
from irwatch.tools.simulator.scenario import Background, Mounting, Role, Scenario, Stages
from irwatch.tools.simulator.scene import Scene

KINDS = ("car", "suv", "pickup", "van")
YARD = Scenario(fps=15, camera=Mounting(7, 12, 30, size=(256, 192)))


def parade(heat=1.0):
    path = ((-60, 110), (316, 110))
    return tuple(
        Role(kind=kind, path=path, start_seconds=1 + 4 * n, heat=heat) for n, kind in enumerate(KINDS)
    )


def teach(path, heats, misplace=(0, 0, 0, 0)):
    stage, views = Scene(replace(YARD, actors=parade())), []
    for kind in KINDS:
        for heat in heats:
            for shot in stage.recast(
                Role(kind=kind, path=((50, 110), (206, 110)), heat=heat, speed_kmh=60)
            ).shots():
                views += [
                    (shot.frame.pixels, kind, (s.azimuth, s.elevation), s.box, heat) for s in shot.sightings
                ]
    images, labels, poses, boxes, heats = zip(*views, strict=True)
    boxes = np.add(boxes, misplace)
    options = Options(Appearance(grid=16, scaling=RAW, orientations=0), dimensions=8, leaders=len(KINDS))
    categories = dict.fromkeys(KINDS, "vehicle")
    train(images, labels, poses, boxes=boxes, heats=heats, categories=categories, options=options).save(path)
    return path


def with_and_without(stage, scene):
    """The scores with the stage on and off, each with the share of its hits that were named right."""
    for on in (True, False):
        scene.scenario = replace(scene.scenario, stages=Stages(**{stage: on}))
        replay = Replay(stage, scene)
        scores = replay.run().scores
        due = [
            each
            for moments in replay.matcher.moments.values()
            for each in moments
            if each.target.required and each.found
        ]
        yield (
            scores,
            np.mean([each.found.label == each.target.who.label for each in due]),
        )


def test_normalized_cuts_part_walkers_who_touch():
    pairs = tuple(
        Role(
            kind="person",
            variant=2 * pair + second,
            path_m=((-7.1 - 0.6 * second, 21.4), (8.1 - 0.6 * second, 21.4)),
            speed_kmh=7,
            start_seconds=1 + 8.1 * pair,
        )
        for pair in range(3)
        for second in range(2)
    )
    scene = Scene(Scenario(fps=20, camera=Mounting(10, 25, 30, size=(256, 192)), actors=pairs))
    (scores, _), (without, _) = with_and_without("normalized_cuts", scene)
    assert scores.idf1 > 0.5 > without.idf1


def test_window_search_names_a_vehicle_in_a_misplaced_box(tmp_path):
    # The model is taught boxes 4 px higher than those that motion gives.
    model = teach(tmp_path / "high.npz", [1.0], misplace=(0, -4, 0, 0))
    scene = Scene(replace(YARD, actors=parade(), model=model))
    (_, named), (_, named_without) = with_and_without("window_search", scene)
    assert named > 0.55 > named_without


def test_robust_sampling_finds_what_a_hot_pipe_hides(tmp_path):
    model = teach(tmp_path / "warm.npz", [1.0])

    def occluded(pipe_kelvin, **stages):
        scene = Scene(replace(YARD, actors=parade(), model=model, stages=Stages(**stages)))
        pipe = [(0, 97), (256, 97), (256, 100), (0, 100)]
        if pipe_kelvin:
            scene.scenario = replace(scene.scenario, background=Background(foreground=(pipe,)))
            scene.backdrop.levels[97:100] += pipe_kelvin * scene.backdrop.look.levels_per_kelvin
        replay = Replay("pipe", scene)
        replay.run()
        return np.median([each.found.occluded for track in replay.matcher.reports.values() for each in track])

    # The pipe crosses 3 of a vehicle's 25 or so rows.
    assert 0.1 < occluded(50) < 0.3
    assert occluded(50, robust_sampling=False) < 0.03
    assert occluded(0) < 0.03


def test_nearest_line_reads_heat_beyond_the_trained_states(tmp_path):
    scene = Scene(replace(YARD, actors=parade(heat=1.0), model=teach(tmp_path / "cold.npz", [0, 0.15, 0.3])))
    (scores, named), (without, _) = with_and_without("nearest_line", scene)
    assert named > 0.5
    assert scores.heat_error < 0.2
    assert without.heat_error is None or without.heat_error > 0.5
