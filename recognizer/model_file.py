"""The model file: a NumPy archive of a JSON header and plain arrays (docs/recognizer.md)."""

import dataclasses
import hashlib
import os
import uuid
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from ..errors import InputError
from . import appearance
from .background import Background
from .calibration import Calibration
from .likelihood import PLAIN_TERMS, TERMS
from .manifold import Eigenspace
from .model import DEFAULT_PATH, Lesson, Model
from .options import Options
from .pictures import checked_box
from .thermometer import INPUTS, Thermometer
from .training import teach
from .views import CLUTTER, View

FORMAT = 1

_LARGEST_BYTES = 4 << 30  # unpacked
_SPACE_SHAPES = {
    "mean": "f", "noise": "f", "basis": "kf", "spread": "kk", "directions": "n3", "aspects": "n",
    "anchors": "nk", "lines": "npk", "axes": "nrk", "variances": "nr", "states": "sp",
}  # fmt: skip
_BACKGROUND_SHAPES = {"shares": "b", "means": "bc", "deviations": "bc", "floor": "c"}
_THERMOMETER_SHAPES = {"sides": "d3", "weights": "2dpi", "errors": "2dp"}
_POSITIVE = ("noise", "variances", "shares", "deviations", "floor")

Arrays = Mapping[str, np.ndarray]
Positive = Annotated[int, msgspec.Meta(gt=0)]


class _Format(msgspec.Struct):
    irwatch_model: int


class _Space(msgspec.Struct):
    label: str
    parts: tuple[str, ...]
    has_elevation: bool
    log_prior: float
    aspect_spread: Annotated[float, msgspec.Meta(gt=0)]
    refines: str | None = None


class _View(msgspec.Struct, array_like=True):
    label: str
    variant: int
    group: int
    shape: tuple[Positive, Positive]
    dtype: Annotated[str, msgspec.Meta(pattern="^(uint8|uint16|float32)$")]
    has_mask: bool
    box: tuple[float, float, float, float]
    pose: tuple[float | None, float | None]
    heats: dict[str, float]
    kelvin_per_level: float | None


class _Lesson(msgspec.Struct):
    options: Options
    views: Annotated[list[_View], msgspec.Meta(min_length=1)]


class _Header(_Format):
    appearance_version: int
    default_digest: str | None  # of the default model, if this one adds to it
    root_spaces: Annotated[int, msgspec.Meta(ge=0)]  # stored eigenspaces that no lesson accounts for
    options: Options
    categories: dict[str, str]
    spaces: list[_Space]
    lessons: list[_Lesson]


