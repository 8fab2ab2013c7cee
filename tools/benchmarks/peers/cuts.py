"""scikit-image's normalized cuts of a whole picture, on superpixels."""

import time
from typing import Any
from unittest import mock

import networkx
import numpy as np
from skimage import color, graph, segmentation
from skimage.graph import _graph_cut

_SUPERPIXELS = 400


def time_cuts(picture: str) -> float:
    """Seconds for the 8-bit picture in an .npy file."""
    pixels = np.load(picture)
    began = time.perf_counter()
    graph.cut_normalized(*_graph(pixels), rng=0)
    return time.perf_counter() - began


def first_cut(picture: str, sigma: float) -> tuple[list[list[float]], list[bool]]:
    """The graph's weights, and the side that each node takes in the first two-way cut."""
    labels, regions = _graph(np.load(picture), sigma=sigma)
    cuts, choose = [], _graph_cut.get_min_ncut

    def note(*arguments: Any) -> Any:
        cuts.append(choose(*arguments))
        return cuts[-1]

    # The public function gives only the last partition. No cut is under 0, so it stops after the first.
    with mock.patch.object(_graph_cut, "get_min_ncut", note):
        graph.cut_normalized(labels, regions, thresh=0, in_place=True, rng=0)
    return networkx.to_numpy_array(regions).tolist(), cuts[0][0].tolist()


def _graph(pixels: np.ndarray, **options: float) -> tuple[np.ndarray, graph.RAG]:
    labels = segmentation.slic(pixels, _SUPERPIXELS, compactness=0.1, channel_axis=None)
    return labels, graph.rag_mean_color(color.gray2rgb(pixels), labels, mode="similarity", **options)
