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
from dtviz.readers.sklearn.steps import Column, Table, trace, transformers
from dtviz.readers.xgboost.sentinels import with_sentinel

_PRECISION_NOTES = {  # By `Column.was_float32`.
    True: "The Pipeline was fitted on float32 columns, so it is exact for those.",
    None: "The Pipeline does not record the type of its columns, so it is exact for float64 and "
    "integers. It may answer a float32 table otherwise.",
}
_TINY = float(np.finfo(np.float32).smallest_subnormal)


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
    features = _raw_features(model, names, columns)
    derived = {
        index: _derived(column, features[column.source], model.features[index])
        for index, column in columns.items()
    }
    if is_a(final, "XGBModel"):
        model, derived = _in_fitted_precision(model, features, columns, derived)
        # What a sparse matrix leaves out is missing rather than zero.
        if table.sparse and final.missing != 0:
            model, derived = _with_absent_zeros(model, features, derived)
    folded = fold(model, features, derived)
    return replace(
        folded, sparse_is_missing=False, source=f"{model.source or 'dtviz'} in a Pipeline"
    )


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


def _derived(column: Column, raw: Feature, inner: Feature) -> Derived:
    def compute(encoded: Floats) -> Floats:
        values = column.values(raw, encoded)
        return _codes(values, inner) if inner.kind == "category" else np.asarray(values, np.float64)

    return Derived(column.source, compute, column.keeps_numbers)


def _codes(values: Array, feature: Feature) -> Floats:
    codes = {category: code for code, category in enumerate(feature.categories)}
    return np.array([np.nan if is_blank(x) else codes.get(x, UNSEEN) for x in values.tolist()])


def _in_fitted_precision(
    model: Ensemble, raw: Sequence[Feature], columns: dict[int, Column], derived: dict[int, Derived]
) -> tuple[Ensemble, dict[int, Derived]]:
    """XGBoost's thresholds are scaled values of training rows, so the last bit of the arithmetic
    decides where all such rows go. Other libraries cut between rows.
    """
    records = {
        index: columns[index].was_float32
        for index in model.used_features
        if raw[columns[index].source].kind == "number" and not columns[index].keeps_numbers
    }
    narrowed = {index: _in_float32(derived[index]) for index in records if records[index]}
    notes = [note for record, note in _PRECISION_NOTES.items() if record in records.values()]
    model = replace(model, notes=(*model.notes, *notes), fitted_on_float32=bool(narrowed))
    return model, derived | narrowed


def _in_float32(column: Derived) -> Derived:
    return replace(column, compute=lambda values: column.compute(values.astype(np.float32)))


def _with_absent_zeros(
    model: Ensemble, raw: Sequence[Feature], derived: dict[int, Derived]
) -> tuple[Ensemble, dict[int, Derived]]:
    numbers = {index for index, column in derived.items() if raw[column.source].kind == "number"}
    stored = {index: _stored_sparsely(each, index in numbers) for index, each in derived.items()}
    return with_sentinel(model, 0, numbers), stored


def _stored_sparsely(column: Derived, is_number: bool) -> Derived:
    def compute(encoded: Floats) -> Floats:
        values = column.compute(encoded)
        if is_number:  # Only a true zero is left out, and not one that float32 makes.
            return np.where(abs(values) < _TINY, np.sign(values) * _TINY, values)
        return np.where(values == 0, np.nan, values)

    return Derived(column.source, compute)
