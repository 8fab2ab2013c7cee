import json

import cv2
import numpy as np
import pytest

from irwatch.tools.benchmarks.sample_files import write_video
from irwatch.tools.replay.labels import Label, write_labels


def draw(picture, kind, x, y, level):
    """Something that no built-in class looks like, in a box of 40x30."""
    if kind == "forklift":
        cv2.rectangle(picture, (x + 14, y + 12, 26, 18), level, -1)
        cv2.rectangle(picture, (x + 9, y, 4, 30), level, -1)
        cv2.rectangle(picture, (x, y + 27, 12, 3), level, -1)
    else:
        cv2.ellipse(picture, (x + 20, y + 15), (18, 13), 0, 0, 360, level, 4)


@pytest.fixture
def crops(tmp_path):
    """Two classes of four tracks, as the viewer saves them."""
    rng = np.random.default_rng(0)
    for kind in ("forklift", "ring"):
        for track in range(4):
            folder = tmp_path / "crops" / kind / f"gate-{track}"
            folder.mkdir(parents=True)
            for index in range(4):
                picture = rng.normal(60, 3, (60, 80)).astype(np.uint8)
                draw(picture, kind, 20, 15, 140 + 20 * track)
                cv2.imwrite(folder / f"{index}.png", picture)
                (folder / f"{index}.json").write_text(json.dumps({"box": [20, 15, 40, 30]}))
    return tmp_path / "crops"


@pytest.fixture
def recording(tmp_path):
    """Three forklifts cross in turn, beginning outside the picture. Writes gate.mp4 and gt.txt."""
    rng = np.random.default_rng(0)
    ground = cv2.GaussianBlur(rng.normal(60, 90, (128, 192)), (0, 0), 3)
    frames = (ground + rng.normal(0, 1, (200, *ground.shape))).astype(np.uint8)
    labels = []
    for track in range(3):
        for step in range(56):
            frame, x, y = 15 + 60 * track + step, 4 * step - 36, 30 + 20 * track
            draw(frames[frame], "forklift", x, y, 150 + 25 * track)
            labels.append(Label(frame, track + 1, (x - 2, y - 2, 44, 34), "forklift"))
    write_video(tmp_path / "gate.mp4", list(frames), fps=30, preset="ultrafast")
    write_labels(tmp_path / "gt.txt", labels, ["forklift"])
    return tmp_path / "gate.mp4", tmp_path / "gt.txt"
