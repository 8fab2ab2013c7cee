"""Ground truth in the MOTChallenge format, as the benchmark defines it and as CVAT exports it."""

import csv
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from ...errors import InputError

_COLUMNS = ("frame", "track", "x", "y", "width", "height", "flag", "class", "visibility")
# Some three million boxes, which take over a gigabyte once read.
_MAX_BYTES = 100_000_000

# The classes of MOT16, MOT17 and MOT20, which come without a labels.txt.
_BENCHMARK_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non-motorized vehicle"),
    *("static person", "distractor", "occluder", "occluder on the ground", "occluder full", "reflection"),
    "crowd",
)
_WORDS = {
    "person": "person people pedestrian human man woman child walker",
    "vehicle": "vehicle car suv pickup van truck lorry bus tractor two-wheeler motorbike motorcycle scooter",
    "animal": "animal dog cat sheep cow cattle horse deer fox boar",
}
_CATEGORIES = {word: category for category, words in _WORDS.items() for word in words.split()}


@dataclass(frozen=True, slots=True)
class Label:
    """One object in one frame."""

    frame: int
    """Counts from 0, although the file counts from 1."""
    track: int
    box: tuple[float, float, float, float]
    """x, y, width, height in pixels."""
    name: str = "unknown"
    ignored: bool = False
    """The file asks that this box be left out of scoring."""
    visibility: float = 1.0

    @property
    def category(self) -> str:
        """`vehicle`, `person` or `animal` where the class name is a common word for one, else `unknown`."""
        return _CATEGORIES.get(self.name.casefold(), "unknown")


def read_labels(path: str | Path) -> list[Label]:
    """Read a gt.txt, or the folder or ZIP file that holds one. Sorted by frame, then track.

    Class names come from the labels.txt beside it. Boxes with the track id -1 get a track each.
    """
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file; give the MOTChallenge labels, usually gt.txt")
    if path.suffix.lower() != ".zip":
        return _read(path, str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            for entry in archive.infolist():
                if entry.filename.endswith(".txt"):
                    _check_size(entry.file_size, str(path))
            return _read(zipfile.Path(archive), str(path))
    except InputError:
        raise
    except Exception as error:  # A damaged or encrypted archive raises errors of every kind.
        raise InputError(
            f"{path}: not a readable ZIP file ({error!r:.100}); export the labels again"
        ) from None


def write_labels(path: Path, labels: Iterable[Label], names: Sequence[str]) -> None:
    """Write `path`, and beside it a labels.txt of `names`, which must hold every label's name."""
    path.with_name("labels.txt").write_text("".join(f"{name}\n" for name in names), encoding="utf-8")
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            (
                *(label.frame + 1, label.track, *(round(value, 2) for value in label.box)),
                *(int(not label.ignored), names.index(label.name) + 1, round(label.visibility, 3)),
            )
            for label in labels
        )


def by_frame(labels: Iterable[Label]) -> dict[int, list[Label]]:
    frames = defaultdict(list)
    for label in labels:
        frames[label.frame].append(label)
    return dict(frames)


def _read(file: Path | zipfile.Path, where: str) -> list[Label]:
    if file.is_dir():
        found = [inner for inner in (file / "gt.txt", file / "gt" / "gt.txt") if inner.is_file()]
        if not found:
            raise InputError(f"{where}: holds no gt.txt or gt/gt.txt; export the labels as MOT 1.1")
        file = found[0]
    if isinstance(file, Path):
        _check_size(file.stat().st_size, where)
    listing = cast("Path | zipfile.Path", file.parent) / "labels.txt"
    names = None
    if listing.is_file():
        names = [line.strip() for line in _lines(listing, str(listing)) if line.strip()]
    labels: dict[tuple[int, int], Label] = {}
    for number, line in enumerate(_lines(file, where), 1):
        fields = _split(line)
        if not fields or fields[0].startswith("#") or (not labels and _is_header(fields)):
            continue
        try:
            if ";" in line and (unclear := re.search(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?!\d)", line)):
                raise ValueError(f"the point in {unclear[0]} may mark thousands; save the file with commas")
            label = _parse(fields, names, spare_track=-number)
        except ValueError as error:
            raise InputError(f"{where}, line {number}: {error}") from None
        if labels.setdefault((label.frame, label.track), label) != label:
            raise InputError(
                f"{where}, line {number}: track {label.track} has two boxes in frame {label.frame + 1}; "
                "give each object a track id of its own"
            )
    if not labels:
        raise InputError(f"{where}: holds no boxes; expected lines of {','.join(_COLUMNS)}")
    return [labels[key] for key in sorted(labels)]


def _check_size(size: int, where: str) -> None:
    if size > _MAX_BYTES:
        raise InputError(f"{where}: labels over {_MAX_BYTES // 10**6} MB are refused; split the recording")


def _lines(file: Path | zipfile.Path, where: str) -> list[str]:
    try:
        return file.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{where}: not UTF-8 text; save it as UTF-8") from None


def _split(line: str) -> list[str]:
    # Spreadsheets that part columns by semicolons or tabs may write decimal commas.
    if re.search("[;\t]", line.strip()) and not re.search(",\t", line):
        fields = re.split("[;\t]", line.strip().replace(",", "."))
    elif "," in line:
        fields = next(csv.reader([line[:1000]]))
    else:
        fields = line.split()
    fields = [field.strip().strip('"').strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _is_header(fields: list[str]) -> bool:
    return fields[0].lower().startswith(("frame", "sep="))


def _parse(fields: list[str], names: list[str] | None, spare_track: int) -> Label:
    if not 6 <= len(fields) <= 10:
        raise ValueError(f"has {len(fields)} columns; expected {','.join(_COLUMNS)}")
    # Ten columns are the 2015 layout, which ends in a world position and labels only people.
    fields = [*fields[:7], "1"] if len(fields) == 10 and names is None else fields[:9]
    values = [_number(field, column) for field, column in zip(fields, _COLUMNS, strict=False)]
    frame, track, x, y, width, height, flag, kind, visibility = values + [1.0, -1.0, 1.0][len(values) - 6 :]
    if frame < 1:
        raise ValueError(f"the frame is {frame:g}, but MOTChallenge counts frames from 1; add 1 to each")
    if width < 0 or height < 0:
        raise ValueError(f"the box measures {width:g} x {height:g}; sizes cannot be negative")
    if names is not None and kind != -1 and not 1 <= kind <= len(names):
        raise ValueError(f"class {kind:g} is not among the {len(names)} of labels.txt, which count from 1")
    known = _BENCHMARK_CLASSES if names is None else names
    return Label(
        frame=int(frame) - 1,
        track=spare_track if track < 0 else int(track),
        box=(x, y, width, height),
        name=known[int(kind) - 1] if 1 <= kind <= len(known) else "unknown",
        ignored=flag == 0,
        visibility=visibility if 0 <= visibility <= 1 else 1.0,
    )


def _number(field: str, column: str) -> float:
    try:
        value = float(field)
    except ValueError:
        value = math.nan
    whole = column in ("frame", "track", "class")
    if not abs(value) < 1e9 or (whole and not value.is_integer()):
        raise ValueError(f"the {column} is {field[:20]!r}; expected a {'whole ' * whole}number")
    return value
