"""Fitted scikit-learn trees, ensembles, searches and pipelines."""

from collections.abc import Callable
from typing import Any

from dtviz.errors import DtvizError
from dtviz.model import Ensemble
from dtviz.readers.sklearn.trees import (
    read_forest,
    read_gradient_boosting,
    read_histogram_boosting,
    read_tree,
)

# Each class, with the attribute that fitting gives it.
_READERS = {
    "BaseDecisionTree": ("tree_", read_tree),
    "ForestClassifier": ("estimators_", read_forest),
    "ForestRegressor": ("estimators_", read_forest),
    "BaseGradientBoosting": ("estimators_", read_gradient_boosting),
    "BaseHistGradientBoosting": ("_predictors", read_histogram_boosting),
}


def read_sklearn(fitted: Any, read_inner: Callable[[Any], Ensemble]) -> Ensemble:
    """`read_inner` reads what a wrapper holds, which may come from any library."""
    name = type(fitted).__name__
    for base in type(fitted).__mro__:
        if base.__name__ in _READERS:
            attribute, reader = _READERS[base.__name__]
            if not hasattr(fitted, attribute):
                raise DtvizError(f"This {name} is not fitted. Call fit first.")
            return reader(fitted)
    raise DtvizError(f"scikit-learn's {name} is not a model that dtviz reads.")
