"""Real footage, where it is present. After an improvement: make baseline"""

import pytest

from irwatch.tools.benchmarks.accuracy.baseline import MEAN_SLACK, losses, read_baseline
from irwatch.tools.benchmarks.accuracy.clips import score_plain
from irwatch.tools.benchmarks.accuracy.unlabelled import check_departure, check_possum
from irwatch.tools.benchmarks.footage import LABELLED


@pytest.mark.parametrize("clip", LABELLED)
def test_a_clip_scores_as_well_as_its_baseline(real_data, clip):
    assert losses(score_plain(real_data, clip), read_baseline()[clip]) == []


def test_the_clips_together_score_as_well_as_their_baseline(real_data):
    changes = [score_plain(real_data, clip).named_f1 - read_baseline()[clip].named_f1 for clip in LABELLED]
    assert sum(changes) / len(changes) >= -MEAN_SLACK


def test_a_car_that_drives_off_at_night_is_one_track_and_leaves_no_ghost(real_data):
    assert [check for check in check_departure(real_data) if not check.passed] == []


def test_a_possum_is_tracked_and_raises_no_alarm(real_data):
    assert [check for check in check_possum(real_data) if not check.passed] == []
