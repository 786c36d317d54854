"""Figures that follow from what a tree's nodes hold."""

from dataclasses import replace

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Floats
from dtviz.model.build import STATISTICS
from dtviz.model.ensemble import Ensemble, node_classes
from dtviz.model.events import event_of
from dtviz.model.tree import LEAF, STOP, Tree

STALE_NOTE = (
    "The splits were edited after training, so the stored counts and rates no longer hold. "
    "Count them again with refit (dtviz edit --refit)."
)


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
    """The model without its counts and gains, if its splits were edited after training.

    It still answers as it did, which is what a program written from it must do.
    """
    if not model.stale:
        return model
    blanks = dict.fromkeys(STATISTICS)
    trees = tuple(replace(tree, **blanks) for tree in model.trees)  # type: ignore[arg-type]
    notes = (*model.notes, STALE_NOTE)
    return replace(model, trees=trees, criterion=None, stale=False, notes=notes)


def as_shown(model: Ensemble) -> Ensemble:
    """The model for people to see. A tree whose splits were edited keeps only its predictions."""
    if not (model.stale and model.is_plain_tree):
        return without_stale_statistics(model)
    tree = model.trees[0]
    value = np.eye(len(model.classes))[node_classes(tree)] if model.classes else tree.value
    answers = ((tree.feature == LEAF) | tree.has_route(STOP)) & ~np.isnan(tree.value[:, 0])
    value, label = np.where(answers[:, None], value, np.nan), np.full_like(tree.label, -1)
    bare = replace(model, event=event_of(model), costs=(), class_weights=())
    return without_stale_statistics(replace(bare, trees=(replace(tree, value=value, label=label),)))
