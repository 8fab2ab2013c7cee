"""Recovers an unknown palette from pictures drawn in it.

Their colours lie along one curve, and neighbouring pixels have neighbouring levels. So the colours are
gathered into knots, knots that touch in the picture are linked, and the longest chain is the palette.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from .palettes import Inverse, colour_points, nearest

_BIN = 8
_KNOT_SPACING = 26.0
_MAX_KNOTS = 256
# Colours rarer than this are taken for a codec's errors.
_RARE_SHARE = 1.5e-4
# In a palette, smooth areas lie this close to the curve. In a photograph they do not.
_CURVE_WIDTH = 14.0


def learn_palette(pairs: np.ndarray, smooth: np.ndarray) -> Inverse | None:
    """Takes the (n, 2, 3) colours of neighbouring pixels, and (m, 3) from smooth areas.

    None where plain brightness is the better answer: there is no curve, or it only ever gets brighter.
    """
    colours = pairs.reshape(-1, 3)
    points = colour_points(colours)
    knots = _spread_knots(colours)
    if not 3 <= len(knots) < _MAX_KNOTS:
        return None
    for _ in range(3):
        member = np.unique(nearest(points, colour_points(knots))[0], return_inverse=True)[1]
        sizes = np.bincount(member)
        knots = np.column_stack([np.bincount(member, channel) for channel in colours.T]) / sizes[:, None]
    touches = np.zeros((len(knots), len(knots)))
    np.add.at(touches, (member[::2], member[1::2]), 1)
    affinity = (touches + touches.T) / np.sqrt(np.outer(sizes, sizes))
    centres = colour_points(knots)
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2)
    tree = minimum_spanning_tree(gaps / np.sqrt(affinity + 1e-4)).toarray() > 0
    chain = _heaviest_chain(tree * gaps * np.minimum.outer(sizes, sizes) ** 0.25)
    # The cold end is the darker and bluer one.
    if (knots[chain[0]] - knots[chain[-1]]) @ (-0.5, 0.6, 1.0) > 0:
        chain.reverse()
    curve, levels = _curve_through(knots[chain])
    brightness = centres[chain, 0]
    if np.abs(np.diff(brightness)).sum() < 1.1 * abs(brightness[-1] - brightness[0]):
        return None
    if Inverse(curve).misfit(smooth) > _CURVE_WIDTH:
        return None
    # A knot beside the chain, such as an isotherm's colour, takes the level of those that it touches.
    beside = np.setdiff1d(range(len(knots)), chain)
    links = touches + touches.T + 1e-3 * (tree | tree.T)
    laplacian = np.diag(links.sum(axis=1)) - links
    pull = links[beside][:, chain] @ levels
    beside_levels = np.linalg.lstsq(laplacian[np.ix_(beside, beside)], pull)[0]
    apart = nearest(centres[beside], colour_points(curve))[1] > _KNOT_SPACING
    return Inverse(
        np.vstack([curve, knots[beside[apart]]]),
        np.concatenate([np.arange(256), beside_levels[apart].round()]),
    )


def _curve_through(knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """256 evenly spaced colours along the knots, and the level of each knot."""
    # The end knots are the middles of their colours, which go on for half a step.
    knots = np.vstack([1.5 * knots[0] - knots[1] / 2, knots, 1.5 * knots[-1] - knots[-2] / 2])
    along = np.concatenate([[0], np.linalg.norm(np.diff(knots, axis=0), axis=1).cumsum()])
    levels = 255 * along / along[-1]
    curve = np.column_stack([np.interp(range(256), levels, channel) for channel in knots.T])
    return gaussian_filter1d(curve, 1.5, axis=0, mode="nearest"), levels[1:-1]


def _spread_knots(colours: np.ndarray) -> np.ndarray:
    """The commonest colours that keep a distance from each other."""
    keys = (colours // _BIN).astype(np.int32) @ (1 << 16, 1 << 8, 1)
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    candidates = colours[first[order[counts[order] > _RARE_SHARE * len(colours)]]]
    knots: list[np.ndarray] = []
    while len(candidates) and len(knots) < _MAX_KNOTS:
        knots.append(candidates[0])
        points = colour_points(candidates)
        candidates = candidates[np.linalg.norm(points - points[0], axis=1) > _KNOT_SPACING]
    return np.array(knots)


def _heaviest_chain(tree: np.ndarray) -> list[int]:
    lengths, previous = dijkstra(tree, directed=False, return_predecessors=True)
    start, end = np.unravel_index(np.where(np.isfinite(lengths), lengths, 0).argmax(), lengths.shape)
    chain = [int(end)]
    while chain[-1] != start:
        chain.append(int(previous[start, chain[-1]]))
    return chain
