"""Put each column's values into at most 256 bins, and turn a split of bins into a tree's split."""

from typing import NamedTuple

import numpy as np

from dtviz.learn.assembly import column_thresholds
from dtviz.learn.dataset import Dataset
from dtviz.model import STOP, UNSEEN, Ensemble
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.build import Node

_MOST_CUTS = 254  # With a bin above the last cut and one for missing values, they fill a byte.
_MOST_MODEL_CUTS = 190


class BinnedColumn(NamedTuple):
    """The last bin holds the missing values."""

    feature: int
    bins: Array  # By row.
    n_bins: int
    is_unordered: bool
    # For categories, the one in each bin. A further bin holds the rarest and the unseen ones.
    codes: Ints | None = None


def binned_columns(model: Ensemble, dataset: Dataset) -> list[BinnedColumn]:
    """The dataset's columns hold encoded values, which the model's own thresholds help to bin."""
    features = np.concatenate([tree.feature for tree in model.trees])
    boundaries = np.concatenate([model.boundaries(tree) for tree in model.trees])
    return [
        _binned_categories(dataset, index)
        if dataset.features[index].kind == "category"
        else _binned_numbers(dataset, index, boundaries[features == index])
        for index in dataset.columns
    ]


def _binned_numbers(dataset: Dataset, index: int, boundaries: Floats) -> BinnedColumn:
    """The model's output steps at its own thresholds, so they come first. Quantiles fill up."""
    values = dataset.ranked_values(index)
    present = np.sort(values[~np.isnan(values)])
    tops = np.unique(present)[:-1]  # The highest value of each bin but the last.
    if len(tops) > _MOST_CUTS:
        below = np.searchsorted(present, boundaries, "right") - 1
        own = _thinned(np.unique(present[below[below >= 0]]), _MOST_MODEL_CUTS)
        tops = np.union1d(own, _thinned(present, _MOST_CUTS - len(own)))
    bins = np.where(np.isnan(values), len(tops) + 1, np.searchsorted(tops, values))
    return BinnedColumn(index, bins.astype(np.uint8), len(tops) + 2, False)


def _thinned(values: Floats, most: int) -> Floats:
    if len(values) <= most:
        return values
    return values[np.arange(1, most + 1) * len(values) // (most + 1)]


def _binned_categories(dataset: Dataset, index: int) -> BinnedColumn:
    feature, values = dataset.features[index], dataset.columns[index]
    is_missing = np.isnan(values)
    row_codes = np.where(is_missing, UNSEEN, values).astype(np.int64)
    counts = np.bincount(row_codes[row_codes >= 0], minlength=len(feature.categories))
    codes = np.sort(np.argsort(-counts, kind="stable")[:_MOST_CUTS])
    bin_of = np.full(len(counts) + 1, len(codes))  # UNSEEN indexes the last entry.
    bin_of[codes] = np.arange(len(codes))
    bins = np.where(is_missing, len(codes) + 1, bin_of[row_codes])
    in_order = feature.ordered and len(codes) == len(counts) and not (bins == len(codes)).any()
    return BinnedColumn(index, bins.astype(np.uint8), len(codes) + 2, not in_order, codes)


def split_node(
    dataset: Dataset, column: BinnedColumn, sides: Bools, rows: Ints, children: list[Node]
) -> Node:
    """The node that sends these rows to `children` as `sides` sends their bins."""
    sizes = np.bincount(column.bins[rows], minlength=column.n_bins)
    if not sizes[:-1][~sides[:-1]].any():  # A branch that has only missing values comes second.
        sides, children = ~sides, children[::-1]
    # As in a fit, missing values take the larger branch where there were none to learn from.
    missing = int(sides[-1] if sizes[-1] else 2 * sizes[sides].sum() > len(rows))
    if column.codes is not None:
        is_listed = sizes[:-2] > 0 if column.is_unordered else True
        groups = [column.codes[is_listed & (sides[:-2] == side)].tolist() for side in (0, 1)]
        other = int(sides[-2]) if sizes[-2] else STOP
        return Node(
            children, column.feature, missing=missing, other=other, groups=(*map(tuple, groups),)
        )
    values, is_high = dataset.ranked_values(column.feature, rows), sides[column.bins[rows]]
    order = np.argsort(values, kind="stable")  # Missing values sort last.
    n_low = np.count_nonzero(~is_high & ~np.isnan(values))
    low, high = rows[order[n_low - 1 : n_low + 1], None]
    (threshold,) = column_thresholds(dataset, column.feature, low, high).tolist()
    strict = dataset.features[column.feature].kind != "number" and threshold < np.inf
    return Node(children, column.feature, threshold, strict, missing)
