"""Frames in, detections out."""

import math
import secrets
from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..kernels import compiling
from ..recognizer import Explanation, Model
from ..segmentation.motion_difference import Sight
from .calibration import LinearCalibration
from .frame import Frame
from .messages import DetectedObject, Detections
from .scene import Scene
from .settings import Settings
from .temperatures import add_temperatures
from .tracking.evidence import FITTED, Weights
from .tracking.examiner import Examiner

MIN_SIDE_PX = 16
# A shutter that shows in the picture is gone by then; what still blocks the view is tampering.
_TAMPER_SECONDS = 3.0


class Pipeline:
    """Finds, follows and names the objects in one camera's frames. Use it from one thread at a time."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        camera: str = "camera",
        run: str | None = None,
        weights: Weights = FITTED,
    ) -> None:
        """`camera` and `run` go into the messages. Other `weights` are for refitting them."""
        self._weights = weights
        self.settings = settings or Settings()
        self.camera, self.run = camera, run or secrets.token_hex(4)
        self._model = model or Model.default()
        self._examiner = Examiner(self._model, self.settings)
        self.scene: Scene | None = None
        self._objects: list[DetectedObject] = []
        self._time = 0.0
        self._former: Scene | None = None
        self._tampered_at, self._lost_at, self._began = -math.inf, math.inf, 0.0

    @property
    def tampered(self) -> bool:
        """True for a second after the lens was found covered or the camera turned."""
        return self._time < self._tampered_at + 1

    def process(self, frame: Frame) -> Detections:
        """The objects in the next frame of a fixed camera."""
        frame, scene = _checked(frame), self.scene
        if scene is None or not scene.fits(frame):
            scene = self._restart(frame)
        elif scene.advance(frame) is Sight.LOST:
            scene = self._without_sight(scene, frame)
        else:
            self._lost_at = math.inf
        return self._report(scene, frame)

    def process_still(self, frame: Frame) -> Detections:
        """The objects in a single picture, which has nothing to do with the frames before it."""
        frame = _checked(frame)
        scene = self._restart(frame)
        scene.search()
        return self._report(scene, frame)

    def explain(self, track: int) -> Explanation | None:
        """How the model sees a track of the last frame, or None if it wasn't in it."""
        found = next((found for found in self._objects if found.track == track), None)
        if found is None or self.scene is None:
            return None
        view = self.scene.view
        mask = self.silhouettes() if found.moving else None
        return self._examiner.explain(view._replace(mask=mask, step=1), found.box)

    def silhouettes(self) -> np.ndarray:
        """The last frame's motion mask, as uint8 zeros and ones in the frame's own size."""
        if self.scene is None:
            raise RuntimeError("there are no silhouettes before the first frame")
        frame, step = self.scene.view.frame, self.scene.view.step
        mask = self.scene.difference.motion.mask.repeat(step, axis=0).repeat(step, axis=1)
        return np.pad(
            mask, [(0, side - have) for side, have in zip(frame.pixels.shape, mask.shape, strict=True)]
        )

    @compiling()
    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real frames don't wait."""
        rehearsal = Pipeline(self.settings, model=self._model)
        rehearsal._examiner = self._examiner  # It packs the model on first use.
        rng = np.random.default_rng(0)
        for dtype in (np.uint8, np.uint16):
            for n in range(12):
                pixels = rng.integers(50, 55, (64, 96)).astype(dtype)
                pixels[20:40, 5 + 3 * n : 35 + 3 * n] = 200
                rehearsal.process(Frame(pixels, n / 30, n))
            # Whatever the model made of that, a standing object with a temperature is rehearsed too.
            assert rehearsal.scene is not None
            rehearsal.scene.rehearse_standing((2.0, 44.0, 30.0, 60.0))
            rehearsal.process(Frame(pixels + 1, 1.0, 12, calibration=LinearCalibration(1.0)))

    def _without_sight(self, scene: Scene, frame: Frame) -> Scene:
        """The scene to go on with, after a frame that has nothing in common with this one."""
        before, self._lost_at = scene.difference.levels, min(self._lost_at, frame.time)
        # A camera may start behind its shutter.
        if before.featureless and frame.time - self._began <= _TAMPER_SECONDS:
            return self._restart(frame)
        if frame.time - self._lost_at <= _TAMPER_SECONDS:
            return scene
        # Uncovering the lens, or turning the camera back, is not a second act of tampering.
        former, self._former = self._former, None
        restored = (
            former is not None
            and former.fits(frame)
            and former.difference.compare(frame.pixels, 1.0) is not Sight.LOST
        )
        if before.structured and not restored:
            self._tampered_at, self._former = frame.time, scene
        return self._restart(frame)

    def _restart(self, frame: Frame) -> Scene:
        if self.scene is None or not self.scene.fits(frame):
            self._tampered_at, self._began = -math.inf, frame.time
        self._lost_at = math.inf
        next_id = self.scene.tracker.next_id if self.scene else 1
        self.scene = Scene(frame, self._examiner, self.settings, self._weights, next_id)
        return self.scene

    def _report(self, scene: Scene, frame: Frame) -> Detections:
        self._time = frame.time
        self._objects = scene.tracker.objects(float(frame.time - scene.view.frame.time), frame.pixels.shape)
        # A frozen or blocked picture doesn't show the objects where their boxes are.
        if frame.calibration is not None and self._objects and frame is scene.view.frame:
            mask, step = scene.difference.motion.mask, scene.difference.step
            add_temperatures(self._objects, frame.pixels, frame.calibration, mask, step)
        height, width = frame.pixels.shape
        return Detections(
            camera=self.camera,
            run=self.run,
            frame=frame.index,
            time=frame.time,
            timestamp=frame.timestamp,
            width=width,
            height=height,
            objects=self._objects,
        )


def _checked(frame: Frame) -> Frame:
    pixels = frame.pixels
    if pixels.ndim != 2 or pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(
            f"a frame must be (height, width) of uint8 or uint16, not {pixels.shape} of {pixels.dtype}"
        )
    if min(pixels.shape) < MIN_SIDE_PX:
        height, width = pixels.shape
        raise InputError(f"a frame of {width}x{height} is too small: each side needs {MIN_SIDE_PX} pixels")
    if not math.isfinite(frame.time):
        raise InputError(f"frame {frame.index} has the time {frame.time}: give the seconds since the start")
    return frame if pixels.flags.c_contiguous else replace(frame, pixels=np.ascontiguousarray(pixels))
