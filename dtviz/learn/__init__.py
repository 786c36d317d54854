"""From typed columns to a model: growing, pruning and judging trees."""

from dtviz.learn.collapsing import merge_alike
from dtviz.learn.fitting import Fit, fit_tree, size_curve
from dtviz.learn.gains import gains
from dtviz.learn.impurity import entropy, gini, information_gain
from dtviz.learn.report import Report
from dtviz.learn.scoring import Scores, cross_validate, score

__all__ = [
    "Fit",
    "Report",
    "Scores",
    "cross_validate",
    "entropy",
    "fit_tree",
    "gains",
    "gini",
    "information_gain",
    "merge_alike",
    "score",
    "size_curve",
]
