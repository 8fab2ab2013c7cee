"""The order of work for a batch of regions: rank, search the window, fit the leaders, score."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..kernels import borrowing_kernel, inlined_kernel, inner_kernel
from .appearance import Appearance
from .background import CellDensity, log_background
from .cropping import Surroundings, Window, look
from .likelihood import (
    FIT,
    OUTLIERS,
    PLAIN_DISTANCE,
    PLAIN_FIT,
    PLAIN_TERMS,
    PLAIN_VOLUME,
    TERMS,
    full_terms,
    plain_terms,
    quick_terms,
)
from .nearest_line import Nodes, read_heats, read_pose
from .projection import Spaces
from .ranking import label_odds
from .robust_sampling import WHOLE, Fit, Subsets, best_hypothesis
from .thermometer import Thermometers, make_thumbnail, read_thermometer
from .window_search import Search, next_trial, report_trial, start_search

# Columns of a region's details; the parts' heats follow.
AZIMUTH, ELEVATION, HEAT, OCCLUDED, BEST_SPACE, BEST_NODE, PARTS = range(4, 11)

_LARGEST_HEAT_ERROR = 0.25  # a heat less certain than this is not reported


class _Way(IntEnum):
    """What `_rank` tries."""

    PLAINLY = 0  # every eigenspace, on the whole window
    ON_SUBSETS = 1  # each leader, on every subset too
    ON_LINES = 2  # each leader, on its best subset and with its nearest line


class Tables(NamedTuple):
    """A model as the kernels read it."""

    appearance: Appearance
    density: CellDensity
    spaces: Spaces
    nodes: Nodes
    thermometers: Thermometers
    plain_weights: np.ndarray  # (PLAIN_TERMS,)
    full_weights: np.ndarray  # (TERMS,)


class Effort(NamedTuple):
    """How much work a region gets."""

    leaders: int
    window_rounds: int
    robust: bool
    subsets: Subsets


class Scratch(NamedTuple):
    """One thread's working memory."""

    window: Window
    fit: Fit
    search: Search
    background: np.ndarray  # (2, cells): log density, scratch
    costs: np.ndarray  # (2, rows x nodes)
    free_point: np.ndarray  # (k,)
    scores: np.ndarray  # (2, spaces): plain, full
    leading: np.ndarray  # (spaces,) bool
    hypothesis: np.ndarray  # (spaces,) the best subset, or WHOLE
    thumbnail: np.ndarray
    heats: np.ndarray  # (2, parts): value, error
    best_residual: np.ndarray  # (features,) of the last region's best label
    best_keep: np.ndarray  # (cells,)


@borrowing_kernel
def recognize_batch(
    tables: Tables,
    effort: Effort,
    around: Surroundings,
    boxes: np.ndarray,
    hints: np.ndarray,
    kelvin_per_level: float,
    scratch: Scratch,
    terms: np.ndarray,
    out: np.ndarray,
    details: np.ndarray,
) -> None:
    """The whole cascade. An eigenspace that gets no full fit has NaN for those terms."""
    search, subsets, column = scratch.search, effort.subsets, tables.spaces.column
    for region in range(len(boxes)):
        planes, layout, box = around.planes[region], around.layout[region], boxes[region]
        look(tables.appearance, planes, layout, box, scratch.window)
        _find_leaders(tables, effort, box, hints[region], scratch, terms[region])
        start_search(search, box)
        if effort.window_rounds:
            report_trial(search, box, _rank(tables, subsets, box, _Way.ON_LINES, scratch, terms[region]))
            while next_trial(search, box, effort.window_rounds):
                look(tables.appearance, planes, layout, search.trial, scratch.window)
                score = _rank(tables, subsets, search.trial, _Way.ON_LINES, scratch, terms[region])
                report_trial(search, box, score)
            look(tables.appearance, planes, layout, search.best, scratch.window)
            if effort.window_rounds > 1:  # one round moves too little to change the leaders
                _find_leaders(tables, effort, search.best, hints[region], scratch, terms[region])
        _fit_leaders(tables, effort, scratch, terms[region], details[region])
        _report_heat(tables, kelvin_per_level, scratch, details[region])
        label_odds(column, scratch.scores[1], out[region])


