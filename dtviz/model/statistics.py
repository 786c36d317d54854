"""Figures that follow from what a tree's nodes hold."""

from dataclasses import replace

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Floats
from dtviz.model.build import STATISTICS
from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import LEAF, Tree


def gini_of(shares: Floats) -> Floats:
    """Over the last axis, which holds class shares that sum to 1."""
    return np.asarray(1 - np.square(shares).sum(axis=-1))


def entropy_of(shares: Floats) -> Floats:
    """In bits, over the last axis."""
    return np.asarray(0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def node_weights(tree: Tree) -> Floats | None:
    """How much training data reached each node: its weight where there is one, else its rows."""
    return tree.rows if tree.weight is None else tree.weight


def node_impurities(model: Ensemble, tree: Tree) -> Floats | None:
    if tree.impurity is not None or not model.values_are_probabilities:
        return tree.impurity
    measure = {"gini": gini_of, "entropy": entropy_of, "gain_ratio": entropy_of}
    return measure[model.criterion](tree.value) if model.criterion in measure else None


def node_gains(model: Ensemble, tree: Tree) -> Floats | None:
    """By node: the fall in impurity from the node to its children, weighted by their sizes."""
    impurities, weights = node_impurities(model, tree), node_weights(tree)
    if impurities is None or weights is None:
        return None
    below = np.bincount(tree.parent[1:], (impurities * weights)[1:], tree.n_nodes)
    with np.errstate(all="ignore"):
        return np.where(tree.feature == LEAF, np.nan, np.maximum(impurities - below / weights, 0))


def importances(model: Ensemble) -> Floats | None:
    """Each feature's share of the gain of all splits, or None where gains are unknown."""
    totals = np.zeros(len(model.features))
    for tree in model.trees:
        splits = tree.feature != LEAF
        gains = tree.gain
        if gains is None and splits.any():
            per_row, weights = node_gains(model, tree), node_weights(tree)
            if per_row is None or weights is None:
                return None
            gains = per_row * weights
        if gains is not None:
            totals += np.bincount(tree.feature[splits], np.nan_to_num(gains[splits]), len(totals))
    return totals / (totals.sum() or 1)


def ranked_importances(model: Ensemble) -> dict[str, float]:
    shares = importances(model)
    if shares is None:
        raise DtvizError(
            "This model does not record the gains of its splits, so has no importances."
        )
    return {model.features[i].name: float(shares[i]) for i in np.argsort(-shares, kind="stable")}


def without_stale_statistics(model: Ensemble) -> Ensemble:
    """The model without its counts and gains, if its splits were edited after training."""
    if not model.stale:
        return model
    blanks = dict.fromkeys(STATISTICS)
    trees = tuple(replace(tree, **blanks) for tree in model.trees)  # type: ignore[arg-type]
    note = "The splits were edited after training, so the stored counts are not shown."
    return replace(model, trees=trees, criterion=None, stale=False, notes=(*model.notes, note))
