"""Trace each column of a Pipeline back to its raw feature, and fold the steps into the model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import UNSEEN, Ensemble, Feature
from dtviz.model.arrays import Array, Floats
from dtviz.readers.folding import Derived, fold
from dtviz.readers.sklearn.columns import column_names, is_a, is_blank
from dtviz.readers.sklearn.precision import FLOAT32_NOTE, in_float32, was_scaled_in_float32
from dtviz.readers.sklearn.steps import Column, Table, trace, transformers


def read_pipeline(pipeline: Any, read_inner: Callable[[Any], Ensemble]) -> Ensemble:
    steps, final = _flattened(pipeline)
    model = read_inner(final)
    if not steps:
        return model
    names = column_names(steps[0])
    table = Table([Column(index, name) for index, name in enumerate(names)])
    for step in steps:
        table = trace(step, table)
    columns = _columns_read(model, final, table)
    # To XGBoost, what a sparse matrix leaves out is missing rather than zero.
    drops_zeros = table.sparse and is_a(final, "XGBModel")
    features = _raw_features(model, names, columns)
    if drops_zeros:
        _check_zeros_go_with_blanks(model, features, columns)
    derived = {
        index: _derived(column, features[column.source], model.features[index], drops_zeros)
        for index, column in columns.items()
    }
    if is_a(final, "XGBModel") and (narrow := _float32_columns(model, features, columns, derived)):
        derived |= {index: in_float32(derived[index]) for index in narrow}
        model = replace(model, notes=(*model.notes, FLOAT32_NOTE))
    folded = fold(model, features, derived)
    return replace(folded, source=f"{model.source or 'dtviz'} in a Pipeline")


def _flattened(estimator: Any) -> tuple[list[Any], Any]:
    """The transformers in order, and the model, through any pipelines and searches at the end."""
    steps = []
    while is_a(estimator, "Pipeline") or hasattr(estimator, "best_estimator_"):
        if is_a(estimator, "Pipeline"):
            *earlier, estimator = (step for _, step in estimator.steps)
            steps += [each for step in earlier for each in transformers(step)]
        else:
            estimator = estimator.best_estimator_
    return steps, estimator


def _columns_read(model: Ensemble, final: Any, table: Table) -> dict[int, Column]:
    """The column behind each of the model's features."""
    if len(model.features) == len(table.columns):
        return dict(enumerate(table.columns))
    # A dtviz estimator leaves out the columns that only identify rows.
    by_name = dict(zip(column_names(final), table.columns, strict=False))
    if len(by_name) != len(table.columns) or any(f.name not in by_name for f in model.features):
        raise DtvizError(
            f"The Pipeline's steps give {len(table.columns)} columns, but its model was fitted on "
            f"{len(model.features)}. Fit the whole Pipeline again."
        )
    return {index: by_name[feature.name] for index, feature in enumerate(model.features)}


def _raw_features(
    model: Ensemble, names: Sequence[str], columns: dict[int, Column]
) -> list[Feature]:
    """Each raw column as the splits that use it see it, or else as any step does."""
    used = set(model.used_features)
    views: dict[int, list[Feature]] = {}
    for index in sorted(columns, key=lambda index: index not in used):
        column = columns[index]
        if not column.only_tells_blanks and (index in used or column.source not in views):
            view = column.feature or _unencoded(column, model.features[index], index in used)
            if view not in views.setdefault(column.source, []):
                views[column.source].append(view)
    return [_agreed(views.get(index) or [Feature(name)]) for index, name in enumerate(names)]


def _unencoded(column: Column, inner: Feature, is_used: bool) -> Feature:
    """A raw column that no encoder touches is of the kind that the model takes it for."""
    complete = inner.complete and not column.fills
    if inner.kind == "category" and column.keeps_numbers:
        return column.with_sentinels(replace(inner, name=column.name, complete=complete))
    if column.sentinels and is_used:
        raise DtvizError(
            f"An imputer takes {column.sentinels[0]!r} in {column.name!r} for missing, "
            "which no threshold can express. Use NaN for blanks and fit again."
        )
    return Feature(column.name, "date" if inner.kind == "date" else "number", complete=complete)


def _agreed(views: list[Feature]) -> Feature:
    if len({replace(view, complete=False) for view in views}) > 1:
        raise DtvizError(
            f"The Pipeline reads {views[0].name!r} in two ways, as a number and as categories or "
            "as two sets of them. Copy the column and fit again."
        )
    return min(views, key=lambda view: view.complete)


def _float32_columns(
    model: Ensemble, raw: Sequence[Feature], columns: dict[int, Column], derived: dict[int, Derived]
) -> list[int]:
    scaled = [
        index
        for index in model.used_features
        if raw[columns[index].source].kind == "number" and not columns[index].keeps_numbers
    ]
    unknown = {index: derived[index] for index in scaled if columns[index].was_float32 is None}
    known = [index for index in scaled if columns[index].was_float32]
    return [*known, *unknown] if was_scaled_in_float32(model, unknown) else known


def _derived(column: Column, raw: Feature, inner: Feature, drops_zeros: bool) -> Derived:
    def compute(encoded: Floats) -> Floats:
        values = column.values(raw, encoded)
        if inner.kind == "category":
            return _codes(values, inner)
        numbers = np.asarray(values, np.float64)
        if drops_zeros and raw.kind == "category":
            return np.where(numbers == 0, np.nan, numbers)
        return numbers

    return Derived(column.source, compute, column.keeps_numbers)


def _codes(values: Array, feature: Feature) -> Floats:
    codes = {category: code for code, category in enumerate(feature.categories)}
    return np.array([np.nan if is_blank(x) else codes.get(x, UNSEEN) for x in values.tolist()])


def _check_zeros_go_with_blanks(
    model: Ensemble, features: Sequence[Feature], columns: dict[int, Column]
) -> None:
    for tree in model.trees:
        differs = (model.boundaries(tree) < 0) != tree.missing
        for index in np.unique(tree.feature[differs & (tree.n_children > 0)]).tolist():
            if (raw := features[columns[index].source]).kind != "category":
                raise DtvizError(
                    f"The Pipeline hands XGBoost a sparse matrix, so a zero in {raw.name!r} counts "
                    "as missing, which no threshold can express. Set sparse_threshold=0 on the "
                    "ColumnTransformer and fit again."
                )
