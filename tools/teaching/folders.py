"""Examples from a folder of pictures for each class. docs/training.md gives the layout."""

import json
import math
import unicodedata
from pathlib import Path
from typing import Annotated, NamedTuple

import cv2
import msgspec
import numpy as np
from natsort import natsorted

from ...errors import InputError
from ...recognizer.views import WHOLE_BODY
from ...stream.sources import open_source
from ...stream.sources.files import pictures_in
from .example import Box, Example, inside, surroundings

_MAX_NOTES_BYTES = 65536
_Heat = Annotated[float, msgspec.Meta(ge=0, le=2)]


class _Notes(msgspec.Struct, forbid_unknown_fields=True):
    """The JSON file beside a picture."""

    box: Box | None = None
    category: str | None = None
    azimuth: Annotated[float, msgspec.Meta(ge=-360, le=360)] | None = None
    elevation: Annotated[float, msgspec.Meta(ge=-90, le=90)] | None = None
    heat: _Heat | dict[str, _Heat] | None = None


class ListedPicture(NamedTuple):
    path: Path
    label: str
    track: str

    @property
    def files(self) -> tuple[Path, Path, Path]:
        """The picture, and where its notes and its mask would be."""
        return self.path, self.path.with_suffix(".json"), self.path.with_suffix(".mask.png")


def list_pictures(root: Path, label: str | None = None) -> list[ListedPicture]:
    """`root` holds a folder for each class. With a `label`, or without folders, it is itself one class."""
    if not root.is_dir():
        cause = (
            "it is no folder; a recording needs --labels, and a mesh --mesh"
            if root.exists()
            else "no such folder"
        )
        raise InputError(f"{root}: {cause}")
    folders = _subfolders(root)
    if label or not folders:
        return _class_pictures(root, label or root.resolve().name)
    return [picture for folder in folders for picture in _class_pictures(folder, folder.name)]


def read_picture(listed: ListedPicture) -> Example:
    path, notes_path, mask_path = listed.files
    image, notes = _pixels(path), _read_notes(notes_path)
    mask = _pixels(mask_path) > 0 if mask_path.exists() else None
    if mask is not None and (mask.shape != image.shape or not mask.any()):
        raise InputError(f"{mask_path}: a mask must have the size of {path.name}, and some pixels above zero")
    x, y, width, height = cv2.boundingRect(
        np.ones_like(image, np.uint8) if mask is None else mask.view(np.uint8)
    )
    box = inside(notes.box or (x, y, width, height), image.shape)
    if box is None:
        raise InputError(f"{notes_path}: the box lies outside {path.name}; give x, y, width and height in it")
    window, box = surroundings(box)
    azimuth, elevation = (math.nan if angle is None else angle for angle in (notes.azimuth, notes.elevation))
    return Example(
        image[window].copy(),
        box,
        listed.label,
        listed.track,
        mask=None if mask is None else mask[window].copy(),
        category=notes.category,
        pose=(azimuth, elevation),
        heats={WHOLE_BODY: notes.heat} if isinstance(notes.heat, float) else notes.heat or {},
    )


def _subfolders(folder: Path) -> list[Path]:
    # Archives from a Mac bring __MACOSX, and network drives @eaDir.
    return natsorted(
        path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__", "@"))
    )


def _class_pictures(folder: Path, label: str) -> list[ListedPicture]:
    # macOS spells accents in file names in another way than keyboards do.
    label = unicodedata.normalize("NFC", label.strip())
    listed = [ListedPicture(path, label, str(path)) for path in pictures_in(folder)]
    for track in _subfolders(folder):
        listed += (ListedPicture(path, label, str(track)) for path in pictures_in(track))
    listed = [picture for picture in listed if not picture.path.name.lower().endswith(".mask.png")]
    if not listed:
        raise InputError(f"{folder}: the class {label} has no pictures; add some, or remove the folder")
    return listed


def _pixels(path: Path) -> np.ndarray:
    with open_source(path) as frames:
        return next(iter(frames)).pixels


def _read_notes(path: Path) -> _Notes:
    if not path.exists():
        return _Notes()
    if path.stat().st_size > _MAX_NOTES_BYTES:
        raise InputError(
            f"{path}: it is over the limit of {_MAX_NOTES_BYTES // 1024} kB for a picture's notes"
        )
    try:
        return msgspec.convert(json.loads(path.read_bytes()), _Notes)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: {error}; its keys are {', '.join(_Notes.__struct_fields__)}") from None
