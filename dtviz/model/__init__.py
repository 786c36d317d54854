"""The immutable model that every source is read into and every writer starts from."""

from dtviz.model.ensemble import Ensemble
from dtviz.model.features import UNSEEN, Feature, Label
from dtviz.model.tree import LEAF, NO_ANSWER, STOP, Split, Tree

__all__ = [
    "LEAF",
    "NO_ANSWER",
    "STOP",
    "UNSEEN",
    "Ensemble",
    "Feature",
    "Label",
    "Split",
    "Tree",
]
