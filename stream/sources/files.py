"""Finds the files of a recording, and tells their formats apart by content."""

import glob
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from natsort import natsorted, ns

from ...errors import InputError
from .arrays import is_camera_dump, read_camera_dump, read_npy, read_raw
from .cptv import read_cptv
from .flir import read_flir
from .images import IMAGE_SIGNATURE, read_image
from .picture import Clip, Pictures
from .ptw import read_ptw
from .recording import MAGIC, read_recording
from .tiff import read_tiff
from .video import read_video

PICTURE_SUFFIXES = frozenset(
    {
        ".png",
        ".jpg",
        ".jpeg",
        ".tif",
        ".tiff",
        ".pgm",
        ".ppm",
        ".pnm",
        ".bmp",
        ".webp",
        ".fff",
        ".npy",
        ".raw",
    }
)
_READERS: dict[tuple[bytes, ...], Callable[[Path], Clip]] = {
    (MAGIC,): read_recording,
    (b"FFF\0",): read_flir,
    (b"CED",): read_ptw,
    (b"\x1f\x8b",): read_cptv,
    (b"\x93NUMPY",): read_npy,
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): read_tiff,
}


def find_files(spec: str) -> tuple[Path, ...]:
    """The file itself, the pictures in a folder, or what a glob matches, in natural order."""
    path = Path(spec).expanduser()
    if not spec:
        raise InputError("the source is empty; name a file, a folder or a camera")
    if path.is_dir():
        if files := pictures_in(path):
            return tuple(files)
        raise InputError(f"{spec}: the folder holds no pictures; name a video file or a folder of frames")
    if path.exists():
        return (path,)
    if not any(wildcard in spec for wildcard in "*?["):
        raise InputError(
            f"{spec}: no such file or folder" + f"; for a camera, write usb:{spec}" * spec.isdigit()
        )
    matches = [Path(match) for match in glob.glob(str(path), recursive=True)]
    files = [file for file in matches if file.is_file()]
    # Where a pattern catches pictures, whatever else it catches is a label file or the like.
    if files := [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES] or files:
        return tuple(natsorted(files, alg=ns.PATH | ns.IGNORECASE))
    raise InputError(f"{spec}: no file matches this pattern")


def pictures_in(folder: Path) -> list[Path]:
    """A folder's picture files in natural order, without hidden ones."""
    files = (file for file in folder.iterdir() if file.suffix.lower() in PICTURE_SUFFIXES)
    shown = sorted(file for file in files if not file.name.startswith(".") and file.is_file())
    return natsorted(shown, key=lambda file: file.stem, alg=ns.IGNORECASE)


def read_files(files: tuple[Path, ...], raw: str | None = None) -> Clip:
    """Several files play one after another as one recording."""
    first = read_file(files[0], raw)
    if len(files) == 1:
        return first
    return Clip(_joined(files, raw), first.frame_count and first.frame_count * len(files), first.fps)


def read_file(path: Path, raw: str | None = None) -> Clip:
    """Open one file of any known format. Every error names it."""
    with _naming(path):
        try:
            clip = read_raw(path, raw) if raw else _reader_for(path)(path)
        except EOFError:
            raise InputError("it ends before its first whole frame; copy it again") from None

    def named() -> Pictures:
        with _naming(path):
            yield from clip.pictures

    return clip._replace(pictures=named())


def _reader_for(path: Path) -> Callable[[Path], Clip]:
    if not path.is_file():
        raise InputError("it is no regular file; pipe raw frames to standard input, as source -")
    with path.open("rb") as file:
        head = file.read(16)
    if not head:
        raise InputError("the file is empty")
    for signatures, reader in _READERS.items():
        if head.startswith(signatures):
            return reader
    if IMAGE_SIGNATURE.match(head):
        return read_image
    return read_camera_dump if is_camera_dump(head) else read_video


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except struct.error:
        raise InputError(f"{path}: the file is damaged: a header is shorter than its fields") from None


def _joined(files: tuple[Path, ...], raw: str | None) -> Pictures:
    layout = None
    for path in files:
        try:
            with closing(read_file(path, raw).pictures) as pictures:
                for picture in pictures:
                    height, width = picture.pixels.shape[:2]
                    found = f"{width}x{height} with {picture.pixels.itemsize * 8} bits"
                    layout = layout or found
                    if found != layout:
                        break
                    yield picture._replace(number=None)
        except (EOFError, InputError) as error:
            # A recorder that was stopped leaves its last file unfinished.
            if path is files[-1]:
                raise EOFError from None
            if isinstance(error, InputError):
                raise
            raise InputError(f"{path}: the file is cut short; remove it or copy it again") from None
        if layout and found != layout:
            raise InputError(
                f"{path} is {found}, but {files[0].name} is {layout}; keep frames of one size in a folder"
            )
