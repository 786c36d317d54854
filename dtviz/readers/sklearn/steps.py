"""What each kind of transformer makes of its columns, as functions of the raw values."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import UNSEEN, Feature
from dtviz.model.arrays import Array, Floats
from dtviz.readers.boosters import not_fitted
from dtviz.readers.sklearn.columns import category_feature, is_a, is_blank

Operation = Callable[[Array], Array]


class _Unseen:
    """Stands for any category that no step has met."""


@dataclass(frozen=True)
class Column:
    """One column between two steps: a raw column and what has been done to it so far."""

    source: int
    name: str
    operations: tuple[Operation, ...] = ()
    feature: Feature | None = None  # The raw categories, once an encoder has named them.
    keeps_numbers: bool = True  # No present value has changed.
    fills: bool = False  # An imputer has been through it.
    sentinels: tuple[Any, ...] = ()  # Values other than blanks that an imputer replaces.
    only_tells_blanks: bool = False
    was_float32: bool | None = None  # In training, where a step tells.
    is_narrow: bool = False  # An encoder made it float32 or less.
    blank: float | None = np.nan  # How the training rows spelled a blank.
    # What `operations` take for each category, a blank and an unseen one.
    start: Array | None = None

    def then(self, operation: Operation, **changes: Any) -> "Column":
        changes = {"keeps_numbers": False, **changes}
        return replace(self, operations=(*self.operations, operation), **changes)

    def values(self, raw: Feature, encoded: Floats) -> Array:
        """What the column holds for these encoded values of the raw feature."""
        values: Array = encoded
        if raw.kind == "category":
            start = self.start
            if start is None:
                start = np.array([*raw.categories, self.blank, _Unseen], object)
            values = start[np.nan_to_num(encoded, nan=len(raw.categories)).astype(int)]
        for operation in self.operations:
            values = operation(values)
        return values

    def worked_out(self) -> "Column":
        """The same column, for its thousands of dummies to share rather than each compute."""
        if self.feature is None:
            return self
        codes = np.array([*range(len(self.feature.categories)), np.nan, UNSEEN])
        return replace(self, start=self.values(self.feature, codes), operations=())

    def with_sentinels(self, feature: Feature) -> Feature:
        extra = [each for each in self.sentinels if each not in feature.categories]
        return replace(feature, categories=(*feature.categories, *extra))


class Table(NamedTuple):
    columns: list[Column]
    sparse: bool = False


def transformers(step: Any) -> list[Any]:
    """The steps that change rows, with Pipelines unpacked. Samplers act in training only."""
    if is_a(step, "Pipeline"):
        return [each for _, inner in step.steps for each in transformers(inner)]
    is_identity = type(step).__name__ == "FunctionTransformer" and step.func is None
    if step is None or isinstance(step, str) or is_identity or hasattr(step, "fit_resample"):
        return []
    _kind(step)  # Refuse early what cannot be folded.
    return [step]


def trace(step: Any, table: Table) -> Table:
    for each in transformers(step):
        if (dtype := _fitted_dtype(each)) is not None:
            known = [replace(column, was_float32=dtype == np.float32) for column in table.columns]
            table = Table(known, table.sparse)
        table = _TRACERS[_kind(each)](each, table)
    return table


def _fitted_dtype(step: Any) -> Any:
    """The type of the rows in training, where the step keeps it. A StandardScaler does not."""
    for name in ("data_min_", "max_abs_", "center_"):
        if (figures := getattr(step, name, None)) is not None:
            return figures.dtype
    return getattr(step, "_fit_dtype", None)


def _kind(step: Any) -> str:
    method = getattr(type(step), "transform", None)  # A subclass's own could do anything.
    if str(getattr(method, "__module__", "")).startswith("sklearn."):
        for name in _TRACERS:
            if is_a(step, name):
                if not hasattr(step, "n_features_in_"):
                    raise not_fitted(step)
                return name
    raise DtvizError(
        f"The Pipeline's step {type(step).__name__} cannot be folded into the tree. Load the last "
        "step alone, `dtviz.load(pipeline[-1])`, and give it transformed rows."
    )


def _column_transformer(step: Any, table: Table) -> Table:
    parts = {}
    for name, transformer, _ in step.transformers_:
        chosen = [table.columns[index] for index in step._transformer_to_input_indices[name]]
        if chosen and transformer != "drop":
            parts[name] = trace(transformer, Table(chosen, table.sparse))
    return Table(_joined(parts, step.transformer_weights), step.sparse_output_)


def _feature_union(step: Any, table: Table) -> Table:
    parts = {name: trace(each, table) for name, each in step.transformer_list if each != "drop"}
    return Table(_joined(parts, step.transformer_weights), any(t.sparse for t in parts.values()))


def _joined(parts: dict[str, Table], weights: dict[str, float] | None) -> list[Column]:
    columns = []
    for name, part in parts.items():
        weight = (weights or {}).get(name)
        if weight is not None and weight <= 0:
            raise DtvizError(f"The transformer {name!r} has a weight that is not positive.")
        columns += [c if weight is None else c.then(_by(np.multiply, weight)) for c in part.columns]
    return columns


def _selector(step: Any, table: Table) -> Table:
    return Table([table.columns[index] for index in step.get_support(indices=True)], table.sparse)


def _by(operator: Callable[[Array, float], Array], operand: float) -> Operation:
    """As an operation in place, which keeps the precision of a float32 table."""

    def apply(values: Array) -> Array:
        numbers = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
        return operator(numbers, operand).astype(numbers.dtype, copy=False)

    return apply


def _narrowing(operator: Callable[[Array, float], Array]) -> Callable[[Array, float], Array]:
    return lambda values, operand: operator(values, values.dtype.type(operand))


def _arithmetic(table: Table, *stages: tuple[Callable[[Array, float], Array], Any]) -> Table:
    """Each stage is an operator and its operand, one per column; None skips the stage."""
    columns = table.columns
    if any(column.is_narrow for column in columns):
        raise DtvizError("A scaler follows an encoder whose dtype is not float64. Set that.")
    for operator, operands in stages:
        if operands is not None:
            if operator is np.divide and table.sparse:  # As scikit-learn scales a sparse matrix.
                operator, operands = np.multiply, 1 / operands
            pairs = zip(columns, np.broadcast_to(operands, len(columns)), strict=True)
            columns = [column.then(_by(operator, operand)) for column, operand in pairs]
    return Table(columns, table.sparse)


def _clipping(step: Any, low: float, high: float) -> list[tuple[Any, float]]:
    return [(np.maximum, low), (np.minimum, high)] if getattr(step, "clip", False) else []


def _standard_scaler(step: Any, table: Table) -> Table:
    mean = step.mean_ if step.with_mean else None
    divide = np.divide if table.sparse else _narrowing(np.divide)
    return _arithmetic(table, (_narrowing(np.subtract), mean), (divide, step.scale_))


def _robust_scaler(step: Any, table: Table) -> Table:
    return _arithmetic(table, (np.subtract, step.center_), (np.divide, step.scale_))


def _min_max_scaler(step: Any, table: Table) -> Table:
    clipping = _clipping(step, *step.feature_range)
    return _arithmetic(table, (np.multiply, step.scale_), (np.add, step.min_), *clipping)


def _max_abs_scaler(step: Any, table: Table) -> Table:
    return _arithmetic(table, (np.divide, step.scale_), *_clipping(step, -1, 1))


def _binarizer(step: Any, table: Table) -> Table:
    return _arithmetic(table, (np.greater, step.threshold))


def _matches(sentinel: Any, values: Array) -> Array:
    if not is_blank(sentinel):
        return np.asarray(values == sentinel)
    if values.dtype != object:
        return np.isnan(values)
    # An imputer that looks for NaN passes over None.
    skips_none = isinstance(sentinel, float)
    return np.array([is_blank(x) and not (x is None and skips_none) for x in values])


def _filled(sentinel: Any, fill: Any, values: Array) -> Array:
    return np.where(_matches(sentinel, values), np.array(fill, values.dtype), values)


def _sentinels(step: Any, column: Column) -> tuple[Any, ...]:
    if is_blank(step.missing_values) or column.feature or column.only_tells_blanks:
        return column.sentinels
    return (*column.sentinels, step.missing_values)


def _imputer(step: Any, table: Table) -> Table:
    if table.sparse:
        raise DtvizError("A SimpleImputer on a sparse matrix cannot be folded into the tree.")
    dtype = getattr(step, "_fill_dtype", step.statistics_.dtype)
    columns = [
        column.then(
            partial(_filled, step.missing_values, np.array(fill).astype(dtype).item()),
            keeps_numbers=column.keeps_numbers,
            fills=True,
            sentinels=_sentinels(step, column),
        )
        for column, fill in zip(table.columns, step.statistics_.tolist(), strict=True)
        if step.keep_empty_features or fill is None or not is_blank(fill)  # Only NaN marks empty.
    ]
    return Table(columns + (_indicator(step.indicator_, table).columns if step.indicator_ else []))


def _indicator(step: Any, table: Table) -> Table:
    if table.sparse or not is_blank(step.missing_values):
        raise DtvizError("A missing-value indicator is folded only where it marks blank cells.")
    mark = partial(_matches, step.missing_values)
    marked = [table.columns[index] for index in step.features_]
    columns = [each.then(mark, only_tells_blanks=each.feature is None) for each in marked]
    return Table(columns, step.sparse is True)


def _encoder(step: Any, table: Table) -> Table:
    """Ask the encoder itself what it makes of each category, of an unseen one and of a blank."""
    columns = []
    start = 0
    encodings = _encodings(step)
    is_narrow = encodings.dtype in (np.float16, np.float32)
    for index, column in enumerate(table.columns):
        categories = step.categories_[index]
        if column.feature is None and not column.only_tells_blanks:
            column = _as_categories(column, categories)
        width = _width(step, index)
        rows = {_key(category): row for row, category in enumerate(categories.tolist())}
        column = column.then(partial(_look_up, rows), is_narrow=is_narrow).worked_out()
        columns += [column.then(partial(_output, encodings, start + k)) for k in range(width)]
        start += width
    return Table(columns, getattr(step, "sparse_output", False))


def _as_categories(column: Column, categories: Array) -> Column:
    if not column.keeps_numbers:
        raise DtvizError(f"{column.name!r} is scaled and then encoded. Encode the raw column.")
    feature = column.with_sentinels(category_feature(column.name, categories))
    feature = replace(feature, complete=feature.complete and not column.fills)
    return replace(column, feature=feature, blank=None if categories[-1] is None else np.nan)


def _key(value: Any) -> Any:
    return np.nan if value is not None and is_blank(value) else value  # One NaN, found by identity.


def _width(encoder: Any, index: int) -> int:
    if is_a(encoder, "OneHotEncoder"):
        return int(encoder._n_features_outs[index])
    return len(encoder.classes_) if getattr(encoder, "target_type_", "") == "multiclass" else 1


def _look_up(rows: dict[Any, int], values: Array) -> Array:
    return np.array([rows.get(_key(value), UNSEEN) for value in values.tolist()])


def _output(encodings: Any, position: int, rows: Array) -> Array:
    column = encodings[:, [position]]
    return np.asarray((column.toarray() if hasattr(column, "toarray") else column)[rows, 0])


def _encodings(fitted: Any) -> Any:
    """The encoder's output where row `i` has each column's category `i`, and the last none."""
    encoder = copy.copy(fitted)
    encoder.__dict__.pop("feature_names_in_", None)
    encoder._sklearn_output_config = {"transform": "default"}
    if is_a(encoder, "OneHotEncoder"):
        encoder.sparse_output = True
        if encoder.handle_unknown == "error":  # Where it would raise, we may answer as we like.
            encoder.handle_unknown = "ignore"
    elif getattr(encoder, "handle_unknown", None) == "error":
        encoder.set_params(handle_unknown="use_encoded_value", unknown_value=np.nan)
        if np.dtype(encoder.dtype).kind != "f":
            encoder.dtype = np.float64
    sample = np.empty((max(map(len, encoder.categories_)) + 1, len(encoder.categories_)), object)
    for cells, categories in zip(sample.T, encoder.categories_, strict=True):
        cells[:] = _stranger(categories.tolist())
        cells[: len(categories)] = categories.tolist()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of the unseen category.
        outputs = encoder.transform(sample)
    return outputs.tocsc() if hasattr(outputs, "tocsc") else outputs


def _stranger(categories: list[Any]) -> Any:
    present = [category for category in categories if not is_blank(category)]
    if any(isinstance(category, str) for category in present):
        return max(present, key=len) + "?"
    return 2 * max(map(abs, present), default=0) + 2


_TRACERS: dict[str, Callable[[Any, Table], Table]] = {
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _feature_union,
    "SelectorMixin": _selector,
    "StandardScaler": _standard_scaler,
    "RobustScaler": _robust_scaler,
    "MinMaxScaler": _min_max_scaler,
    "MaxAbsScaler": _max_abs_scaler,
    "Binarizer": _binarizer,
    "SimpleImputer": _imputer,
    "MissingIndicator": _indicator,
    "OneHotEncoder": _encoder,
    "OrdinalEncoder": _encoder,
    "TargetEncoder": _encoder,
}
