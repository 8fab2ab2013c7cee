"""The coverage of a scene, drawn over its picture."""

import cv2
import numpy as np

from ...stream.overlay import to_grey
from .coverage import COLUMNS, Coverage

# Blue first. These three stay apart for colour-blind readers.
LEVELS = {
    3: ("named", (115, 158, 0)),
    2: ("detected, not named", (66, 228, 240)),
    1: ("missed", (0, 94, 213)),
}
_WIDTH = 960
_BAND = 40
_WHITE = (255, 255, 255)


def draw_coverage(coverage: Coverage) -> np.ndarray:
    camera = coverage.scene.camera
    scale = _WIDTH / camera.width
    grey = to_grey(next(coverage.scene.shots(actors=False)).frame.pixels)
    picture = cv2.cvtColor(cv2.resize(grey, None, fx=scale, fy=scale), cv2.COLOR_GRAY2BGR)
    rows = np.round(coverage.row_edges * scale).astype(int)
    columns = np.linspace(0, _WIDTH, COLUMNS + 1).astype(int)
    for (row, column), level in np.ndenumerate(coverage.levels):
        if level:
            cell = picture[rows[row] + 1 : rows[row + 1], columns[column] + 1 : columns[column + 1]]
            cell[:] = 0.55 * cell + 0.45 * np.array(LEVELS[level][1])
    last = -_BAND
    for row in (rows[:-1] + rows[1:]) // 2:
        if row - last >= 18:
            distance = camera.ground(camera.width / 2, max(row / scale, coverage.row_edges[0]))[1]
            _write(picture, f"{distance:.0f} m", 5, row + 5, 0.5)
            last = row
    canvas = cv2.copyMakeBorder(picture, _BAND, _BAND, 0, 0, cv2.BORDER_CONSTANT, value=(35, 30, 28))
    _write(canvas, f"SIMULATED coverage: {coverage.name}. No real one was recorded here.", 10, 27, 0.7)
    for place, (level, (words, colour)) in enumerate(LEVELS.items()):
        left, bottom = 10 + 315 * place, canvas.shape[0] - 12
        cv2.rectangle(canvas, (left, bottom - 16), (left + 16, bottom), colour, cv2.FILLED)
        _write(canvas, f"{words}: {share(coverage, level):.0%}", left + 24, bottom - 1, 0.6)
    return canvas


def share(coverage: Coverage, level: int) -> float:
    """Of the cells that were tried."""
    return float((coverage.levels == level).sum() / max((coverage.levels > 0).sum(), 1))


def _write(canvas: np.ndarray, text: str, x: int, y: int, size: float) -> None:
    for shift, colour in ((1, (0, 0, 0)), (0, _WHITE)):
        cv2.putText(
            canvas, text, (x + shift, y + shift), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA
        )
