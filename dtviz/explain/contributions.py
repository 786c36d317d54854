"""Share a score among the columns, by Saabas's method.

Every node has a mean, that of the leaves beneath it. The change in the mean from a split to the
branch that a row takes is credited to the split's column. The changes along a path add up to the
leaf's value less the root's mean, so with the roots' means as a baseline they give the score.
"""

import numpy as np

from dtviz.model import LEAF, Ensemble, Tree
from dtviz.model.arrays import Floats, Ints
from dtviz.model.statistics import node_weights


class SaabasContributions:
    """Holds all trees' nodes end to end, so that a row climbs every tree at once."""

    def __init__(self, model: Ensemble) -> None:
        trees = model.trees
        self._shape = len(model.features), model.n_scores
        self._roots = np.cumsum([0, *(tree.n_nodes for tree in trees[:-1])])
        self._parent = np.concatenate([tree.parent for tree in trees])
        self._feature = np.concatenate([tree.feature for tree in trees])
        self._outputs = np.array([tree.output for tree in trees])
        width = max(tree.value.shape[1] for tree in trees)
        self._leaf_outputs, self._means = np.zeros((2, len(self._parent), width))
        starts = np.array(model.base)
        for tree, root in zip(trees, self._roots, strict=True):
            leaf_outputs = model.leaf_outputs(tree).astype(model.precision).astype(np.float64)
            place = np.s_[root : root + tree.n_nodes, : leaf_outputs.shape[1]]
            self._leaf_outputs[place], self._means[place] = leaf_outputs, _means(tree, leaf_outputs)
            starts[tree.output : tree.output + leaf_outputs.shape[1]] += self._means[place][0]
        self._factors = model.scale / np.array(model.divisors)
        self.baseline: Floats = starts * self._factors + model.offset

    def contributions(self, ends: Ints) -> Floats:
        """Features × scores, for a row that ends at these nodes."""
        width = self._means.shape[1]
        # The spare row takes LEAF's zeros, and the spare columns those of narrower trees.
        totals = np.zeros((self._shape[0] + 1, self._shape[1] + width))
        roots, scores = self._roots, self._outputs[:, None] + np.arange(width)
        nodes = roots + ends
        # A row that stops at a split takes its own value, and that split's column is credited.
        columns, changes = self._feature[nodes], self._leaf_outputs[nodes] - self._means[nodes]
        while len(nodes):
            np.add.at(totals, (columns[:, None], scores), changes)
            climbing = nodes != roots
            roots, scores, children = roots[climbing], scores[climbing], nodes[climbing]
            nodes = roots + self._parent[children]
            columns, changes = self._feature[nodes], self._means[children] - self._means[nodes]
        return np.asarray(totals[:-1, :-width] * self._factors)


def leaf_weights(tree: Tree) -> Floats | None:
    """By node, what a leaf counts for, and 0 for a split; None unless every leaf's is known."""
    weights = node_weights(tree)
    if weights is None:
        return None
    weights = np.where(tree.feature == LEAF, weights, 0)
    return weights if (weights >= 0).all() else None


def _means(tree: Tree, leaf_outputs: Floats) -> Floats:
    """Inner nodes' own values are not used: boosters omit them, or omit the learning rate."""
    is_leaf = (tree.feature == LEAF)[:, None]
    weights = leaf_weights(tree)
    # The small share makes the mean a plain one where no row reached any of the leaves.
    weights = is_leaf * 1e-100 + (0 if weights is None else weights[:, None])
    sums = np.hstack((weights, weights * np.where(is_leaf, leaf_outputs, 0)))
    order = np.argsort(tree.depths, kind="stable")
    levels = np.split(order, np.cumsum(np.bincount(tree.depths))[:-1])
    for level in reversed(levels[1:]):
        np.add.at(sums, tree.parent[level], sums[level])
    return np.where(is_leaf, leaf_outputs, sums[:, 1:] / sums[:, :1])
