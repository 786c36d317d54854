"""The class that matters, its rate in each node, and decisions that weigh what a miss costs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from dtviz.model.arrays import Array, Floats
from dtviz.model.ensemble import Ensemble
from dtviz.model.tree import Tree


def event_of(model: Ensemble) -> int | None:
    """The class that was named as the event or else, of two, one with under a third of the rows."""
    if model.event is not None or not model.values_are_probabilities:
        return model.event
    return rare_class(class_rates(model, model.trees[0])[0])


def rare_class(amounts: Array) -> int | None:
    """Of two classes with so many rows each, the one that has under a third of them."""
    # A tree that was typed with bare labels has shares of 0 and 1, which say nothing of its rows.
    is_rare = len(amounts) == 2 and 0 < amounts.min() < amounts.sum() * (1 / 3 - 1e-12)
    return int(amounts.argmin()) if is_rare else None


def class_rates(model: Ensemble, tree: Tree) -> Floats:
    """Nodes × classes: the probabilities, with the effect of any known class weights undone."""
    if not model.class_weights or not knows_rates(model):
        return tree.value
    amounts = tree.value / np.array(model.class_weights)
    return np.asarray(amounts / amounts.sum(axis=1, keepdims=True))


def knows_rates(model: Ensemble) -> bool:
    """False where the source reweighted the classes and did not record by how much."""
    return not np.isnan(model.class_weights).any()


def with_cheapest_classes(tree: Tree, costs: Sequence[float]) -> Tree:
    """The tree in which each node predicts the class that would cost the most to miss."""
    if not costs:
        return tree
    at_stake = tree.value * np.array(costs)
    # Ties go to the first class, as they do without costs, and rounding must not decide them.
    chosen = (at_stake >= at_stake.max(axis=1, keepdims=True) * (1 - 1e-12)).argmax(axis=1)
    label = np.where(chosen == tree.value.argmax(axis=1), -1, chosen)
    return replace(tree, label=label.astype(np.int32))
