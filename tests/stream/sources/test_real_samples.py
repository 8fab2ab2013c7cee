"""Files from real cameras, against what other readers make of them."""

import json
import re

import numpy as np
import pytest

from irwatch.stream.calibration import LinearCalibration


def agrees(reference, values, tolerance):
    assert list(values.shape) in (reference["shape"], [1, *reference["shape"]])
    for key, expected in reference.items():
        if at := re.fullmatch(r"frame0\[(\d+),(\d+)\]", key):
            assert values[0, int(at[1]), int(at[2])] == pytest.approx(expected, abs=tolerance)
    assert (values.min(), values.max()) == pytest.approx((reference["min"], reference["max"]), abs=tolerance)


def test_every_sample_gives_its_reference_values(real_data, read, subtests):
    folder = real_data / "formats"
    for name, references in json.loads((folder / "reference-values.json").read_text()).items():
        with subtests.test(name):
            frames = read(folder / name)
            if video := references.get("av"):
                assert (len(frames), *frames[0].pixels.shape) == (video["frames"], video["h"], video["w"])
                continue
            arrays = {key: value for key, value in references.items() if "shape" in str(value)}
            assert arrays
            for key, reference in arrays.items():
                if "degC" in key:
                    agrees(reference, np.array([frame.celsius() for frame in frames]), 0.02)
                else:
                    agrees(reference, np.array([frame.pixels for frame in frames]), 0)


def test_a_background_frame_from_hours_before_leaves_no_gap(real_data, read):
    steps = np.diff([frame.time for frame in read(real_data / "formats" / "possum.cptv")])
    assert 0 < steps.min() < steps.max() < 0.5


def test_a_calibration_can_be_given_for_plain_counts(real_data, read):
    path = real_data / "formats" / "flirpy_example_radiometric.tiff"
    (frame,) = read(path, calibration=LinearCalibration(0.04))
    assert frame.celsius()[256, 320] == pytest.approx(7021 * 0.04 - 273.15)


def test_an_unknown_rainbow_has_a_colour_bar_that_falls_from_top_to_bottom(real_data, read):
    frames = read(real_data / "formats" / "thermoeye_video1.mp4")
    for frame in frames[::100]:
        bar = frame.pixels[64:416, 595:608].mean(axis=1)
        assert np.corrcoef(bar, np.arange(len(bar)))[0, 1] < -0.93
