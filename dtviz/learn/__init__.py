"""From typed columns to a model: growing, pruning and judging trees."""

from dtviz.learn.collapsing import merge_alike
from dtviz.learn.cross_validation import cross_validate
from dtviz.learn.fitting import Fit, fit_tree, size_curve
from dtviz.learn.impurity import entropy, gini, information_gain
from dtviz.learn.report import Report
from dtviz.learn.scoring import Scores, score

__all__ = [
    "Fit",
    "Report",
    "Scores",
    "cross_validate",
    "entropy",
    "fit_tree",
    "gini",
    "information_gain",
    "merge_alike",
    "score",
    "size_curve",
]
