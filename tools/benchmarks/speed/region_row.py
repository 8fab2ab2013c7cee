"""Window search, robust sampling and nearest line on one region, beside a small network on one crop."""

from functools import partial

from ..markdown import print_table
from ..peer_process import Peers
from ..region import one_region
from .timing import ms, race, seconds_for

_RUNS = 200


def region_time(peers: Peers, repeats: int) -> None:
    timers = {
        "irwatch": partial(seconds_for, one_region(), _RUNS),
        "ResNet-18": partial(peers.call, "networks.time_network", "resnet18", 64, 64, _RUNS),
    }
    ours, theirs = race(timers, repeats).values()
    row = ["11 objects, 337 poses, 64x64", ms(ours), ms(theirs), f"{theirs / ours:.2f}"]
    print_table("One simulated region (target: 2 times)", ("ms", *timers, "times faster"), [row])
