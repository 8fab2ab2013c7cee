"""TIFF pictures and stacks, a page at a time."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from ...errors import InputError
from .binary import read_array
from .picture import Clip, Picture, Pictures, blue_first, check_layout

# It logs each flaw in a damaged file, which is reported here once.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read_tiff(path: Path) -> Clip:
    with _damage_reported(), tifffile.TiffFile(path) as tiff:
        pages = len(tiff.pages)
        imagej = tiff.imagej_metadata or {}
        count = max(pages, int(imagej.get("images", 0)))
        interval = float(imagej.get("finterval", 0))
    return Clip(_pictures(path, count), count, 1 / interval if 1e-6 < interval < 1e6 else None)


def _pictures(path: Path, count: int) -> Pictures:
    with _damage_reported(), tifffile.TiffFile(path) as tiff, ExitStack() as stack:
        pillow = None
        for number, listed in enumerate(tiff.pages):
            page = listed.aspage()
            if page.is_reduced and number:
                continue
            planar = page.axes == "SYX"
            check_layout((*page.shape[1:], page.shape[0]) if planar else page.shape, np.dtype(page.dtype))
            ends = (start + size for start, size in zip(page.dataoffsets, page.databytecounts, strict=True))
            if max(ends) > tiff.filehandle.size:
                raise EOFError
            if page.compression not in tifffile.TIFF.DECOMPRESSORS:
                # LZW and JPEG, for which tifffile needs a large package of codecs.
                pillow = pillow or stack.enter_context(Image.open(path, formats=["TIFF"]))
                pillow.seek(number)
                yield Picture(blue_first(np.asarray(pillow.convert("RGB") if pillow.mode == "P" else pillow)))
            elif planar and page.dtype != np.uint8:
                # This is how tifffile saves a stack of three or four frames.
                yield from map(Picture, page.asarray(maxworkers=1))
            else:
                pixels = page.asarray(maxworkers=1)
                yield Picture(blue_first(np.moveaxis(pixels, 0, -1) if planar else pixels))
        if len(tiff.pages) == 1 and count > 1:
            # ImageJ writes a stack of over 4 GB as one page that the other frames follow.
            with path.open("rb") as file:
                file.seek(page.dataoffsets[0] + page.nbytes)
                dtype = np.dtype(page.dtype).newbyteorder(tiff.byteorder)
                for _ in range(count - 1):
                    yield Picture(blue_first(read_array(file, page.shape, dtype)))
        else:
            # The last page points to another only if the file was cut.
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
                raise EOFError


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (InputError, EOFError):
        raise
    # On damaged tags, tifffile and Pillow raise errors of every kind.
    except Exception as error:
        raise InputError(f"this TIFF file is damaged or of an unusual kind ({error!r:.100})") from None
