"""Frames in, detections out."""

import secrets

import numpy as np

from ..errors import InputError
from ..recognizer import Explanation, Model
from ..segmentation.motion_difference import Sight
from .frame import Frame
from .messages import DetectedObject, Detections
from .scene import Scene
from .settings import Settings
from .temperatures import add_temperatures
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
    ) -> None:
        self.settings = settings or Settings()
        self.camera, self.run = camera, run or secrets.token_hex(4)
        self._model = model or Model.default()
        self._examiner = Examiner(self._model, self.settings)
        self._scene: Scene | None = None
        self._objects: list[DetectedObject] = []
        self._time = 0.0
        self._tampered_until = -np.inf

    @property
    def tampered(self) -> bool:
        """True for a second after the lens was found covered or the camera turned."""
        return self._time < self._tampered_until

    def process(self, frame: Frame) -> Detections:
        """The objects in the next frame of a fixed camera."""
        pixels, scene = _checked(frame.pixels), self._scene
        if scene is None or not scene.fits(pixels, frame.time):
            scene = self._restart(pixels, frame.time)
        elif scene.advance(pixels, frame.time) is Sight.LOST and frame.time - scene.seen_at > _TAMPER_SECONDS:
            # Uncovering a lens is not a second act of tampering.
            if not scene.difference.featureless:
                self._tampered_until = frame.time + 1
            scene = self._restart(pixels, frame.time)
        return self._report(scene, frame)

    def process_still(self, frame: Frame) -> Detections:
        """The objects in a single picture, which has nothing to do with the frames before it."""
        scene = self._restart(_checked(frame.pixels), frame.time)
        return self._report(scene, frame)

    def explain(self, track: int) -> Explanation | None:
        """How the model sees a track of the last frame, or None if it wasn't in it."""
        box = next((found.box for found in self._objects if found.track == track), None)
        return None if box is None else self._examiner.explain(box)

    def warm_up(self) -> None:
        """Compile or load every kernel, so that the first real frames don't wait."""
        rehearsal = Pipeline(self.settings, model=self._model)
        rng = np.random.default_rng(0)
        for dtype in (np.uint8, np.uint16):
            for n in range(12):
                pixels = rng.integers(50, 55, (64, 96)).astype(dtype)
                pixels[20:40, 5 + 3 * n : 35 + 3 * n] = 200
                rehearsal.process(Frame(pixels, n / 30, n))

    def _restart(self, pixels: np.ndarray, time: float) -> Scene:
        next_id = self._scene.next_id if self._scene else 1
        self._scene = Scene(pixels, time, self._examiner, self.settings, next_id)
        return self._scene

    def _report(self, scene: Scene, frame: Frame) -> Detections:
        self._time, self._objects = frame.time, scene.objects(frame.time)
        if frame.calibration is not None and self._objects:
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


def _checked(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim != 2 or pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(
            f"a frame must be (height, width) of uint8 or uint16, not {pixels.shape} of {pixels.dtype}"
        )
    if min(pixels.shape) < MIN_SIDE_PX:
        height, width = pixels.shape
        raise InputError(f"a frame of {width}x{height} is too small: each side needs {MIN_SIDE_PX} pixels")
    return np.ascontiguousarray(pixels)
