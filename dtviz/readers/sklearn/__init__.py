"""Fitted scikit-learn trees, ensembles, searches and pipelines."""

from typing import Any

from dtviz.errors import DtvizError
from dtviz.model import Ensemble
from dtviz.readers.boosters import not_fitted
from dtviz.readers.context import Context
from dtviz.readers.sklearn.columns import is_a
from dtviz.readers.sklearn.pipeline import read_pipeline
from dtviz.readers.sklearn.trees import (
    read_forest,
    read_gradient_boosting,
    read_histogram_boosting,
    read_tree,
)

# For each base class, an attribute that only a fitted model has, and the reader.
_READERS = {
    "BaseDecisionTree": ("tree_", read_tree),
    "ForestClassifier": ("estimators_", read_forest),
    "ForestRegressor": ("estimators_", read_forest),
    "BaseGradientBoosting": ("estimators_", read_gradient_boosting),
    "BaseHistGradientBoosting": ("_predictors", read_histogram_boosting),
}


def read_sklearn(fitted: Any, context: Context) -> Ensemble:
    name = type(fitted).__name__
    if is_a(fitted, "Pipeline"):
        return read_pipeline(fitted, context.read_inner)
    if is_a(fitted, "BaseSearchCV"):
        if not hasattr(fitted, "best_estimator_"):
            raise DtvizError(f"This {name} is not fitted. Call fit first, with refit on.")
        return context.read_inner(fitted.best_estimator_)
    if is_a(fitted, "FrozenEstimator"):
        return context.read_inner(fitted.estimator)
    for class_name, (attribute, reader) in _READERS.items():
        if is_a(fitted, class_name):
            if not hasattr(fitted, attribute):
                raise not_fitted(fitted)
            if not type(fitted).predict.__module__.startswith("sklearn."):
                raise DtvizError(f"{name} has a predict of its own, which dtviz cannot follow.")
            return reader(fitted)
    raise DtvizError(
        f"{name} is not a model that dtviz reads. From scikit-learn it reads decision trees, "
        "random and extra forests, gradient and histogram boosting, Pipelines and searches."
    )
