"""What training and searching cost, in processor time on one core."""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...recognizer import Model, Options, train
from ...recognizer.eigenspace import principal_components
from ...recognizer.nearest_points import by_product, by_tree
from .fleet import WARM, Fleet
from .result import Result
from .spoiling import shrink


def training_cost(fleet: Fleet) -> Result:
    """With the default options. The pictures are rendered beforehand."""
    rng = np.random.default_rng(0)
    shots = fleet.shots(range(len(fleet.viewpoints)), WARM, [0, 0.5, 1], rng)
    everything = partial(fleet.train, shots, Options(), ["engine"])

    def add(count: int) -> Model:
        own = [shot for shot in shots if shot.label == fleet.labels[0]]
        chosen = [own[i] for i in rng.integers(len(own), size=count)]
        poses = fleet.viewpoints[[shot.pose for shot in chosen]]
        images, boxes = [shot.image for shot in chosen], [shot.box for shot in chosen]
        return train(images, ["new"] * count, poses, boxes=boxes, base=Model.default())

    add(5)  # loads the kernels
    few, many, whole = (_seconds(job) for job in (partial(add, 500), partial(add, 5000), everything))
    tracemalloc.start()
    everything()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    targets = {
        "add 500 views, s": 5.0,
        "5000 over 500": 10.0,
        "all, 3 states, s": 30.0,
        "its arrays, GB": 2.0,
    }
    row = [few, many / few, whole, peak / 1e9]
    return Result(
        "Vehicles: cost of training", list(targets), {"irwatch": row}, targets, "", lower_is_better=True
    )


def tree_search(fleet: Fleet) -> Result:
    """A k-d tree, building included, against a matrix product: 1000 queries among the vehicles' views."""
    rng = np.random.default_rng(0)
    shots = fleet.shots(range(len(fleet.viewpoints)), WARM, [0.5, 1], rng)
    pixels = np.array([shrink(shot.image).ravel() for shot in shots])[rng.permutation(len(shots))]
    pixels -= pixels.mean(axis=0)
    points = (pixels @ principal_components(pixels, 100, rng).T).astype(float)
    sizes = (30, 100, 300, 1000, 3000)

    def ratio(count: int, dimensions: int) -> float:
        known, queries = points[:count, :dimensions].copy(), points[-1000:, :dimensions].copy()
        tree, product = (
            min(_seconds(partial(way, known, queries, 1)) for _ in range(5)) for way in (by_tree, by_product)
        )
        return tree / product

    rows: dict[str, Sequence[float]] = {
        f"{dimensions} dimensions": [ratio(count, dimensions) for count in sizes]
        for dimensions in (3, 10, 24, 100)
    }
    return Result(
        "Nearest point: tree over product", [f"{size} points" for size in sizes], rows, unit="time ratio"
    )


def _seconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return max(time.process_time() - start, 1e-6)
