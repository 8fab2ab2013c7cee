"""USB cameras, on a stand-in for OpenCV's capture that delivers each camera's byte layout."""

import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from irwatch.errors import InputError
from irwatch.stream import open_source
from irwatch.stream.sources import usb
from irwatch.tools.benchmarks.sample_files import noisy_frames
from irwatch.tools.cli import build_app

BOSON, LEPTON, P2_PRO, WEBCAM = (0x09CB, 0x4007), (0x1E4E, 0x0100), (0x0BDA, 0x5830), (0x1234, 0x5678)
SHAPES = {
    "words": lambda frame: frame,
    "pairs": lambda frame: frame.view(np.uint8).reshape(*frame.shape, 2),
    "flat": lambda frame: frame.view(np.uint8).reshape(1, -1),
}


class Camera:
    """Gives counts only in the right format with conversion off, and otherwise 8-bit colour."""

    def __init__(self, frame, shape="words", fourcc="Y16 ", formats=None):
        self.frame, self.shape = frame, SHAPES[shape]
        self.fourcc = cv2.VideoWriter.fourcc(*fourcc)
        self.formats = [self.fourcc] if formats is None else formats
        self.opened = self.released = 0
        self.silent = False

    def __call__(self, number, backend):
        self.opened, self.number = self.opened + 1, number
        self.settings = {
            cv2.CAP_PROP_FRAME_HEIGHT: self.frame.shape[0],
            cv2.CAP_PROP_FRAME_WIDTH: self.frame.shape[1],
            cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"UYVY"),
            cv2.CAP_PROP_CONVERT_RGB: 1,
        }
        return self

    def isOpened(self):
        return True

    def get(self, key):
        return float(self.settings[key])

    def set(self, key, value):
        if key == cv2.CAP_PROP_CONVERT_RGB or (key == cv2.CAP_PROP_FOURCC and value in self.formats):
            self.settings[key] = value

    def read(self):
        time.sleep(0.005)
        if self.silent:
            return False, None
        if self.settings[cv2.CAP_PROP_CONVERT_RGB]:
            return True, np.dstack([(self.frame >> 8).astype(np.uint8)] * 3)
        counts = self.settings[cv2.CAP_PROP_FOURCC] == self.fourcc
        return True, self.shape(self.frame if counts else np.full_like(self.frame, 0x8080))

    def release(self):
        self.released += 1


@pytest.fixture
def attach(monkeypatch):
    def attach(usb_id, camera):
        listed = [
            SimpleNamespace(index=0, name="Laptop camera", vid=WEBCAM[0], pid=WEBCAM[1]),
            SimpleNamespace(index=2, name="Thermal", vid=usb_id[0], pid=usb_id[1]),
        ]
        monkeypatch.setattr(usb, "enumerate_cameras", lambda backend: listed)
        monkeypatch.setattr(cv2, "VideoCapture", camera)
        return camera

    return attach


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("telemetry", [(0, 0), (2, 0), (0, 2)])
@pytest.mark.parametrize("size", [(640, 512), (320, 256)])
def test_boson(size, telemetry, shape, attach, watch):
    (counts,) = noisy_frames(1, *size)
    camera = attach(BOSON, Camera(np.pad(counts, (telemetry, (0, 0))), shape))
    with watch("usb") as (_, frames):
        frame = next(frames)
    assert np.array_equal(frame.pixels, counts) and frame.pixels.dtype == np.uint16
    assert frame.calibration is None and camera.number == 2


@pytest.mark.parametrize(("count", "celsius"), [(30000, 26.85), (8000, None)])
def test_lepton_has_temperatures_only_if_it_is_radiometric(count, celsius, attach, watch):
    attach(LEPTON, Camera(np.pad(np.full((120, 160), count, np.uint16), ((0, 2), (0, 0)))))
    with watch("usb:lepton") as (_, frames):
        frame = next(frames)
    assert frame.pixels.shape == (120, 160) and (frame.pixels == count).all()
    assert (frame.calibration and frame.celsius()[0, 0]) == pytest.approx(celsius)


