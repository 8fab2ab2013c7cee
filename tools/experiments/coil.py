"""The Columbia Object Image Libraries (Nene, Nayar and Murase, 1996): 72 views an object, 5 degrees apart."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from ...errors import InputError
from ...recognizer import Model, Options, train

VIEWS = 72
EVEN, ODD = range(0, VIEWS, 2), range(1, VIEWS, 2)


def load_coil(folder: Path | None, objects: int) -> np.ndarray | None:
    """COIL-20 or COIL-100 as uint8 (object, view, row, column), or None if `folder` doesn't hold it.

    It may be `coil-N.npz`, or Columbia's own `objI__J.png` files in `folder` or a sub-folder of it.
    """
    if folder is None or not folder.is_dir():
        return None
    folder = folder / "coil" if (folder / "coil").is_dir() else folder
    if (archive := folder / f"coil-{objects}.npz").is_file():
        try:
            with archive.open("rb") as file:
                images = np.lib.npyio.NpzFile(file)["images"]
        except (KeyError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{archive} holds no array named images ({error}): fetch it again") from error
        if images.ndim != 4 or images.shape[:2] != (objects, VIEWS) or images.dtype != np.uint8:
            raise InputError(f"{archive} has shape {images.shape}: give uint8 ({objects}, 72, rows, columns)")
        return images
    for place in (folder, *sorted(path for path in folder.iterdir() if path.is_dir())):
        named = [(re.fullmatch(r"obj(\d+)__(\d+)\.png", path.name), path) for path in place.iterdir()]
        files = sorted((int(name[1]), int(name[2]), path) for name, path in named if name)
        if len(files) == objects * VIEWS:
            pictures = [_grey(path) for _, _, path in files]
            return np.reshape(pictures, (objects, VIEWS, *pictures[0].shape))
    return None


def train_on(images: np.ndarray, views: Iterable[int], options: Options, border: int = 0) -> Model:
    """A model of every object, labelled by its index. `border` black pixels give shifted copies room."""
    chosen = [(thing, view) for view in views for thing in range(len(images))]
    return train(
        [np.pad(images[index], border) for index in chosen],
        [str(thing) for thing, _ in chosen],
        [view * 360 / VIEWS for _, view in chosen],
        boxes=[(border, border, images.shape[3], images.shape[2])] * len(chosen),
        options=options,
    )


def _grey(path: Path) -> np.ndarray:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_GRAYSCALE)
    if picture is None:
        raise InputError(f"{path} is not a picture: unpack COIL again")
    return picture
