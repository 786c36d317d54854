"""From a table to what a tree is trained on: the columns, the target and the rows' weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtviz.errors import DtvizError
from dtviz.learn.columns import choose_columns
from dtviz.learn.target import (
    LARGEST,
    check_scale,
    column_of,
    infer_task,
    is_present,
    read_target,
)
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import Feature, Label
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.features import label_text, position_of
from dtviz.options import FitOptions, ReadOptions
from dtviz.options.fitting import ClassWeights, is_amount
from dtviz.tables import Column, read_table


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    # The values, as in `Column`, of each feature that may be split. They are in the table's order,
    # which settles ties.
    columns: Mapping[int, Array]
    targets: Array  # Numbers, or positions in `classes`.
    classes: tuple[Label, ...]
    target_name: str | None
    criterion: str
    weights: Floats | None = None
    missing_marks: tuple[str, ...] = ()
    # As in `Ensemble`. The class weights are already a part of `weights`.
    event: int | None = None
    costs: tuple[float, ...] = ()
    class_weights: tuple[float, ...] = ()

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            columns={feature: values[rows] for feature, values in self.columns.items()},
            targets=self.targets[rows],
            weights=None if self.weights is None else self.weights[rows],
        )

    def encoded(self, rows: Ints, needed: Sequence[int]) -> Floats:
        """Some rows as a model reads them. Only the `needed` features are filled in."""
        matrix = np.zeros((len(rows), len(self.features)))
        for feature in needed:
            values = self.columns[feature][rows]
            is_category = self.features[feature].kind == "category"
            matrix[:, feature] = np.where(values < 0, np.nan, values) if is_category else values
        return matrix


@dataclass(frozen=True)
class Decisions:
    """What was decided for the user on the way to a `Dataset`."""

    task_reason: str
    left_out: Mapping[str, str]  # Each column that seemed to be no feature, and why.
    kept: Bools  # By row of the table: whether it is in the dataset.
    rows_without_target: int
    rows_without_weight: int
    notes: tuple[str, ...]
    quoted_columns: Mapping[str, str]  # For each note that quotes categories, their column.


def prepare_dataset(
    source: Any, given: Any, options: FitOptions, read_options: ReadOptions
) -> tuple[Dataset, Decisions]:
    """`given` is the target's name or its values."""
    table = read_table(source, read_options, options.categorical)
    target = read_target(table, given)
    y = target.column
    weights = None if options.weights is None else column_of(table, options.weights, "weights")
    names, left_out, notes = choose_columns(table, target, weights, options)

    known = is_present(y)
    if not known.any():
        raise DtvizError(f"No row has a value for {y.name!r}, so there is nothing to learn.")
    row_weights = None if weights is None else _row_weights(weights, known)
    kept = known if row_weights is None else known & (row_weights > 0)
    if not kept.all():
        rows = np.flatnonzero(kept)
        table, y = table.take(rows), y.take(rows)
        row_weights = None if row_weights is None else row_weights[rows]

    task, reason = infer_task(y, options)
    classes: tuple[Label, ...] = ()
    if task == "classification":
        advice = "For a target that is a quantity, set task to regression."
        check_limit(f"classes in {y.name!r}", y.n_distinct, MAX_CLASSES, advice)
        y = y.as_categories()
        classes = y.categories
        if target.labels:
            classes = tuple(target.labels[int(position)] for position in classes)
    else:
        check_scale(y)
    class_weights: tuple[float, ...] = ()
    if options.class_weights is not None:
        class_weights = _class_weights(options.class_weights, classes, y.values, row_weights)
        factors = np.array(class_weights)[y.values]
        row_weights = factors if row_weights is None else row_weights * factors

    # An array's columns have no names to be found by, so all of them keep their places.
    positions = {name: i for i, name in enumerate(names if table.named else table.names)}
    wanted = set(names)
    used = {column.name: column for column in table.columns if column.name in wanted}
    default_criterion = "gini" if classes else "squared_error"
    dataset = Dataset(
        features=tuple(used[name].feature if name in used else Feature(name) for name in positions),
        columns={positions[name]: _narrowed(column.values) for name, column in used.items()},
        targets=y.values,
        classes=classes,
        # A series such as `frame.age > 40` keeps the name of the column that it was made from.
        target_name=None if target.name in used else target.name,
        criterion=default_criterion if options.criterion == "auto" else options.criterion,
        weights=row_weights,
        missing_marks=table.source.options.missing_marks,
        event=None if options.event is None else position_of(options.event, classes, "class"),
        costs=() if options.costs is None else _by_class(options.costs, classes, "cost"),
        class_weights=class_weights if len(set(class_weights)) > 1 else (),
    )
    n_dropped = int(np.count_nonzero(~known)), int(np.count_nonzero(known & ~kept))
    notes = (*table.notes, *notes)  # Typing a column may add a note, so this comes last.
    return dataset, Decisions(
        reason, left_out, kept, *n_dropped, notes, table.source.quoted_columns
    )


def _narrowed(values: Array) -> Array:
    """The same values in a smaller type. Reading widened them, which can double a fit's memory."""
    if values.dtype.kind == "i":
        return values.astype(np.min_scalar_type(-1 - max(int(values.max()), 0)))
    if not values.flags.owndata:  # A view of the user's array takes no memory of ours.
        return values
    with np.errstate(over="ignore"):
        if (values[:8].astype(np.float32) != values[:8]).all():  # Most doubles show it at once.
            return values
        single = values.astype(np.float32)
    return single if np.array_equal(single, values, equal_nan=True) else values


def _row_weights(column: Column, needed: Bools) -> Floats:
    if column.kind == "category" and set(column.feature.categories) <= {False, True}:
        numbers = np.array([*column.feature.categories, np.nan], np.float64)[column.values]
    elif column.kind == "number":
        numbers = column.values
    else:
        raise DtvizError(f"Weights must be numbers, and {column.name!r} holds something else.")
    wrong = needed & ~((numbers >= 0) & (numbers <= LARGEST))
    if wrong.any():
        row = int(wrong.argmax())
        found = "blank" if np.isnan(numbers[row]) else label_text(float(numbers[row]))
        raise DtvizError(
            f"Weights must be finite numbers, 0 or more, but {column.name!r} is {found} "
            f"in row {row + 1} of the data."
        )
    if not numbers[needed].any():
        raise DtvizError("All the weights are zero, so there is nothing to learn.")
    return numbers


def _class_weights(
    wanted: ClassWeights, classes: tuple[Label, ...], codes: Ints, row_weights: Floats | None
) -> tuple[float, ...]:
    if isinstance(wanted, str) and wanted == "balanced":
        totals = np.bincount(codes, row_weights, len(classes))
        even = totals.sum() / np.count_nonzero(totals)
        return tuple((even / np.where(totals > 0, totals, even)).tolist())
    if not hasattr(wanted, "items"):
        raise DtvizError(f"class_weights is 'balanced' or a weight by class, not {wanted!r}.")
    return _by_class(wanted, classes, "weight")


def _by_class(given: Any, classes: tuple[Label, ...], what: str) -> tuple[float, ...]:
    """A weight or a cost for every class, which is 1 where none is given."""
    if not hasattr(given, "items"):
        raise DtvizError(f"Give each {what} by its class, as in {{{classes[0]!r}: 5}}.")
    amounts = [1.0] * len(classes)
    for label, amount in given.items():
        if not is_amount(amount) or not 0 < amount <= LARGEST:
            raise DtvizError(f"The {what} of class {label!r} must be above 0, not {amount!r}.")
        amounts[position_of(label, classes, "class")] = float(amount)
    return tuple(amounts)
