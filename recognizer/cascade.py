"""The order of work for a batch of regions: rank, search the window, fit the leaders, score."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels import borrowing_kernel, inlined_kernel, inner_kernel
from .appearance import Appearance, describe
from .background import CellDensity, log_background
from .covered_columns import bridge_covered
from .cropping import Surroundings, Window, resample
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
    weighted_score,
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
_MOST_COVERED_FOR_HEAT = 0.15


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
    covered: np.ndarray  # (size,) 1 for the window's columns that the silhouette shows to be hidden
    thumbnail: np.ndarray
    heats: np.ndarray  # (2, parts): value, error
    best_residual: np.ndarray  # (features,) of the last region's best label
    best_keep: np.ndarray  # (cells,)


class _Seen(NamedTuple):
    """What every eigenspace needs to know of the current window, besides its features."""

    background: float  # log density
    aspect: float  # log of width over height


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
    appearance, search, window = tables.appearance, scratch.search, scratch.window
    for region in range(len(boxes)):
        box, own = boxes[region], terms[region]
        start_search(search, box)
        # One loop serves the box, the trials and the best of them: each call is a copy to compile.
        first, last, covered = True, effort.window_rounds == 0, 0.0
        while True:
            trial = search.best if last else search.trial
            resample(appearance, around.planes[region], around.layout[region], trial, window)
            shape = np.float64(trial[2] / trial[3])
            if effort.robust and appearance.silhouette:
                covered = bridge_covered(window.patches, appearance.margin, shape, scratch.covered)
            describe(appearance, window.patches, window.work, window.features)
            background = log_background(
                tables.density, window.features, scratch.background[1], scratch.background[0]
            )
            seen = _Seen(background, math.log(shape))
            if first or (last and effort.window_rounds > 1):  # one round moves too little to change them
                _find_leaders(tables, effort, seen, hints[region], scratch, own)
            if last:
                _fit_leaders(tables, effort, seen, scratch, own, details[region])
                break
            report_trial(search, box, _lead(tables, effort.subsets, seen, scratch, own))
            first, last = False, not next_trial(search, box, effort.window_rounds)
        details[region, OCCLUDED] = max(details[region, OCCLUDED], covered)
        _report_heat(tables, kelvin_per_level, covered, scratch, details[region])
        label_odds(tables.spaces.column, scratch.scores[1], out[region])


@inner_kernel
def _find_leaders(
    tables: Tables, effort: Effort, seen: _Seen, hint: int, scratch: Scratch, terms: np.ndarray
) -> None:
    """By plain projection; but if one of those leaders fits a subset best, all get that chance."""
    spaces, scores, leading = tables.spaces, scratch.scores[0], scratch.leading
    for turn in range(3):  # all eigenspaces plainly, the leaders on subsets, the others on subsets
        first: int = np.int64(0)  # type: ignore[assignment]  # a literal would compile its callees twice
        hidden, last = False, len(effort.subsets.members) if turn else 0
        for space in range(len(terms)):
            if turn == 0 or leading[space] == (turn == 1):
                scratch.hypothesis[space], saving = _project(
                    spaces, effort.subsets, space, first, last, seen, scratch, terms[space]
                )
                scores[space] = weighted_score(spaces, space, tables.plain_weights, terms[space])
                scores[space] += saving * tables.plain_weights[PLAIN_FIT]
                hidden |= spaces.column[space] >= 0 and scratch.hypothesis[space] != WHOLE
        if turn != 1:
            _choose_leaders(spaces.column, scores, effort.leaders, hint, leading)
        elif not hidden:
            break


@inner_kernel
def _lead(tables: Tables, subsets: Subsets, seen: _Seen, scratch: Scratch, terms: np.ndarray) -> float:
    """The best object's lead over the best clutter: each leader on its subset, with its nearest line."""
    spaces, weights = tables.spaces, tables.full_weights
    best = clutter = -np.inf
    for space in range(len(terms)):
        if not scratch.leading[space]:
            continue
        own, hypothesis = terms[space], scratch.hypothesis[space]
        saving = _project(spaces, subsets, space, max(hypothesis, 0), hypothesis + 1, seen, scratch, own)[1]
        quick_terms(spaces, tables.nodes, space, seen.aspect, scratch.fit.point, scratch.costs, own)
        score = weighted_score(spaces, space, weights, own) + saving * (weights[PLAIN_FIT] + weights[FIT])
        if spaces.column[space] < 0:
            clutter = max(clutter, score)
        else:
            best = max(best, score)
    return best - clutter if clutter > -np.inf else best


@inner_kernel
def _project(
    spaces: Spaces,
    subsets: Subsets,
    space: int,
    first: int,
    last: int,
    seen: _Seen,
    scratch: Scratch,
    terms: np.ndarray,
) -> tuple[int, float]:
    """Write the plain terms. Returns the best of the subsets `first` to `last`, and the nats it saves."""
    fit = scratch.fit
    plain_terms(
        spaces, space, scratch.window.features, seen.background, seen.aspect, fit.values, fit.point, terms
    )
    if first >= last:
        return WHOLE, 0.0
    whole = terms[PLAIN_FIT] + terms[PLAIN_DISTANCE] + terms[PLAIN_VOLUME]
    return best_hypothesis(spaces, subsets, space, first, last, scratch.background[0], whole, fit)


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
    tables: Tables, effort: Effort, seen: _Seen, scratch: Scratch, terms: np.ndarray, details: np.ndarray
) -> None:
    """Full scores for the leaders, estimates for the rest, and the details of the best object."""
    spaces, nodes, fit, box = tables.spaces, tables.nodes, scratch.fit, scratch.search.best
    plain, full, cell_background = scratch.scores[0], scratch.scores[1], scratch.background[0]
    background, aspect = seen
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
        full[space] = weighted_score(spaces, space, tables.full_weights, terms[space])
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


@inner_kernel
def _report_heat(
    tables: Tables, kelvin_per_level: float, covered: float, scratch: Scratch, details: np.ndarray
) -> None:
    """For each part the surer of line and thermometer, if that is sure enough; and their mean."""
    heats, space, node = scratch.heats, int(details[BEST_SPACE]), int(details[BEST_NODE])
    # The thermometer would read an occluder.
    if scratch.hypothesis[space] == WHOLE and covered < _MOST_COVERED_FOR_HEAT:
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
