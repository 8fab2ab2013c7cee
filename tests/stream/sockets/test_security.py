import asyncio

import pytest
import zmq

from irwatch.stream.sockets.endpoints import Endpoint, free_endpoint
from irwatch.stream.sockets.keys import Key, allow_client
from irwatch.stream.sockets.security import GuardedContext, Security, connect_client


@pytest.fixture
def admits(tmp_path, monkeypatch):
    """Whether a new connection with an allowed key gets a message through within so many seconds."""
    monkeypatch.delattr(asyncio.selector_events.BaseSelectorEventLoop, "add_reader")  # As on Windows.
    key, endpoint = Key.load(allow_client(tmp_path, "laptop")), Endpoint.parse(free_endpoint())
    with GuardedContext(Security(keys=tmp_path)) as context:
        server = context.bind(zmq.PULL, endpoint)

        def admits(seconds):
            with connect_client(zmq.PUSH, endpoint, key) as client:
                client.send(b"hello")
                return bool(server.poll(seconds * 1000))

        yield admits


def test_keys_work_where_the_event_loop_cannot_watch_sockets(admits):
    assert admits(30)


def test_an_unreadable_key_list_refuses_clients_only_while_it_lasts(admits, tmp_path, caplog):
    (tmp_path / "allowed" / "folder.public").mkdir()
    while "cannot be read" not in caplog.text:
        assert not admits(0.5)
    (tmp_path / "allowed" / "folder.public").rmdir()
    assert admits(30)
