"""The terms of an eigenspace's log likelihood (Moghaddam and Pentland, 1997).

Features are correlated, so the terms overstate their evidence, each by its own factor. A score is their sum
under the weights that calibration finds.
"""

import math

import numpy as np

from ..kernels import inlined_kernel, inner_kernel
from .nearest_line import Nodes, nearest_node, node_prior
from .projection import Spaces, heavy_tailed, project, standardise
from .robust_sampling import OUTLIER_COST, Fit, Subsets, find_inliers, refit, take_compatible

# Terms of the plain projection:
IS_OBJECT = 0  # 1, or 0 for clutter
PLAIN_FIT = 1  # out-of-space log density, less the background's
PLAIN_DISTANCE = 2  # in-space log density, all poses taken as one Gaussian
PLAIN_VOLUME = 3  # the price of the coefficients' freedom
PLAIN_ASPECT = 4
# Terms of the full fit:
FIT = 5  # as PLAIN_FIT, with each cell an inlier or an outlier
DISTANCE = 6  # from the nearest line
VOLUME = 7
ASPECT = 8  # given the pose
OUTLIERS = 9  # share of the cells
PLAIN_TERMS, TERMS = 5, 10


@inner_kernel
def plain_terms(
    spaces: Spaces,
    space: int,
    features: np.ndarray,
    background: float,
    aspect: float,
    values: np.ndarray,
    point: np.ndarray,
    out: np.ndarray,
) -> None:
    """Project onto one eigenspace. `values` gets the standardised features, and `point` the coefficients."""
    count = spaces.mean.shape[1]
    error = standardise(features, spaces.mean[space], spaces.gain[space], values)
    project(spaces.basis[space], values, point)
    distance = np.float32(0)
    for i in range(len(point)):
        coefficient = point[i] / (np.float32(1) + spaces.energy[space, i])
        error -= coefficient * (point[i] + coefficient)
        distance += coefficient * coefficient
        point[i] = coefficient
    constants = spaces.constants[space]
    out[IS_OBJECT] = spaces.column[space] >= 0
    out[PLAIN_FIT] = constants[0] + heavy_tailed(error, count) - background
    out[PLAIN_DISTANCE] = heavy_tailed(distance, spaces.dimensions[space])
    out[PLAIN_VOLUME] = -constants[1] / 2
    out[PLAIN_ASPECT] = _log_aspect_prior(aspect - constants[2], constants[3])


@inner_kernel
def quick_terms(
    spaces: Spaces,
    nodes: Nodes,
    space: int,
    aspect: float,
    point: np.ndarray,
    costs: np.ndarray,
    out: np.ndarray,
) -> None:
    """Estimate the full terms from the plain ones in `out` and the node nearest to `point`, with no refit."""
    node = nearest_node(nodes, space, point, aspect, costs)
    misshape, spread = aspect - nodes.aspects[space, node], nodes.aspect_spread[space]
    distance = costs[0, node] - nodes.volume[space, node] - (misshape / spread) ** 2
    out[FIT] = out[PLAIN_FIT]
    out[DISTANCE] = heavy_tailed(np.float32(distance), spaces.dimensions[space])
    out[VOLUME] = -(spaces.constants[space, 1] + nodes.volume[space, node]) / 2
    out[ASPECT] = _log_aspect_prior(misshape, spread)
    out[OUTLIERS] = 0


@inlined_kernel
def full_terms(
    spaces: Spaces,
    nodes: Nodes,
    space: int,
    background: np.ndarray,
    aspect: float,
    subsets: Subsets,
    hypothesis: int,
    robust: bool,
    fit: Fit,
    costs: np.ndarray,
    free_point: np.ndarray,
    out: np.ndarray,
) -> int:
    """Go on from `plain_terms` to the inliers and the nearest node, which is returned.

    `free_point` gets the coefficients before the node pulled at them, and `costs` their cost at every node.
    """
    cells, dimensions, point = len(fit.keep), len(fit.point), fit.point
    channels = len(fit.values) // cells
    typical = np.float32(channels + 3 * math.sqrt(2 * channels) if robust else np.inf)
    for cell in range(cells):
        # A cell that fits as well as most do is no outlier, however well the background explains it.
        fit.limits[cell] = max(2 * (spaces.peaks[space, cell] - background[cell] + OUTLIER_COST), typical)
        fit.keep[cell] = 1
    if robust:
        find_inliers(spaces, subsets, space, hypothesis, fit)

    for i in range(dimensions):
        free_point[i] = point[i]
    node = nearest_node(nodes, space, point, aspect, costs)
    distance = node_prior(nodes, space, node, fit.factor[0], fit.precision, fit.pull)
    volume = refit(spaces, space, fit) + nodes.volume[space, node]
    take_compatible(fit.errors, fit.limits, fit.keep)
    for i in range(dimensions):
        along = -2.0 * fit.pull[i]
        for j in range(dimensions):
            along += fit.precision[i, j] * point[j]
        distance += along * point[i]

    gain = kept = np.float32(0)
    least = np.float32(-OUTLIER_COST if robust else -np.inf)
    for cell in range(cells):
        gain += max(spaces.peaks[space, cell] - np.float32(0.5) * fit.errors[cell] - background[cell], least)
        kept += fit.keep[cell]
    out[FIT] = gain
    out[DISTANCE] = heavy_tailed(np.float32(distance), spaces.dimensions[space])
    out[VOLUME] = -volume / 2
    out[ASPECT] = _log_aspect_prior(aspect - nodes.aspects[space, node], nodes.aspect_spread[space])
    out[OUTLIERS] = (cells - kept) / cells
    return node


@inner_kernel
def weighted_score(spaces: Spaces, space: int, weights: np.ndarray, terms: np.ndarray) -> float:
    """An eigenspace's prior plus as many of its terms as there are weights."""
    score = np.float64(spaces.log_prior[space])
    for term in range(len(weights)):
        score += weights[term] * terms[term]
    return float(score)


@inner_kernel
def _log_aspect_prior(difference: float, spread: float) -> float:
    """Student's t with four degrees of freedom: merged and half-hidden objects have any shape."""
    return -2.5 * math.log1p((difference / spread) ** 2 / 4) - math.log(spread)
