import re
from pathlib import Path

import numpy as np
import pytest

from irwatch.recognizer import Model, Recognizer
from irwatch.recognizer.model import DEFAULT_PATH
from irwatch.tools.benchmarks import crops
from irwatch.tools.benchmarks.embedded_crops import SETS, trips
from irwatch.tools.benchmarks.real_crops import clip_scenes
from irwatch.tools.default_model.examples import scenery_windows
from irwatch.tools.simulator.catalogue import KINDS, make_actor
from irwatch.tools.simulator.views import render_view


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def test_it_is_small_and_knows_every_label():
    assert DEFAULT_PATH.stat().st_size < 10_000_000
    assert Model.default().category_of == dict(KINDS.values())


@pytest.mark.parametrize("kind", KINDS)
def test_unseen_actors_are_named_in_either_polarity(recognizer, kind):
    rng, right = np.random.default_rng(99), []
    for polarity in (10, -10) * 8:
        view = render_view(make_actor(kind, rng), rng.uniform(40, 140), rng.uniform(0, 30), size_px=48)
        image = polarity * view.image + rng.normal(0, 0.5, view.image.shape)
        right.append(recognizer.recognize(image, view.box, view.mask).label == view.label)
    assert np.mean(right) >= 0.75


@pytest.fixture(scope="module")
def behind_posts():
    """Unseen vehicles side on, 30% of each behind a post: picture, silhouette, box, label and pieces."""
    rng, cases = np.random.default_rng(99), []
    for kind in ("car", "suv", "pickup", "van", "truck", "bus") * 5:
        view = render_view(make_actor(kind, rng), rng.uniform(60, 120), rng.uniform(0, 20), size_px=60)
        image, mask = 10 * view.image + rng.normal(0, 0.5, view.image.shape), view.mask.astype(np.uint8)
        x, y, width, height = view.box
        left = round(x + rng.uniform(0.2, 0.5) * width)
        image[:, left : left + 18], mask[:, left : left + 18] = image[0, 0] - 10, 0
        pieces = [(x, y, left - x, height), (left + 18, y, x + width - left - 18, height)]
        cases.append((image.astype(np.float32), mask, view.box, kind, pieces))
    return cases


def test_robust_sampling_sees_past_a_post(recognizer, behind_posts):
    def answers(own):
        found = [own.recognize_regions(image, np.array([box]), mask) for image, mask, box, *_ in behind_posts]
        odds = [
            each.scores[0, own.model.labels.index(case[3])]
            for each, case in zip(found, behind_posts, strict=True)
        ]
        return np.array(odds), np.concatenate([each.occluded for each in found])

    (odds, occluded), (plain_odds, plain_occluded) = map(
        answers, (recognizer, Recognizer(robust_sampling=False))
    )
    assert occluded == pytest.approx(0.3, abs=0.08)
    assert plain_occluded.max() == 0
    assert odds.mean() > plain_odds.mean() + 0.5


def test_a_vehicle_behind_a_post_outscores_its_pieces(recognizer, behind_posts):
    winners = [
        recognizer.recognize_regions(image, np.array([box, *pieces]), mask)
        .scores[:, :-1]
        .max(axis=1)
        .argmax()
        for image, mask, box, _, pieces in behind_posts
    ]
    assert winners.count(0) >= 0.8 * len(winners)


def test_the_explanation_marks_the_post(recognizer, behind_posts):
    image, mask, box, *_ = behind_posts[0]
    crop, _, occlusion = recognizer.explain(image, box, mask)
    hidden = occlusion.all(axis=0)
    assert 0.15 < hidden.mean() < 0.3
    assert np.ptp(crop[:, hidden], axis=0).min() == 0


def test_heat_is_read_only_with_a_known_gain(recognizer):
    rng, errors = np.random.default_rng(99), []
    for kind, heat in zip(("car", "suv", "truck", "tractor") * 6, (0.1, 0.5, 0.9) * 8, strict=True):
        view = render_view(make_actor(kind, rng), rng.uniform(40, 100), 10, heat=heat)
        assert recognizer.recognize(view.image, view.box, view.mask).heat is None
        read = recognizer.recognize(
            view.image, view.box, view.mask, kelvin_per_level=view.kelvin_per_level
        ).heat
        errors += [] if read is None else [abs(read - heat)]
    assert len(errors) >= 12
    assert np.mean(errors) < 0.2  # a constant guess is off by 0.27


def test_scenery_is_seldom_an_object(recognizer):
    windows = list(scenery_windows(2, np.random.default_rng(99)))
    best = [recognizer.rank_regions(each.image, np.array([each.box]))[0, :-1].max() for each in windows]
    assert np.mean(np.array(best) > 0) < 0.01


@pytest.mark.parametrize("clip", ["motorway", "path"])
def test_real_objects_get_their_category_and_outscore_their_halves(recognizer, real_data, clip):
    right = crops.measure_clip(recognizer, clip_scenes(real_data, clip))
    assert np.mean(right["accepted"]) > 0.85
    assert np.mean(right["part"]) > 0.9


def test_the_benchmark_reports_every_simulated_set(recognizer, real_data, capsys):
    crops.print_simulated(recognizer, {name: list(trips(real_data, name, 1)) for name in SETS})
    printed = capsys.readouterr().out
    assert all(f"| {name} " in printed for name in SETS)


def test_the_simulator_page_s_example_runs(capsys):
    page = (Path(__file__).parents[3] / "docs" / "simulator.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example)
    assert capsys.readouterr().out.split() == ["pickup"]