@inlined_kernel
def _find_leaders(
    tables: Tables, effort: Effort, box: np.ndarray, hint: int, scratch: Scratch, terms: np.ndarray
) -> None:
    """By plain projection; but if one of those leaders fits a subset best, all get that chance."""
    column, scores, leading = tables.spaces.column, scratch.scores[0], scratch.leading
    _rank(tables, effort.subsets, box, _Way.PLAINLY, scratch, terms)
    _choose_leaders(column, scores, effort.leaders, hint, leading)
    _rank(tables, effort.subsets, box, _Way.ON_SUBSETS, scratch, terms)
    hidden = False
    for space in range(len(column)):
        hidden |= column[space] >= 0 and scratch.hypothesis[space] != WHOLE
    if hidden:
        for space in range(len(column)):
            leading[space] = not leading[space]
        _rank(tables, effort.subsets, box, _Way.ON_SUBSETS, scratch, terms)
        _choose_leaders(column, scores, effort.leaders, hint, leading)


@inner_kernel
def _rank(
    tables: Tables, subsets: Subsets, box: np.ndarray, way: _Way, scratch: Scratch, terms: np.ndarray
) -> float:
    """Rank the eigenspaces on the current window. Returns the best object's lead over the best clutter."""
    spaces, features = tables.spaces, scratch.window.features
    weights = tables.full_weights if way == _Way.ON_LINES else tables.plain_weights
    by_cell = scratch.background[0]
    background = log_background(tables.density, features, scratch.background[1], by_cell)
    aspect = math.log(np.float64(box[2] / box[3]))
    best = clutter = -np.inf
    for space in range(len(terms)):
        first, last = 0, len(subsets.members) if way == _Way.ON_SUBSETS else 0
        if way != _Way.PLAINLY and not scratch.leading[space]:
            continue
        if way == _Way.ON_LINES and scratch.hypothesis[space] != WHOLE:
            first, last = scratch.hypothesis[space], scratch.hypothesis[space] + 1

        own = terms[space]
        plain_terms(spaces, space, features, background, aspect, scratch.fit.values, scratch.fit.point, own)
        hypothesis, saving = WHOLE, 0.0
        if first < last:
            whole = own[PLAIN_FIT] + own[PLAIN_DISTANCE] + own[PLAIN_VOLUME]
            hypothesis, saving = best_hypothesis(
                spaces, subsets, space, first, last, by_cell, whole, scratch.fit
            )
        if way == _Way.ON_LINES:
            quick_terms(spaces, tables.nodes, space, aspect, scratch.fit.point, scratch.costs, own)
        else:
            scratch.hypothesis[space] = hypothesis
        score = spaces.log_prior[space] + saving * (
            weights[PLAIN_FIT] + (weights[FIT] if way == _Way.ON_LINES else 0)
        )
        for term in range(len(weights)):
            score += weights[term] * own[term]
        scratch.scores[int(way == _Way.ON_LINES), space] = score
        if spaces.column[space] < 0:
            clutter = max(clutter, score)
        else:
            best = max(best, score)
    return best - clutter if clutter > -np.inf else best


@inner_kernel
def _choose_leaders(
    column: np.ndarray, scores: np.ndarray, count: int, hint: int, leading: np.ndarray
) -> None:
    """The best `count` objects, the best clutter, and the hinted label's best eigenspace."""
    for space in range(len(column)):
        leading[space] = False
    hinted = clutter = -1
    for space in range(len(column)):
        if column[space] < 0:
            clutter = space if clutter < 0 or scores[space] > scores[clutter] else clutter
        elif column[space] == hint:
            hinted = space if hinted < 0 or scores[space] > scores[hinted] else hinted
    for _ in range(min(count, len(column))):
        best = -1
        for space in range(len(column)):
            if column[space] >= 0 and not leading[space] and (best < 0 or scores[space] > scores[best]):
                best = space
        if best >= 0:
            leading[best] = True
    for space in (hinted, clutter):
        if space >= 0:
            leading[space] = True


