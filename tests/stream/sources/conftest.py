import threading
from contextlib import contextmanager

import pytest

from irwatch.stream import open_source
from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.tools.benchmarks.sample_files import noisy_frames

PATIENCE_SECONDS = 60


@pytest.fixture
def counts():
    return noisy_frames(6, 48, 32)


@pytest.fixture
def read():
    def read(spec, **options):
        with open_source(spec, **options) as source:
            return list(source)

    return read


@pytest.fixture
def port():
    return Endpoint.parse(free_endpoint()).port


@pytest.fixture
def watch():
    """Opens a live source that closes itself if a test waits on it for too long."""

    @contextmanager
    def watch(spec, **options):
        with open_source(spec, **options) as source:
            timer = threading.Timer(PATIENCE_SECONDS, source.close)
            timer.start()
            try:
                yield source, iter(source)
            finally:
                timer.cancel()

    return watch