def write_model(model: Model, path: Path, keep_views: bool) -> None:
    lessons = model.lessons if keep_views else ()
    root = model.root if lessons else model
    on_default = bool(lessons) and root is not None and DEFAULT_PATH.exists() and root is Model.default()
    inherited = len(root.eigenspaces) if root else 0
    spaces = model.eigenspaces[inherited if on_default else 0 :]
    usual = Model.default().category_of if on_default else {}
    categories = {label: name for label, name in model.category_of.items() if usual.get(label) != name}
    header = _Header(
        FORMAT,
        appearance.VERSION,
        _default_digest() if on_default else None,
        0 if on_default else inherited,
        model.options,
        categories,
        [msgspec.convert(space, _Space, from_attributes=True) for space in spaces],
        [_Lesson(lesson.options, [_describe(view) for view in lesson.views]) for lesson in lessons],
    )
    pictures = [picture for lesson in lessons for view in lesson.views for picture in (view.image, view.mask)]
    arrays: dict[str, Any] = {
        "header": np.frombuffer(msgspec.json.encode(header, enc_hook=np.generic.item), np.uint8),
        "pictures": np.frombuffer(b"".join(p.tobytes() for p in pictures if p is not None), np.uint8),
        **{f"background/{name}": array for name, array in model.background._asdict().items()},
        **{f"calibration/{name}": array for name, array in model.calibration._asdict().items()},
        **{f"{i}/{name}": getattr(space, name) for i, space in enumerate(spaces) for name in _SPACE_SHAPES},
    }
    for i, space in enumerate(spaces):
        if space.portraits is not None:
            arrays[f"{i}/portraits"] = space.portraits
        if space.thermometer:
            arrays |= {f"{i}/{name}": array for name, array in space.thermometer._asdict().items()}
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            np.savez_compressed(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write the model {path}: {error.strerror}; choose another path") from error
    finally:
        if partial.exists():
            partial.unlink()


def read_model(path: Path) -> Model:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > _LARGEST_BYTES:
                raise InputError(f"the model {path} unpacks to over 4 GB: train it on fewer views")
            text = arrays["header"].tobytes()
            if (version := msgspec.json.decode(text, type=_Format).irwatch_model) > FORMAT:
                raise InputError(
                    f"the model {path} has format {version}, newer than {FORMAT}: upgrade irwatch"
                )
            return _assemble(msgspec.json.decode(text, type=_Header), arrays, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(
            f"cannot read the model {path}: {error.strerror or error}; check the path"
        ) from error
    except Exception as error:  # the readers of archives and arrays raise whatever damage runs them into
        raise InputError(
            f"{path} is damaged or not an irwatch model ({error}): copy it again, or train it anew"
        ) from error


def _assemble(header: _Header, arrays: Arrays, path: Path) -> Model:
    lessons = _lessons(header, arrays["pictures"])
    root = Model.default() if header.default_digest else None
    if header.appearance_version != appearance.VERSION and (header.root_spaces or not lessons):
        raise InputError(f"the model {path} has outdated features and no views to refit: train it anew")
    if header.appearance_version != appearance.VERSION or (
        root and header.default_digest != _default_digest()
    ):
        for lesson in lessons:
            root = teach(lesson, header.categories, root)
        if root is None:
            raise ValueError("no lessons")
        return root

    look = header.options.appearance
    sizes = {
        "f": look.channels * look.grid**2,
        "c": look.channels,
        "3": 3,
        "2": 2,
        "t": PLAIN_TERMS,
        "T": TERMS,
    }
    spaces = tuple(_eigenspace(space, arrays, str(i), sizes) for i, space in enumerate(header.spaces))
    model = Model(
        header.options,
        (root.eigenspaces if root else ()) + spaces,
        (root.category_of if root else {}) | header.categories,
        Background(**_checked(arrays, "background", _BACKGROUND_SHAPES, sizes)),
        Calibration(**_checked(arrays, "calibration", {"plain": "2t", "full": "2T"}, sizes)),
    )
    if not model.categories:
        raise ValueError("no classes")
    if (
        not set(model.parents.values()) <= set(model.labels) - model.parents.keys()
        or CLUTTER in model.parents
    ):
        raise ValueError("a class refines one that it cannot")
    if header.root_spaces:
        root = dataclasses.replace(model, eigenspaces=spaces[: header.root_spaces])
    return dataclasses.replace(model, lessons=lessons, root=root) if lessons else model


def _eigenspace(stored: _Space, arrays: Arrays, folder: str, known: dict[str, int]) -> Eigenspace:
    sizes = known | {"p": len(stored.parts), "i": INPUTS}
    fields = msgspec.structs.asdict(stored) | _checked(arrays, folder, _SPACE_SHAPES, sizes)
    np.linalg.cholesky(fields["spread"])  # raises a ValueError unless it is a covariance
    if f"{folder}/sides" in arrays:
        fields["thermometer"] = Thermometer(**_checked(arrays, folder, _THERMOMETER_SHAPES, sizes))
    if f"{folder}/portraits" in arrays:
        portraits = _checked(arrays, folder, {"portraits": "nww"}, {"n": len(fields["anchors"])})["portraits"]
        fields["portraits"] = portraits.astype(np.uint8)
    return Eigenspace(**fields)


def _checked(arrays: Arrays, folder: str, shapes: dict[str, str], known: dict[str, int]) -> dict[str, Any]:
    """Read arrays whose axes, named by letters, agree. The kernels trust these shapes."""
    sizes, found = dict(known), {}
    for name, letters in shapes.items():
        array = found[name] = np.ascontiguousarray(arrays[f"{folder}/{name}"], np.float32)
        expected = tuple(
            sizes.setdefault(letter, size) for letter, size in zip(letters, array.shape, strict=True)
        )
        if array.shape != expected or any(sizes[letter] == 0 for letter in letters if letter not in "pr"):
            raise ValueError(f"{folder}/{name} has the wrong shape")
        finite = np.isfinite(array) | (name == "directions")
        if not finite.all() or (name in _POSITIVE and (array <= 0).any()):
            raise ValueError(f"{folder}/{name} has impossible values")
    return found


def _describe(view: View) -> _View:
    height, width = view.image.shape
    x, y, box_width, box_height = view.box.tolist()
    return _View(
        view.label, view.variant, view.group, (height, width), view.image.dtype.name,
        view.mask is not None, (x, y, box_width, box_height), view.pose, view.heats,
        view.kelvin_per_level,
    )  # fmt: skip


def _lessons(header: _Header, pictures: np.ndarray) -> tuple[Lesson, ...]:
    offset = 0

    def picture(shape: tuple[int, int], dtype: str) -> np.ndarray:
        nonlocal offset
        pixels = np.frombuffer(pictures, dtype, shape[0] * shape[1], offset).reshape(shape).copy()
        offset += pixels.nbytes
        return pixels

    def view(stored: _View) -> View:
        image = picture(stored.shape, stored.dtype)
        mask = picture(stored.shape, "uint8") if stored.has_mask else None
        box = checked_box(stored.box, image, mask, "a stored view")
        azimuth, elevation = (np.nan if angle is None else angle for angle in stored.pose)
        return View(
            image,
            mask,
            box,
            stored.label,
            stored.variant,
            stored.group,
            (azimuth, elevation),
            stored.heats,
            stored.kelvin_per_level or np.nan,
        )

    return tuple(Lesson(tuple(map(view, lesson.views)), lesson.options) for lesson in header.lessons)


def _default_digest() -> str:
    return hashlib.sha256(DEFAULT_PATH.read_bytes()).hexdigest()
