import cv2
import matplotlib
import numpy as np
import pytest

from irwatch.stream.sources import counts
from irwatch.stream.sources.colour import Grey
from irwatch.stream.sources.options import PALETTES
from irwatch.stream.sources.palettes import named_palette
from irwatch.tools.benchmarks.sample_files import write_video


@pytest.fixture(scope="module")
def scene():
    ground = cv2.GaussianBlur(np.random.default_rng(1).normal(size=(192, 256)), (0, 0), 9)
    ground = cv2.normalize(ground, None, 0, 215, cv2.NORM_MINMAX)
    ground[60:90, 100:112] = 250
    return cv2.GaussianBlur(ground, (0, 0), 1.2).round().astype(np.uint8)


def unknown_palette(name):
    return (matplotlib.colormaps[name](np.arange(256))[:, 2::-1] * 255).astype(np.uint8)


def likeness(a, b):
    return np.corrcoef(a.ravel(), b.ravel())[0, 1]


@pytest.mark.parametrize("name", PALETTES)
def test_a_common_palette_gives_back_its_levels(name, scene, tmp_path, read):
    picture = named_palette(name)[scene]
    assert np.abs(Grey("auto")(picture).astype(int) - scene).max() <= 2
    write_video(tmp_path / "a.mp4", [picture] * 2, crf="28")
    assert np.abs(read(tmp_path / "a.mp4")[1].pixels.astype(int) - scene).mean() < 4


@pytest.mark.parametrize("name", ["rainbow", "nipy_spectral", "coolwarm", "gnuplot2", "copper"])
def test_an_unknown_palette_is_learnt_from_compressed_video(name, scene, tmp_path, read):
    write_video(tmp_path / "a.mp4", [unknown_palette(name)[scene]] * 2)
    assert likeness(read(tmp_path / "a.mp4")[1].pixels, scene) > 0.97


def test_blurred_colour_hardly_spoils_a_palette_whose_brightness_rises():
    levels = cv2.resize(np.random.default_rng(0).integers(40, 215, (16, 16), np.uint8), (64, 64))
    video = cv2.cvtColor(named_palette("inferno")[levels], cv2.COLOR_BGR2YUV_I420)
    found = Grey("inferno")(cv2.cvtColor(video, cv2.COLOR_YUV2BGR_I420))
    assert np.std(found - levels.astype(float)) < 1.2


def test_text_and_side_bars_do_not_hide_the_palette(scene):
    picture = cv2.copyMakeBorder(named_palette("jet")[scene], 0, 0, 0, 120, cv2.BORDER_CONSTANT)
    cv2.putText(picture, "36.6 C", (5, 20), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    assert np.abs(Grey("auto")(picture)[30:, :256].astype(int) - scene[30:]).max() <= 2


def test_a_change_of_palette_is_followed(scene):
    grey = Grey("auto")
    for picture in (named_palette("jet")[scene], named_palette("hot")[scene], np.dstack([scene] * 3)):
        levels = [grey(picture) for _ in range(31)][-1]
        assert np.abs(levels.astype(int) - scene).max() <= 2


def test_a_photograph_is_read_by_its_brightness_as_is_any_picture_on_request(scene):
    photograph = np.dstack([scene, scene[::-1], scene[:, ::-1]])
    for picture, palette in ((photograph, "auto"), (named_palette("jet")[scene], "none")):
        assert np.array_equal(Grey(palette)(picture), cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY))


def test_grey_video_with_a_coloured_logo_is_never_converted_to_colour(scene, tmp_path, read, monkeypatch):
    picture = np.dstack([scene] * 3)
    picture[:20, :60] = (0, 0, 255)
    write_video(tmp_path / "a.mp4", [picture] * 2)
    monkeypatch.delattr(counts.Counts, "_grey")
    assert np.abs(read(tmp_path / "a.mp4")[1].pixels.astype(int) - scene)[24:].mean() < 2


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp", ".ppm", ".npy"])
def test_each_kind_of_picture_has_its_channels_in_the_right_order(suffix, scene, tmp_path, read):
    path, picture = tmp_path / f"a{suffix}", named_palette("ironbow")[scene]
    np.save(path, picture[..., ::-1]) if suffix == ".npy" else cv2.imwrite(path, picture)
    assert np.abs(read(path)[0].pixels.astype(int) - scene).mean() < 1.5
