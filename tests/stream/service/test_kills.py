import random
import subprocess
import sys
import time
from pathlib import Path

from irwatch.stream.store.reader import StoreReader

SERVICE = """
import itertools, pathlib, sys, threading, time
from conftest import Camera, Feed, ScriptedPipeline, Service, StoreConfig, worker

worker.Pipeline, feed = ScriptedPipeline, Feed(live=True)
store = StoreConfig(folder=pathlib.Path(sys.argv[2]))
with Service([Camera("gate", feed)], publish=sys.argv[1], store=store) as service:
    threading.Thread(target=service.run).start()
    print(flush=True)
    for track in itertools.count(1):
        feed.show(track)
        time.sleep(0.002)
"""


def test_every_committed_event_survives_kills_and_arrives_once_in_order(rig):
    subscriber, rng = rig.subscriber(kinds="event", after=0), random.Random(0)
    command = [sys.executable, "-c", SERVICE, rig.endpoint, rig.store.folder]
    for _ in range(4):
        with subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE) as service:
            assert service.stdout.readline()
            time.sleep(rng.uniform(0.05, 0.5))
            service.kill()
    with StoreReader(rig.store.folder) as store:
        committed = [(event.id, event.run, event.frame) for event in store.everything()]
    with rig.serving(rig.camera()):
        delivered = [(event.id, event.run, event.frame) for event in rig.take(subscriber, len(committed))]
    assert committed and delivered == committed
    assert [id for id, _, _ in delivered] == list(range(1, len(committed) + 1))
    assert subscriber.receive(0.2) is None
