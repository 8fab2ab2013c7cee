"""Frames in, detections out."""

import secrets

import numpy as np

from ..recognizer import Explanation, Model, Recognizer
from .frame import Frame
from .messages import DetectedObject, Detections
from .scene import Scene
from .settings import Settings
from .tracking.examiner import Examiner


class Pipeline:
    """Finds, follows and names the objects in one camera's frames."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        model: Model | None = None,
        camera: str = "camera",
        run: str | None = None,
    ) -> None:
        self.settings = settings = settings or Settings()
        self.camera, self.run = camera, run or secrets.token_hex(4)
        self.tampered = False
        self._recognizer = None
        if settings.recognizer:
            model = model or Model.default()
            self._recognizer = Recognizer(
                model,
                window_search=settings.window_search,
                robust_sampling=settings.robust_sampling,
                nearest_line=settings.nearest_line,
                seed=settings.seed,
            )
        self._examiner = Examiner(self._recognizer, model)
        self._scene: Scene | None = None

    def process(self, frame: Frame) -> Detections:
        scene = self._scene
        if scene is None or scene.shape != frame.pixels.shape:
            scene = self._scene = Scene(
                frame.pixels, frame.time, self._examiner, self.settings, scene.next_id if scene else 1
            )
        else:
            scene.advance(frame.pixels, frame.time)
        objects = []
        for track, serial, x, y, w, h, moving in scene.shown(frame.time):
            it = scene.identities.get(serial)
            if it:
                objects.append(
                    DetectedObject(
                        track,
                        (x, y, w, h),
                        it.category,
                        it.label,
                        it.confidence,
                        bool(moving),
                        it.pose,
                        it.heat,
                        it.parts,
                        it.occluded,
                    )
                )
        height, width = frame.pixels.shape
        return Detections(
            camera=self.camera,
            run=self.run,
            frame=frame.index,
            time=frame.time,
            timestamp=frame.timestamp,
            width=width,
            height=height,
            objects=objects,
        )

    def process_still(self, frame: Frame) -> Detections:
        self._scene = None
        return self.process(frame)

    def explain(self, track: int) -> Explanation | None:
        return None

    def warm_up(self) -> None:
        other = Pipeline(self.settings)
        for n in range(12):
            pixels = np.random.default_rng(n).integers(50, 55, (64, 96), dtype=np.uint8)
            pixels[20:40, 5 + 3 * n : 35 + 3 * n] = 200
            other.process(Frame(pixels, n / 30, n))
