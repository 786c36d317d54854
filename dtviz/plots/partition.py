"""Cut the plane of two columns into the rectangles on which a model's answer is constant.

Coordinates are encoded values, so a category is a band of width 1 around its code.
"""

from typing import NamedTuple

import numpy as np

from dtviz.model import Ensemble, predict
from dtviz.model.arrays import Floats
from dtviz.model.binary import BinaryForest, binary_forest
from dtviz.model.precision import ZERO_BAND

MOST_CUTS = 1000  # Along one side of an ensemble's grid; a figure has about as many pixels.
_VALUES_AT_ONCE = 4_000_000
_OFF_CENTRE = 0.618  # The centre is often exactly 0, which some splits count as missing.


class Side(NamedTuple):
    feature: int | None  # None for an axis that the model does not read.
    low: float
    high: float


class Partition(NamedTuple):
    """A tree has `spans`: each rectangle's two ends, along each side. An ensemble has `edges`:
    the lines of a grid along each side, whose cells are listed row by row."""

    values: Floats  # Numbers, or positions of classes; NaN where there is no answer.
    leads: Floats  # How far the class's probability is ahead of the next.
    spans: tuple[Floats, ...] = ()
    edges: tuple[Floats, ...] = ()
    is_exact: bool = True


def tree_rectangles(model: Ensemble, sides: list[Side], matrix: Floats) -> Partition:
    """At a split on another column, take the branch of most of the rows that get there."""
    forest = binary_forest(model)
    inputs, table = forest.inputs.tolist(), forest.nodes
    boundaries, input_of, exits = (
        table[name].tolist() for name in ("boundary", "input", "children")
    )
    places = {side.feature: 2 * axis for axis, side in enumerate(sides)}
    boxes, examples = [], []
    pending = [(0, [end for side in sides for end in side[1:]], np.arange(len(matrix)))]
    while pending:
        step, box, rows = pending.pop()
        (low, high, missing), boundary = exits[step], boundaries[step]
        if low == step:
            boxes.append(box)
            examples.append(rows[0])
            continue
        feature, blanks_zero = inputs[input_of[step]]
        x = matrix[rows, feature]
        if blanks_zero and feature not in places:
            x[abs(x) <= ZERO_BAND] = np.nan
        takers = [(low, rows[x <= boundary]), (high, rows[x > boundary])]
        if feature not in places:
            way, rows = max([*takers, (missing, rows[np.isnan(x)])], key=lambda pair: len(pair[1]))
            pending.append((way, box, rows))
            continue
        place = places[feature]
        start, end = box[place : place + 2]
        spans = (start, min(end, boundary)), (max(start, boundary), end)
        for (way, taking), span in zip(takers, spans, strict=True):
            if span[0] < span[1]:
                # An empty part borrows rows from beside it, for their other columns.
                part = [*box[:place], *span, *box[place + 2 :]]
                pending.append((way, part, taking if len(taking) else rows[:100]))
    across, up = np.hsplit(np.array(boxes), 2)
    answers = _answers(model, sides, matrix[examples], [_inside(*across.T), _inside(*up.T)])
    return Partition(*answers, spans=(across, up))


def ensemble_grid(model: Ensemble, sides: list[Side], held: Floats) -> Partition:
    """The other columns have the values of the encoded row `held`."""
    forest = binary_forest(model)
    cuts = [_cuts(forest, side) for side in sides]
    edges = tuple(map(_thinned, cuts))
    xs, ys = (grid.ravel() for grid in np.meshgrid(*(_inside(e[:-1], e[1:]) for e in edges)))
    size = _VALUES_AT_ONCE // (len(held) + len(model.classes)) + 1
    parts = []
    for start in range(0, len(xs), size):
        points = [xs[start : start + size], ys[start : start + size]]
        parts.append(_answers(model, sides, np.tile(held, (len(points[0]), 1)), points))
    values, leads = map(np.concatenate, zip(*parts, strict=True))
    is_exact = sum(map(len, edges)) == sum(map(len, cuts))
    return Partition(values, leads, edges=edges, is_exact=is_exact)


def _cuts(forest: BinaryForest, side: Side) -> Floats:
    reading = np.flatnonzero(forest.inputs["feature"] == side.feature)
    cuts = forest.nodes["boundary"][np.isin(forest.nodes["input"], reading)]
    return np.unique([side.low, side.high, *cuts[(cuts > side.low) & (cuts < side.high)]])


def _thinned(edges: Floats) -> Floats:
    if len(edges) <= MOST_CUTS + 2:
        return edges
    slots = np.floor((edges - edges[0]) / (edges[-1] - edges[0]) * MOST_CUTS)
    return edges[np.unique(slots, return_index=True)[1]]


def _inside(starts: Floats, ends: Floats) -> Floats:
    """A point of each span, which holds its end and not its start."""
    return np.maximum(starts + _OFF_CENTRE * (ends - starts), np.nextafter(starts, np.inf))


def _answers(
    model: Ensemble, sides: list[Side], matrix: Floats, points: list[Floats]
) -> tuple[Floats, Floats]:
    """The values and leads of the rows of `matrix`, once they are moved to these points."""
    for (feature, *_), along in zip(sides, points, strict=True):
        if feature is not None:
            matrix[:, feature] = along.round() if model.is_category[feature] else along
    if not model.classes:
        return predict.predict(model, matrix), np.ones(len(matrix))
    indices, shares = predict.class_indices(model, matrix), predict.probabilities(model, matrix)
    rows = np.arange(len(matrix))
    own = shares[rows, indices]
    shares[rows, indices] = 0
    return np.where(indices < 0, np.nan, indices), (own - shares.max(axis=1)).clip(0, 1)
