"""Normalized cuts of whole pictures, beside scikit-image's."""

from functools import partial
from itertools import islice

import numpy as np

from ....segmentation.normalized_cuts import bisect, cut_value
from ....segmentation.scene_cuts import cut_scene
from ....stream.sources import open_source
from ..footage import data_folder
from ..markdown import print_table
from ..peer_process import Peers
from .timing import ms, race, seconds_for

# scikit-image's default leaves graphs nearly in pieces, with cuts close to 0. The wider one is a harder test.
_SIGMAS = (255.0, 2550.0)


def cut_times(peers: Peers, repeats: int, pictures: int) -> None:
    rows = []
    for number, pixels in enumerate(_stills(pictures), 1):
        ours = partial(cut_scene, pixels.astype(np.float32))
        segments = len(np.unique(ours()))
        theirs = partial(peers.call, "cuts.time_cuts", peers.share(pixels))
        times = race({"ours": partial(seconds_for, ours, 5), "theirs": theirs}, repeats)
        rows.append([number, segments, *map(ms, times.values()), f"{times['theirs'] / times['ours']:.1f}"])
    header = ("still", "our segments", "irwatch, ms", "scikit-image, ms", "times faster")
    print_table("Normalized cuts of a real 640x512 picture (target: 20 times)", header, rows)


def cut_values(peers: Peers, pictures: int) -> None:
    rows = []
    for number, pixels in enumerate(_stills(pictures), 1):
        for sigma in _SIGMAS:
            graph, side = peers.call("cuts.first_cut", peers.share(pixels), sigma)
            weights = np.array(graph, np.float32)
            ours, theirs = (
                cut_value(weights, s) for s in (bisect(weights, 0.0)[0], np.array(side, np.uint8))
            )
            ratio = f"{ours / theirs:.4g}" if theirs else ""
            rows.append([number, f"{sigma:g}", len(weights), f"{ours:.3g}", f"{theirs:.3g}", ratio])
    header = ("still", "sigma", "nodes", "irwatch", "scikit-image", "ratio")
    print_table(
        "The first cut's value on scikit-image's graph (target: a ratio of 1.05 at most)", header, rows
    )


def _stills(count: int) -> list[np.ndarray]:
    with open_source(data_folder() / "stills" / "images") as frames:
        return [frame.pixels for frame in islice(frames, count)]
