"""One class's appearance: a subspace, and in it a node for each pose with its lines and covariance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .eigenspace import Subspace
from .interpolation import Resampling, plan_resampling, to_directions
from .nearest_line import fit_lines
from .nearest_points import cluster, group_means, nearest_points
from .options import Options
from .thermometer import Thermometer, fit_thermometer
from .view_covariance import interpolate_covariance, pose_covariances
from .views import Samples, View

_MOST_EXACT_POSES = 400
_MOST_STATES = 16
_LEAST_ASPECT_SPREAD = 0.12  # in log(width / height); boxes from segmentation are no better than this


@dataclass(frozen=True, eq=False)
class Eigenspace:
    """features = mean + (a @ basis + unit noise) * noise, with a near anchor + heats @ lines of some node.

    Coefficients `a` are scaled so that the covariance shared by the nodes is the identity.
    """

    label: str
    parts: tuple[str, ...]
    has_elevation: bool
    log_prior: float  # added to the calibrated score
    aspect_spread: float
    mean: np.ndarray  # (features,)
    noise: np.ndarray  # (features,)
    basis: np.ndarray  # (k, features)
    spread: np.ndarray  # (k, k) covariance of the coefficients over all poses and heats
    directions: np.ndarray  # (nodes, 3) unit vectors towards the camera, NaN without poses
    aspects: np.ndarray  # (nodes,) log of width over height
    anchors: np.ndarray  # (nodes, k) with every part at heat 0.5
    lines: np.ndarray  # (nodes, parts, k) displacement by a unit of heat
    axes: np.ndarray  # (nodes, rank, k)
    variances: np.ndarray  # (nodes, rank) along the axes
    states: np.ndarray  # (states, parts) heats met in training
    refines: str | None = None  # the label whose odds it shares; see refinement.py
    thermometer: Thermometer | None = None
    portraits: np.ndarray | None = None  # (nodes, side, side) uint8, for explanations


class Layout(NamedTuple):
    """Where each sample of a class lies in pose and heat."""

    node: np.ndarray | None  # (samples,), None without poses
    directions: np.ndarray  # (samples, 3)
    has_elevation: bool
    parts: tuple[str, ...]
    heats: np.ndarray  # (samples, parts)


def lay_out(views: Sequence[View], samples: Samples, options: Options, rng: np.random.Generator) -> Layout:
    """Give every distinct pose a node or, if poses are scattered, every cluster of them."""
    poses = np.array([view.pose for view in views])
    has_elevation = not np.isnan(poses[:, 1]).any()
    if not has_elevation:
        poses[:, 1] = 0
    directions = to_directions(poses)
    node = None
    if np.isnan(directions).any():
        directions[:] = np.nan
    else:
        node = np.unique(directions.round(4) + 0.0, axis=0, return_inverse=True)[1]
        if node.max() >= max(_MOST_EXACT_POSES, options.nodes):
            node = cluster(directions, options.nodes, rng)
        node = node[samples.view]
    known = [part for part in views[0].heats if all(part in view.heats for view in views)]
    parts = tuple(part for part in known if len({view.heats[part] for view in views}) > 1)
    heats = np.array([[view.heats[part] for part in parts] for view in views])
    return Layout(node, directions[samples.view], has_elevation, parts, heats[samples.view])


def fit_eigenspace(
    views: Sequence[View],
    samples: Samples,
    layout: Layout,
    subspace: Subspace,
    options: Options,
    rng: np.random.Generator,
) -> Eigenspace:
    """Trace the manifold of one class's samples in `subspace`."""
    points = subspace.project(samples.features).astype(float)
    node = layout.node
    if node is None:
        node = cluster(group_means(points, samples.view), options.nodes, rng)[samples.view]
    anchors, lines, residuals = fit_lines(points, layout.heats, node)
    shared = residuals.T @ residuals / len(points) + _gap_variance(anchors) * np.eye(points.shape[1])
    colour = np.linalg.cholesky(shared)
    whiten = np.linalg.inv(colour).T
    anchors, lines, residuals = anchors @ whiten, lines @ whiten, residuals @ whiten

    centre = anchors.mean(axis=0)
    anchors -= centre
    basis = colour.T @ subspace.basis
    swings = np.concatenate([anchors, lines.reshape(-1, len(centre)) / 3])
    directions = _unit(group_means(layout.directions, node))
    aspects = group_means(samples.aspect, node)
    plan = plan_resampling(directions, options.interpolation)
    variances, axes = _covariances(residuals, node, plan, options.covariance_rank)
    states = np.unique(layout.heats, axis=0)
    arrays = {
        "mean": subspace.mean + centre @ basis * subspace.noise,
        "noise": subspace.noise,
        "basis": basis,
        "spread": np.eye(len(centre)) + swings.T @ swings / len(anchors),
        "directions": _unit(plan.linear(directions)),
        "aspects": plan.linear(aspects),
        "anchors": plan.smooth(anchors),
        "lines": plan.smooth(lines),
        "axes": axes,
        "variances": variances,
        "states": states[:: -(-len(states) // _MOST_STATES)],
    }
    thermometer = None
    if layout.parts and not options.appearance.linear:
        clean = np.unique(samples.view, return_index=True)[1]
        gains = np.array([view.kelvin_per_level for view in views])
        thermometer = fit_thermometer(
            samples.thumbnails[clean], gains, layout.directions[clean], layout.heats[clean], rng
        )
    return Eigenspace(
        refines=None,
        thermometer=thermometer,
        label=views[0].label,
        parts=layout.parts,
        has_elevation=layout.has_elevation,
        log_prior=0.0,
        aspect_spread=float(np.hypot(np.std(samples.aspect - aspects[node]), _LEAST_ASPECT_SPREAD)),
        **{name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()},
    )


def _gap_variance(anchors: np.ndarray) -> float:
    """How far a view may lie from the manifold for falling between nodes, plus the unit noise.

    The deviation is a third of half the largest distance from a node to its nearest neighbour.
    """
    if len(anchors) == 1:
        return 1.0
    return 1 + (nearest_points(anchors, anchors, 2)[0][:, 1].max() / 6) ** 2


def _covariances(
    residuals: np.ndarray, node: np.ndarray, plan: Resampling, rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading variances (points, rank) and axes (points, rank, k) at nodes and resampled points."""
    if rank == 0:
        count = node.max() + 1 + len(plan.edges) * len(plan.fractions)
        return np.ones((count, 0)), np.zeros((count, 0, residuals.shape[1]))
    values, vectors = pose_covariances(residuals, node)
    systems = [(values, vectors)]
    systems += [interpolate_covariance(values[edge], vectors[edge], plan.fractions) for edge in plan.edges]
    variances = np.concatenate([values[:, :rank] for values, _ in systems])
    axes = np.concatenate([vectors[:, :, :rank] for _, vectors in systems])
    return np.maximum(variances, 1), axes.transpose(0, 2, 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
