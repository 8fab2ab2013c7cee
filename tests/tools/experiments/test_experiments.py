"""The experiments at a small size. `make experiments` runs them in full."""

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from irwatch.errors import InputError
from irwatch.tools.benchmarks.region import one_region
from irwatch.tools.experiments import coil_trials, spoiling, vehicle_trials
from irwatch.tools.experiments.__main__ import app
from irwatch.tools.experiments.coil import load_coil
from irwatch.tools.experiments.fleet import Fleet
from irwatch.tools.experiments.isomap import isomap
from irwatch.tools.experiments.result import Result


@pytest.fixture(scope="module")
def coil(real_data):
    return load_coil(real_data, 20)


@pytest.fixture(scope="module")
def fleet():
    return Fleet(level=1, vehicles=4)


@pytest.mark.parametrize(
    "trial", [coil_trials.occlusion, coil_trials.salt_and_pepper, coil_trials.misplaced_box]
)
def test_robustness_targets_hold_on_part_of_coil(coil, trial):
    result = trial(coil[:6])
    first, *_, last = result.rows.values()
    assert not result.missed()
    assert np.mean(first) > np.mean(last)


def test_isomap_finds_poses_in_two_dimensions(coil):
    rows = isomap(coil[:4]).rows
    assert rows["pose, Isomap"][0] > rows["pose, PCA"][0]


@pytest.mark.parametrize("trial", [vehicle_trials.whole_body_warming, vehicle_trials.two_parts])
def test_lines_beat_neighbours(fleet, trial):
    rows = trial(fleet).rows
    assert min(rows["nearest line"][:3]) > 85
    assert rows["nearest line"][2] > rows["nearest neighbour"][2] + 30


def test_the_timed_region_is_really_recognized(fleet):
    recognize = one_region(fleet)
    assert [recognize().scores[0, :-1].argmax() == 3 for _ in range(4)] == [False, False, True, False]


def test_columbias_layout_is_read_in_order(tmp_path):
    (tmp_path / "coil-2").mkdir()
    for thing, view in np.ndindex(2, 72):
        picture = np.full((4, 4, 3), 100 * thing + view, np.uint8)
        cv2.imwrite(tmp_path / "coil-2" / f"obj{thing + 9}__{5 * view}.png", picture)
    np.testing.assert_array_equal(load_coil(tmp_path, 2)[:, :, 0, 0], [range(72), range(100, 172)])
    assert load_coil(tmp_path, 20) is None


def test_a_broken_archive_is_refused(tmp_path):
    (tmp_path / "coil-20.npz").write_text("<html>")
    with pytest.raises(InputError, match=r"coil-20\.npz"):
        load_coil(tmp_path, 20)


def test_an_occluder_slides_in_from_its_side():
    other = np.arange(1, 17, dtype=np.uint8).reshape(4, 4)
    covered = spoiling.cover(np.zeros_like(other), 0.25, "top", other)
    np.testing.assert_array_equal(covered, np.pad(other[-1:], ((0, 3), (0, 0))))


def test_a_target_is_missed_by_a_low_figure_or_none():
    result = Result("", ["a", "b", "c"], {"ours": [90, 89.9, np.nan]}, dict.fromkeys("abc", 90))
    assert result.missed() == ["b", "c"]


def test_the_command_prints_tables_and_draws_plots(real_data, tmp_path):
    outcome = CliRunner().invoke(app, ["rejection", "--coil", str(real_data), "--out", str(tmp_path)])
    assert outcome.exit_code == 0, outcome.output
    assert "unknown rejected" in outcome.output
    assert cv2.imread(tmp_path / "rejection.png") is not None


@pytest.mark.parametrize(
    ("name", "status", "message"), [("occlusion", 0, "skipped"), ("x", 2, "no experiment x")]
)
def test_the_command_says_what_it_cannot_run(tmp_path, name, status, message):
    outcome = CliRunner().invoke(app, [name, "--coil", str(tmp_path), "--out", str(tmp_path)])
    assert (outcome.exit_code, message in outcome.output) == (status, True)
