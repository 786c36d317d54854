"""Sum up a table's rows in every node of a tree, from the node in which each row ends."""

from typing import NamedTuple

import numpy as np

from dtviz.model.arrays import Array, Floats, Ints
from dtviz.model.tree import Tree


class Tally(NamedTuple):
    """By node, under the names of `Tree`. A node with no rows has NaN for value and impurity."""

    rows: Floats
    weight: Floats | None
    counts: Floats | None
    value: Floats  # The share of each class, or the mean.
    impurity: Floats | None  # The variance. That of classes follows from `value`.


@np.errstate(all="ignore")
def tally(
    tree: Tree, ends: Ints, targets: Array, n_classes: int, weights: Floats | None = None
) -> Tally:
    """`targets` are positions among `n_classes` classes or, if that is 0, numbers."""
    rows = subtree_sums(tree, np.bincount(ends, None, tree.n_nodes))
    own_weight = np.bincount(ends, weights, tree.n_nodes)
    total = subtree_sums(tree, own_weight)
    weight = None if weights is None else total
    if n_classes:
        cells = ends.astype(np.int64) * n_classes + targets.astype(np.int64)

        def by_class(amounts: Floats | None) -> Floats:
            own = np.bincount(cells, amounts, tree.n_nodes * n_classes)
            return subtree_sums(tree, own.reshape(-1, n_classes))

        counts = by_class(None)
        shares = (counts if weights is None else by_class(weights)) / total[:, None]
        return Tally(rows, weight, counts, shares, None)

    def own_sums(amounts: Floats) -> Floats:
        weighted = amounts if weights is None else amounts * weights
        return np.asarray(np.bincount(ends, weighted, tree.n_nodes), np.float64)

    # Summing differences from one of a node's own targets keeps a constant target exact.
    own_mean = np.zeros(tree.n_nodes)
    own_mean[ends] = targets
    own_mean += np.nan_to_num(own_sums(targets - own_mean[ends]) / own_weight)
    mean = subtree_sums(tree, own_mean * own_weight) / total
    mean = np.where((own_weight == total) & (total > 0), own_mean, mean)
    # Squares add up within each group of rows, and between each group and the node above it.
    squares = own_sums((targets - own_mean[ends]) ** 2) + own_weight * (own_mean - mean) ** 2
    between = np.where(total > 0, total * (mean - mean[tree.parent]) ** 2, 0)
    squares = np.where(total > 0, squares, 0) + np.bincount(tree.parent[1:], between[1:], len(rows))
    return Tally(rows, weight, None, mean[:, None], subtree_sums(tree, squares) / total)


def own_part(tree: Tree, amounts: Floats) -> Floats:
    """The part of each node's amount, or row of amounts, that does not go on to its children."""
    own = amounts.copy()
    np.subtract.at(own, tree.parent[1:], amounts[1:])
    return np.where(own <= 1e-9 * amounts, 0.0, own)  # So little is rounding error.


def subtree_sums(tree: Tree, amounts: Array) -> Floats:
    """For each node, the sum of `amounts` over its subtree."""
    sums = np.array(amounts, np.float64)
    by_depth = np.argsort(tree.depths, kind="stable")
    levels = np.split(by_depth, np.cumsum(np.bincount(tree.depths))[:-1])
    for level in reversed(levels[1:]):
        np.add.at(sums, tree.parent[level], sums[level])
    return sums
