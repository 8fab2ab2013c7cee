"""Pose and heat from the nearest line.

As a part warms, a pose moves along a straight line in the eigenspace; several parts span a small flat. With
the view-dependent covariance, the squared distance from coefficients `a` to a node is

    |d|^2 - sum over the node's rows q of (q . d)^2,    d = a - anchor

where some rows are the covariance's axes and the others the lines.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import inner_kernel
from .nearest_points import group_means
from .projection import combine, project

MID_HEAT = 0.5
HEAT_SPREAD = 0.5  # deviation of the prior: a line reaches well past cold and warm, but not for ever

_RIDGE = 1e-4  # a part whose heat never changes at a pose keeps a point there
_SAME_POSE = math.cos(math.radians(30))


class Nodes(NamedTuple):
    """The nodes of all eigenspaces, padded to one length. Nodes run along the last axis, to vectorise."""

    lengths: np.ndarray  # (spaces,)
    metric: np.ndarray  # (spaces, k, k) inverse of the shared covariance
    rows: np.ndarray  # (spaces, k, 1 + lines + rank, nodes); the first row is metric @ anchor
    shifts: np.ndarray  # (spaces, 1 + lines + rank, nodes) each row's product with the anchor
    volume: np.ndarray  # (spaces, nodes) log determinant of the covariance, lines included
    aspects: np.ndarray  # (spaces, nodes)
    aspect_spread: np.ndarray  # (spaces,)
    directions: np.ndarray  # (spaces, nodes, 3)
    heat_base: np.ndarray  # (spaces, nodes, parts)
    heat_slopes: np.ndarray  # (spaces, nodes, parts, lines) heat from the position along the lines' rows
    heat_errors: np.ndarray  # (spaces, nodes, parts), infinite for a part that the eigenspace lacks


def fit_lines(
    points: np.ndarray, heats: np.ndarray, node: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Regress `points` (n, k) on `heats` (n, parts) at each node.

    Returns anchors (nodes, k) at `MID_HEAT`, lines (nodes, parts, k) and residuals (n, k).
    """
    centres, mean_heats = group_means(points, node), group_means(heats, node)
    residuals, warming = points - centres[node], heats - mean_heats[node]
    lines = np.zeros((len(centres), heats.shape[1], points.shape[1]), points.dtype)
    if heats.size:
        groups = np.split(np.argsort(node, kind="stable"), np.cumsum(np.bincount(node))[:-1])
        for line, members in zip(lines, groups, strict=True):
            design = warming[members]
            line[:] = (
                np.linalg.solve(design.T @ design + _RIDGE * np.eye(len(line)), design.T) @ residuals[members]
            )
            residuals[members] -= design @ line
    return (
        centres + np.einsum("np,npk->nk", (MID_HEAT - mean_heats).astype(lines.dtype), lines),
        lines,
        residuals,
    )


def extended_states(features: np.ndarray, heats: np.ndarray, node: np.ndarray) -> np.ndarray:
    """Each pose's features with one part at a time as far as training stopped short of cold or warm.

    A basis fitted to the trained states alone would leave most of a hot object outside the eigenspace.
    """
    ends = [
        (part, end) for part, values in enumerate(heats.T) for end in (0, 1) if abs(values - end).min() > 0.25
    ]
    if not ends:
        return features[:0]
    anchors, lines, _ = fit_lines(features, heats, node)
    typical = (heats.mean(axis=0) - MID_HEAT).astype(np.float32)
    centres = anchors + typical @ lines
    return np.concatenate([centres + (end - MID_HEAT - typical[part]) * lines[:, part] for part, end in ends])


