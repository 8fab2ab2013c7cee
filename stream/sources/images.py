"""Single pictures: PNG, JPEG with or without FLIR's counts, PGM, BMP and WebP."""

import io
import re
import struct
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, JpegImagePlugin

from ...errors import InputError
from .flir import radiometric_picture
from .picture import MAX_FRAME_BYTES, MAX_PIXELS, Clip, Picture, Pictures, check_size
from .video import read_video

IMAGE_SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|P[2356]\s|BM....\0\0\0\0|RIFF....WEBP", re.DOTALL)
_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "WEBP")
_PNG_BIT_DEPTH = slice(24, 25)

# Pillow warns of sizes that are refused here anyway, and of metadata that nothing here uses.
warnings.filterwarnings("ignore", module=r"PIL\.(Image|TiffImagePlugin)$")


def read_image(path: Path) -> Clip:
    # Motion JPEG is one JPEG after another, as are some stills, with their previews: only the name tells.
    if path.suffix.lower() in (".mjpg", ".mjpeg") or path.stat().st_size > MAX_FRAME_BYTES:
        return read_video(path)

    def pictures() -> Pictures:
        yield decode_image(path.read_bytes())

    return Clip(pictures(), 1)


def decode_image(data: bytes) -> Picture:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            check_size(*image.size)
            if isinstance(image, JpegImagePlugin.JpegImageFile):
                segments = [segment for marker, segment in image.applist if marker == "APP1"]
                if picture := radiometric_picture(segments):
                    return picture
            if image.mode == "I;16":
                return Picture(np.asarray(image))
            # Pillow would stretch PGM counts to full scale, and cut 16-bit colour to 8.
            if image.format == "PPM" or (image.format == "PNG" and data[_PNG_BIT_DEPTH] == b"\x10"):
                if (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
                    raise EOFError
                return Picture(pixels)
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode in ("L", "LA", "1"):
                return Picture(np.asarray(image.convert("L")))
            colour = image if image.mode == "RGB" else image.convert("RGBA")
            return Picture(cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"the picture is over the limit of {MAX_PIXELS >> 20} megapixels") from None
    except (OSError, EOFError, ValueError, SyntaxError, struct.error, cv2.error):
        raise InputError("the picture is damaged or cut short; remove it or copy it again") from None
