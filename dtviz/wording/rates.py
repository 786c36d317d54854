"""The view in which every node shows the rate of one class, the event."""

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model.arrays import Floats
from dtviz.model.ensemble import Ensemble
from dtviz.model.events import class_rates, event_of, knows_rates
from dtviz.model.tree import Tree


def shown_event(model: Ensemble, rates: bool | None) -> int | None:
    """The class whose rate the nodes show under the option `rates`, or None."""
    if rates is not None and not rates:
        return None
    has_rates = model.values_are_probabilities and any(map(_has_rates, model.trees))
    event = event_of(model) if has_rates else None
    if event is not None or not rates:
        return event
    if not has_rates:
        raise DtvizError("This model's nodes hold no rates of classes, so leave rates out.")
    if len(model.classes) != 2:
        raise DtvizError("rates needs the class that matters. Name it with --event (event=).")
    first, second = class_rates(model, model.trees[0])[0]
    return 0 if first < second else 1


def _has_rates(tree: Tree) -> bool:
    """A tree that was typed with bare labels holds only 0 and 1, which are no rates."""
    return tree.counts is not None or tree.weight is not None or bool((tree.value % 1 > 0).any())


def row_weights(model: Ensemble, tree: Tree) -> Floats | None:
    """By node, the weight of its rows without class weights. None where that is just the rows."""
    weight = tree.weight
    if weight is None or (tree.rows is not None and not knows_rates(model)):
        return None
    if model.class_weights and knows_rates(model):
        weight = weight * (tree.value / np.array(model.class_weights)).sum(axis=1)
    is_rows = tree.rows is not None and np.allclose(weight, tree.rows, 1e-4, equal_nan=True)
    return None if is_rows else weight