@inlined_kernel
def _fit_leaders(
    tables: Tables, effort: Effort, scratch: Scratch, terms: np.ndarray, details: np.ndarray
) -> None:
    """Full scores for the leaders, estimates for the rest, and the details of the best object."""
    spaces, nodes, fit, box = tables.spaces, tables.nodes, scratch.fit, scratch.search.best
    plain, full, cell_background = scratch.scores[0], scratch.scores[1], scratch.background[0]
    aspect = math.log(np.float64(box[2] / box[3]))
    background = log_background(
        tables.density, scratch.window.features, scratch.background[1], cell_background
    )
    best = -1
    for space in range(len(terms)):
        if not scratch.leading[space]:
            for term in range(PLAIN_TERMS, TERMS):
                terms[space, term] = np.nan
            continue
        plain_terms(
            spaces, space, scratch.window.features, background, aspect, fit.values, fit.point, terms[space]
        )
        node = full_terms(
            spaces, nodes, space, cell_background, aspect, effort.subsets, scratch.hypothesis[space],
            effort.robust, fit, scratch.costs, scratch.free_point, terms[space],
        )  # fmt: skip
        full[space] = spaces.log_prior[space]
        for term in range(TERMS):
            full[space] += tables.full_weights[term] * terms[space, term]
        if spaces.column[space] >= 0 and (best < 0 or full[space] > full[best]):
            best = space
            details[OCCLUDED], details[BEST_SPACE], details[BEST_NODE] = terms[space, OUTLIERS], space, node
            read_pose(nodes, space, node, scratch.costs[0], details[AZIMUTH:])
            read_heats(nodes, space, node, scratch.free_point, scratch.heats)
            for i in range(len(fit.residual)):
                scratch.best_residual[i] = fit.residual[i]
            for cell in range(len(fit.keep)):
                scratch.best_keep[cell] = fit.keep[cell]
    _estimate_others(spaces.column, scratch.leading, plain, full)
    for i in range(4):
        details[i] = box[i]


@inlined_kernel
def _report_heat(tables: Tables, kelvin_per_level: float, scratch: Scratch, details: np.ndarray) -> None:
    """For each part the surer of line and thermometer, if that is sure enough; and their mean."""
    heats, space, node = scratch.heats, int(details[BEST_SPACE]), int(details[BEST_NODE])
    if scratch.hypothesis[space] == WHOLE:  # the thermometer would read the occluder
        make_thumbnail(scratch.window.patches[0], scratch.thumbnail)
        read_thermometer(tables.thermometers, space, node, scratch.thumbnail, kelvin_per_level, heats)
    total = shown = 0.0
    for part in range(heats.shape[1]):
        details[PARTS + part] = np.nan
        if heats[1, part] < _LARGEST_HEAT_ERROR:
            details[PARTS + part] = min(max(heats[0, part], 0.0), 1.0)
            total += details[PARTS + part]
            shown += 1
    details[HEAT] = total / shown


@inner_kernel
def _estimate_others(column: np.ndarray, leading: np.ndarray, plain: np.ndarray, full: np.ndarray) -> None:
    """An eigenspace with no full fit trails each leader that outranked it by at least its plain deficit."""
    for space in range(len(column)):
        if not leading[space]:
            full[space] = np.inf
            for other in range(len(column)):
                if (
                    leading[other]
                    and (column[other] < 0) == (column[space] < 0)
                    and plain[other] >= plain[space]
                ):
                    full[space] = min(full[space], full[other] + plain[space] - plain[other])