@inner_kernel
def nearest_node(nodes: Nodes, space: int, point: np.ndarray, aspect: float, costs: np.ndarray) -> int:
    """The likeliest node. `costs[0]` gets -2 log likelihood at every node; `costs[1]` is scratch."""
    count, dimensions = nodes.lengths[space], len(point)
    cost, product = costs[0], costs[1]
    project(nodes.metric[space], point, product)
    length = np.float32(0)
    for i in range(dimensions):
        length += point[i] * product[i]
    rows = nodes.rows[space].reshape(dimensions, nodes.shifts[space].size)
    combine(rows, point, product)
    for row in range(nodes.shifts.shape[1]):
        product, shifts = costs[1, row * nodes.shifts.shape[2] :], nodes.shifts[space, row]
        if row == 0:
            target, tightness = np.float32(aspect), np.float32(1) / nodes.aspect_spread[space]
            for n in range(count):
                misshape = (target - nodes.aspects[space, n]) * tightness
                cost[n] = (
                    length
                    - product[n]
                    - product[n]
                    + shifts[n]
                    + nodes.volume[space, n]
                    + misshape * misshape
                )
        else:
            for n in range(count):
                cost[n] -= (product[n] - shifts[n]) * (product[n] - shifts[n])
    best = 0
    for n in range(count):
        if cost[n] < cost[best]:
            best = n
    return best


@inner_kernel
def node_prior(
    nodes: Nodes, space: int, node: int, row: np.ndarray, precision: np.ndarray, pull: np.ndarray
) -> float:
    """The node as a Gaussian: distance(a) = a . precision a - 2 a . pull + the value returned."""
    dimensions = len(pull)
    for i in range(dimensions):
        pull[i] = nodes.rows[space, i, 0, node]
        for j in range(dimensions):
            precision[i, j] = nodes.metric[space, i, j]
    constant = np.float64(nodes.shifts[space, 0, node])
    for index in range(1, nodes.shifts.shape[1]):
        shift = nodes.shifts[space, index, node]
        constant -= shift * shift
        for i in range(dimensions):
            row[i] = nodes.rows[space, i, index, node]
        for i in range(dimensions):
            value = row[i]
            pull[i] -= shift * value
            for j in range(dimensions):
                precision[i, j] -= value * row[j]
    return constant


@inner_kernel
def read_pose(nodes: Nodes, space: int, best: int, cost: np.ndarray, out: np.ndarray) -> None:
    """Write azimuth and elevation, averaged around `best` by likelihood; NaN if other poses are as likely."""
    directions = nodes.directions[space]
    # A point much closer to its node than the covariance allows for is that much surer of it.
    variance = min(max(cost[best] - nodes.volume[space, best], 0.01) / 4, 1.0)
    x = y = z = near = total = 0.0
    for n in range(nodes.lengths[space]):
        excess = (cost[n] - cost[best]) / (2 * variance)
        if excess < 8:
            weight = math.exp(-excess)
            total += weight
            cosine = 0.0
            for axis in range(3):
                cosine += directions[n, axis] * directions[best, axis]
            if cosine > _SAME_POSE:
                near += weight
                x += weight * directions[n, 0]
                y += weight * directions[n, 1]
                z += weight * directions[n, 2]
    out[0] = out[1] = np.nan
    if near > total / 2:
        out[0] = math.degrees(math.atan2(y, x)) % 360
        out[0] %= 360  # rounding to float32 can make 360 of a small negative angle
        out[1] = math.degrees(math.atan2(z, math.sqrt(x * x + y * y)))


@inner_kernel
def read_heats(nodes: Nodes, space: int, node: int, point: np.ndarray, out: np.ndarray) -> None:
    """Write each part's position along its line to `out[0]`, and its standard error to `out[1]`."""
    for part in range(out.shape[1]):
        heat = nodes.heat_base[space, node, part]
        for line in range(nodes.heat_slopes.shape[3]):
            along = -nodes.shifts[space, 1 + line, node]
            for i in range(len(point)):
                along += nodes.rows[space, i, 1 + line, node] * point[i]
            heat += nodes.heat_slopes[space, node, part, line] * along
        out[0, part], out[1, part] = heat, nodes.heat_errors[space, node, part]