@pytest.mark.parametrize("usb_id", [P2_PRO, WEBCAM])
@pytest.mark.parametrize("shape", ["pairs", "flat"])
def test_stacked_pictures(shape, usb_id, attach, watch):
    stacked = np.repeat(np.array([0x8040, 19200], np.uint16), 192 * 256).reshape(384, 256)
    attach(usb_id, Camera(stacked, shape, "YUYV"))
    with watch("usb:2") as (_, frames):
        assert next(frames).celsius() == pytest.approx(np.full((192, 256), 26.85))


def test_a_real_tc001_frame(real_data, attach, watch):
    (dump,) = (real_data / "formats").glob("TC001*.raw")
    attach(P2_PRO, Camera(np.fromfile(dump, "<u2", offset=8).reshape(384, 256), "pairs", "YUYV"))
    with watch("usb:tc001") as (_, frames):
        frame = next(frames)
    assert frame.pixels[10, 20] == 18620 and frame.celsius()[96, 128] == pytest.approx(39.85)


@pytest.mark.parametrize(
    ("usb_id", "sent", "kept"),
    [(LEPTON, (120, 160), (120, 160)), (BOSON, (514, 640), (512, 640)), (P2_PRO, (384, 256), (192, 256))],
)
def test_a_driver_that_gives_8_bits(usb_id, sent, kept, attach, watch, caplog):
    attach(usb_id, Camera(np.full(sent, 30000, np.uint16), formats=[]))
    with watch("usb") as (_, frames):
        frame = [next(frames) for _ in range(3)][-1]
    assert np.array_equal(frame.pixels, np.full(kept, 117)) and frame.pixels.dtype == np.uint8
    assert frame.calibration is None and caplog.text.count("8 bits") == 1


def test_a_driver_that_agrees_but_sends_its_own_format(attach, watch):
    camera = attach(BOSON, Camera(np.full((512, 640), 30000, np.uint16)))
    camera.shape = lambda frame: np.zeros((1, frame.size * 3 // 2), np.uint8)
    with watch("usb") as (_, frames):
        assert np.array_equal(next(frames).pixels, np.full((512, 640), 117))


def test_any_other_camera_is_8_bit_video(attach, watch, caplog):
    attach(BOSON, Camera(np.full((480, 640), 30000, np.uint16)))
    with watch("usb:0") as (source, frames):
        assert next(frames).pixels.dtype == np.uint8
    assert source.live and not caplog.text


def test_a_camera_that_stops_is_reopened(attach, watch, eventually, monkeypatch):
    monkeypatch.setattr(usb, "STALL_SECONDS", 0.1)
    camera = attach(LEPTON, Camera(noisy_frames(1, 160, 120)[0]))
    with watch("usb") as (source, frames):
        before = next(frames)
        camera.silent = True
        eventually(lambda: not source.health.online)
        assert "stopped" in source.health.error
        camera.silent = False
        eventually(lambda: source.health.online)
        after = next(frames)
        assert after.index > before.index and after.time > before.time and source.health.reconnects == 1
    eventually(lambda: camera.released == camera.opened >= 2)


def test_a_shutter_pause_is_no_failure(attach, watch):
    camera = attach(LEPTON, Camera(noisy_frames(1, 160, 120)[0]))
    with watch("usb") as (source, frames):
        next(frames)
        camera.silent = True
        time.sleep(1)
        camera.silent = False
        next(frames), next(frames)
    assert camera.opened == 1 and source.health.reconnects == 0


def test_a_slow_reader_gets_the_newest_frame_and_drops_are_counted(attach, watch, eventually):
    attach(LEPTON, Camera(noisy_frames(1, 160, 120)[0]))
    with watch("usb") as (source, frames):
        eventually(lambda: source.health.drops >= 5)
        frame = next(frames)
        assert 5 <= frame.index <= source.health.drops and source.health.arrived <= time.monotonic()


def test_probe_lists_the_cameras(attach):
    attach(BOSON, None)
    assert "usb:2   Thermal  (boson)" in CliRunner().invoke(build_app(), ["probe"]).output


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match="boson"):
        open_source("usb:bosun")
