"""Packing a model's eigenspaces into the padded arrays that the kernels read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import eigh

from .background import CellDensity
from .cascade import Tables
from .manifold import Eigenspace
from .model import Model
from .nearest_line import HEAT_SPREAD, MID_HEAT, Nodes
from .nearest_points import nearest_points
from .projection import Spaces
from .thermometer import INPUTS, UNREADABLE, Thermometers
from .vectors import padded
from .views import CLUTTER

Arrays = dict[str, np.ndarray]


def pack(model: Model, *, silhouette: bool, nearest_line: bool) -> Tables:
    """Without `silhouette` its features are marginalised out, which for Gaussians means dropping them."""
    key = (silhouette, nearest_line)
    if key not in model.packed:
        appearance = model.options.appearance
        if not silhouette:
            appearance = appearance._replace(silhouette=False)
        k = max(map(_dimensions, model.eigenspaces))
        lines = max(len(space.parts) for space in model.eigenspaces) if nearest_line else 0
        spaces, nodes, thermometers = [], [], []
        for space in model.eigenspaces:
            packed, turn = _space(_padded(space, k), appearance.channels, appearance.grid**2)
            packed["column"] = np.array(-1 if space.label == CLUTTER else model.labels.index(space.label))
            packed["dimensions"] = np.array(_dimensions(space))
            spaces.append(packed)
            nodes.append(_nodes(_padded(space, k), turn, model.parts, lines))
            thermometers.append(_thermometer(space, nodes[-1]["directions"], model.parts))
        calibration = model.calibration
        model.packed[key] = Tables(
            appearance,
            CellDensity.of(model.background, appearance.channels),
            Spaces(**_stacked(spaces)),
            Nodes(**_stacked(nodes)),
            Thermometers(**_stacked(thermometers)),
            calibration.plain[int(silhouette)],
            calibration.full[int(silhouette)],
        )
    return model.packed[key]


def _dimensions(space: Eigenspace) -> int:
    return -(-len(space.basis) // 4) * 4


def _padded(space: Eigenspace, k: int) -> Eigenspace:
    """Extra dimensions touch no feature and keep the standard normal prior, so they change no score."""
    extra = k - len(space.basis)
    spread = np.eye(k)
    spread[: k - extra, : k - extra] = space.spread

    def widened(array: np.ndarray) -> np.ndarray:
        return np.pad(array.astype(float), [(0, 0)] * (array.ndim - 1) + [(0, extra)])

    return replace(
        space,
        basis=widened(space.basis.T).T,
        spread=spread,
        anchors=widened(space.anchors),
        lines=widened(space.lines),
        axes=widened(space.axes),
    )


def _space(space: Eigenspace, channels: int, cells: int) -> tuple[Arrays, np.ndarray]:
    """One row of `Spaces`, and the matrix that turns its coefficients back into the eigenspace's own."""
    used = channels * cells
    basis = space.basis[:, :used]
    energy, turn = eigh(basis @ basis.T, np.linalg.inv(space.spread))
    energy, basis = np.maximum(energy, 0), (turn.T @ basis).astype(np.float32)
    by_cell = basis.reshape(len(basis), channels, cells).transpose(2, 0, 1)
    rows, columns = np.tril_indices(len(basis))
    peaks = -np.log(space.noise[:used]).reshape(channels, cells).sum(axis=0)
    aspect_spread = np.hypot(space.aspects.std(), space.aspect_spread)
    return {
        "mean": space.mean[:used],
        "gain": 1 / space.noise[:used],
        "basis": basis,
        "energy": energy,
        "grams": (by_cell @ by_cell.transpose(0, 2, 1))[:, rows, columns],
        "peaks": peaks,
        "constants": np.array([peaks.sum(), np.log1p(energy).sum(), space.aspects.mean(), aspect_spread]),
        "log_prior": np.array(space.log_prior, float),
    }, turn


def _nodes(space: Eigenspace, turn: np.ndarray, parts: Sequence[str], lines: int) -> Arrays:
    """One row of `Nodes`. With no `lines`, every trained state is a point of its own."""
    count, own = len(space.anchors), [parts.index(part) for part in space.parts]
    node, anchors, slopes = np.arange(count), space.anchors, space.lines
    states = np.full((count, len(own)), MID_HEAT)

    axes = space.axes * np.sqrt(1 - 1 / space.variances)[:, :, None]
    pulled = slopes - slopes @ axes.mT @ axes  # the lines times the inverse covariance
    information = pulled @ slopes.mT + np.eye(len(own)) / HEAT_SPREAD**2
    root = np.linalg.inv(np.linalg.cholesky(information))
    errors = np.full((count, len(parts)), np.inf)
    errors[:, own] = np.linalg.norm(root, axis=1)
    volume = np.log(space.variances).sum(axis=1) - 2 * np.linalg.slogdet(turn)[1] + 2 * np.log(count)

    line_rows = np.zeros((count, lines, len(turn)))
    heat_slopes = np.zeros((count, len(parts), lines))
    if lines:
        line_rows[:, : len(own)] = root @ pulled
        heat_slopes[:, own, : len(own)] = root.mT
        volume += np.linalg.slogdet(information * HEAT_SPREAD**2)[1]
    else:
        node, states = np.repeat(node, len(space.states)), np.tile(space.states, (count, 1))
        anchors = anchors[node] + np.einsum("np,npk->nk", states - MID_HEAT, slopes[node])
    heat_base = np.zeros((len(node), len(parts)))
    heat_base[:, own] = states
    rows = np.concatenate([anchors[:, None], line_rows[node], axes[node]], axis=1)
    return {
        "lengths": np.array(len(node)),
        "metric": turn.T @ turn,
        "rows": (rows @ turn).transpose(2, 1, 0),
        "shifts": np.einsum("nrk,nk->rn", rows, anchors),
        "volume": volume[node],
        "aspects": space.aspects[node],
        "aspect_spread": np.array(space.aspect_spread, float),
        "directions": space.directions[node],
        "heat_base": heat_base,
        "heat_slopes": heat_slopes[node],
        "heat_errors": errors[node],
    }


def _thermometer(space: Eigenspace, directions: np.ndarray, parts: Sequence[str]) -> Arrays:
    """One row of `Thermometers`."""
    sides = space.thermometer.sides if space.thermometer else np.zeros((1, 3))
    weights = np.zeros((2, len(sides), len(parts), INPUTS))
    errors = np.full(weights.shape[:3], UNREADABLE)
    if space.thermometer:
        own = [parts.index(part) for part in space.parts]
        weights[:, :, own], errors[:, :, own] = space.thermometer.weights, space.thermometer.errors
    return {
        "side": nearest_points(sides, np.nan_to_num(directions))[1][:, 0],
        "weights": weights,
        "errors": errors,
    }


def _stacked(rows: Sequence[Arrays]) -> Arrays:
    """Stack like-named arrays, padded with zeros, as float32 or int64."""
    stacks = {}
    for name, first in rows[0].items():
        shape = np.max([row[name].shape for row in rows], axis=0).astype(int)
        stacks[name] = (
            np.zeros((len(rows), *shape), np.int64) if first.dtype.kind == "i" else padded(len(rows), *shape)
        )
        for index, row in enumerate(rows):
            corner = tuple(slice(size) for size in row[name].shape)
            stacks[name][index, ...][corner] = row[name]
    return stacks
