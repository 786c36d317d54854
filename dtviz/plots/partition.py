"""Cut the plane of two columns into the rectangles on which a model's answer is constant.

Coordinates are encoded values, so a category is a band of width 1 around its code.
"""

from typing import NamedTuple

import numpy as np

from dtviz.model import Ensemble, predict
from dtviz.model.arrays import Floats
from dtviz.model.binary import BinaryForest, binary_forest
from dtviz.model.precision import ZERO_BAND

MOST_CUTS = 1000  # Along one axis of an ensemble's grid; a figure has about as many pixels.
_VALUES_AT_ONCE = 4_000_000
_OFF_CENTRE = 0.618  # The centre is often exactly 0, which some splits count as missing.


class AxisRange(NamedTuple):
    feature: int | None  # None for an axis that the model does not read.
    low: float
    high: float


class Partition(NamedTuple):
    """A tree has `spans`: each rectangle's two ends, along each axis. An ensemble has `edges`:
    the lines of a grid along each axis, whose cells are listed row by row."""

    values: Floats  # Numbers, or positions of classes; NaN where there is no answer.
    margins: Floats  # How far the class's probability is ahead of the next.
    spans: tuple[Floats, ...] = ()
    edges: tuple[Floats, ...] = ()
    is_exact: bool = True


def tree_rectangles(model: Ensemble, ranges: list[AxisRange], matrix: Floats) -> Partition:
    """At a split on another column, take the branch of most of the rows that get there."""
    forest = binary_forest(model)
    inputs, table = forest.inputs.tolist(), forest.nodes
    boundaries, input_of, children = (
        table[name].tolist() for name in ("boundary", "input", "children")
    )
    places = {axis.feature: 2 * index for index, axis in enumerate(ranges)}
    boxes, examples = [], []
    pending = [(0, [end for axis in ranges for end in axis[1:]], np.arange(len(matrix)))]
    while pending:
        node, box, rows = pending.pop()
        (low, high, missing), boundary = children[node], boundaries[node]
        if low == node:
            boxes.append(box)
            examples.append(rows[0])
            continue
        feature, zero_missing = inputs[input_of[node]]
        x = matrix[rows, feature]
        if zero_missing and feature not in places:
            x[abs(x) <= ZERO_BAND] = np.nan
        branches = [(low, rows[x <= boundary]), (high, rows[x > boundary])]
        if feature not in places:
            child, rows = max(
                [*branches, (missing, rows[np.isnan(x)])], key=lambda pair: len(pair[1])
            )
            pending.append((child, box, rows))
            continue
        place = places[feature]
        start, end = box[place : place + 2]
        spans = (start, min(end, boundary)), (max(start, boundary), end)
        for (child, its_rows), span in zip(branches, spans, strict=True):
            if span[0] < span[1]:
                # A part with no rows uses its parent's, to have values for the other columns.
                part = [*box[:place], *span, *box[place + 2 :]]
                pending.append((child, part, its_rows if len(its_rows) else rows[:100]))
    across, up = np.hsplit(np.array(boxes), 2)
    answers = _answers(model, ranges, matrix[examples], [_inside(*across.T), _inside(*up.T)])
    return Partition(*answers, spans=(across, up))


def ensemble_grid(model: Ensemble, ranges: list[AxisRange], held: Floats) -> Partition:
    """The other columns have the values of the encoded row `held`."""
    forest = binary_forest(model)
    cuts = [_cuts(forest, axis) for axis in ranges]
    edges = tuple(map(_thinned, cuts))
    xs, ys = (grid.ravel() for grid in np.meshgrid(*(_inside(e[:-1], e[1:]) for e in edges)))
    size = _VALUES_AT_ONCE // (len(held) + len(model.classes)) + 1
    parts = []
    for start in range(0, len(xs), size):
        points = [xs[start : start + size], ys[start : start + size]]
        parts.append(_answers(model, ranges, np.tile(held, (len(points[0]), 1)), points))
    values, margins = map(np.concatenate, zip(*parts, strict=True))
    is_exact = sum(map(len, edges)) == sum(map(len, cuts))
    return Partition(values, margins, edges=edges, is_exact=is_exact)


def _cuts(forest: BinaryForest, axis: AxisRange) -> Floats:
    reading = np.flatnonzero(forest.inputs["feature"] == axis.feature)
    cuts = forest.nodes["boundary"][np.isin(forest.nodes["input"], reading)]
    return np.unique([axis.low, axis.high, *cuts[(cuts > axis.low) & (cuts < axis.high)]])


def _thinned(edges: Floats) -> Floats:
    if len(edges) <= MOST_CUTS + 2:
        return edges
    slots = np.floor((edges - edges[0]) / (edges[-1] - edges[0]) * MOST_CUTS)
    return edges[np.unique(slots, return_index=True)[1]]


def _inside(starts: Floats, ends: Floats) -> Floats:
    """A point within each span. A span includes its end, but not its start."""
    return np.maximum(starts + _OFF_CENTRE * (ends - starts), np.nextafter(starts, np.inf))


def _answers(
    model: Ensemble, ranges: list[AxisRange], matrix: Floats, points: list[Floats]
) -> tuple[Floats, Floats]:
    """The values and margins of the rows of `matrix`, once they are moved to these points."""
    for (feature, *_), along in zip(ranges, points, strict=True):
        if feature is not None:
            matrix[:, feature] = along.round() if model.is_category[feature] else along
    if not model.classes:
        return predict.predict(model, matrix), np.ones(len(matrix))
    indices, shares = predict.class_indices(model, matrix), predict.probabilities(model, matrix)
    rows = np.arange(len(matrix))
    own = shares[rows, indices]
    shares[rows, indices] = 0
    return np.where(indices < 0, np.nan, indices), (own - shares.max(axis=1)).clip(0, 1)
