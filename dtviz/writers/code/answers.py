"""What each node of a tree gives a generated program."""

import numpy as np

from dtviz.model import Ensemble, Tree
from dtviz.model.arrays import Floats
from dtviz.model.predict import apply_link


def needs_arithmetic(model: Ensemble) -> bool:
    return len(model.trees) > 1 or not model.values_are_answers


def node_answers(model: Ensemble) -> tuple[list[list[float]], list[int]]:
    """Where no arithmetic is needed: each node's number or probabilities, and its class."""
    (tree,) = model.trees
    scores = model.leaf_outputs(tree).astype(model.precision)
    classes = np.where(tree.label >= 0, tree.label, scores.argmax(axis=1))
    return apply_link(model.link, scores).tolist(), classes.tolist()


def leaf_outputs(model: Ensemble, tree: Tree) -> Floats:
    return model.leaf_outputs(tree).astype(model.precision).astype(np.float64)


def rounded(model: Ensemble, number: float) -> float:
    """A constant of the model's arithmetic, in the precision in which it is used."""
    return float(np.dtype(model.precision).type(number))
