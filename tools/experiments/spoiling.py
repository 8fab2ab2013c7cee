"""Ways to make a test picture harder. Each returns a new picture."""

import cv2
import numpy as np

SIDES = ("left", "top", "right", "bottom")


def cover(image: np.ndarray, share: float, side: str, occluder: int | np.ndarray) -> np.ndarray:
    """Hide `share` of the picture behind a grey level, or another picture, that slides in from one side."""
    turns = SIDES.index(side)
    covered = image.copy()
    turned = np.rot90(covered, turns)
    columns = round(share * turned.shape[1])
    turned[:, :columns] = np.rot90(np.broadcast_to(occluder, image.shape), turns)[:, -columns:]
    return covered


def salt_and_pepper(image: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Turn `share` of the pixels black or white."""
    return np.where(rng.random(image.shape) < share, 255 * rng.integers(2, size=image.shape), image).astype(
        np.uint8
    )


def shift(image: np.ndarray, right: float, down: float) -> np.ndarray:
    """Move the picture within its frame. Black comes in, and what leaves is lost."""
    return cv2.warpAffine(image, np.array([[1, 0, right], [0, 1, down]], float), image.shape[::-1])


def rotate(image: np.ndarray, degrees: float) -> np.ndarray:
    height, width = image.shape
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(image, turn, (width, height))


def motion_blur(image: np.ndarray, share: float) -> np.ndarray:
    """Smear sideways over `share` of the width."""
    return cv2.blur(image, (1 + 2 * round(share * image.shape[1] / 2), 1), borderType=cv2.BORDER_CONSTANT)


def shrink(image: np.ndarray) -> np.ndarray:
    """Average down to 32x32."""
    return cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA)
