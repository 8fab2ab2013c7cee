import numpy as np
import pytest
from scipy import ndimage


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def ground(rng):
    """96x128 float32 levels of 100 +- 20, in patches some ten pixels wide."""
    patches = ndimage.gaussian_filter(rng.normal(size=(96, 128)), 4)
    return (100 + 20 * patches / patches.std()).astype(np.float32)
