import os
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of public footage and format samples, which belongs to others and is not shipped."""
    folder = Path(os.environ.get("IRWATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real footage here: point IRWATCH_DATA at it")
    return folder.resolve()


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. Its absence is a skip for a user and a failure in CI."""

    def find(name):
        path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def eventually():
    """Waits until `look()` gives something, and returns it. Patient enough for a loaded machine."""

    def wait(look):
        deadline = time.monotonic() + 120
        while not (seen := look()):
            assert time.monotonic() < deadline, "it did not happen in time"
            time.sleep(0.02)
        return seen

    return wait


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack
