"""From a table to what a tree is trained on: the columns, the target and the rows' weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from dtviz.errors import DtvizError
from dtviz.learn.columns import choose_columns
from dtviz.learn.multiples import rounded_up
from dtviz.learn.ordering import in_order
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
from dtviz.tables import Column, read_table


class Top(NamedTuple):
    """The leaves of an existing tree, below which a tree is to grow.

    The grown tree's root then stands for all of the existing splits. It splits on `feature`, a
    made-up column that holds each row's leaf.
    """

    feature: int
    leaves: Ints  # By row.
    ranges: Floats  # By leaf: the lowest and the highest mean that `monotone` allows below it.


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    # The values, as in `Column`, of each feature that may be split. They are in the table's order,
    # which settles ties.
    columns: Mapping[int, Array]
    targets: Array  # Numbers, or positions in `classes`.
    classes: tuple[Label, ...]
    target_name: str | None
    weights: Floats | None = None
    missing_marks: tuple[str, ...] = ()
    top: Top | None = None

    # `settling` fills in the rest. These are as in `Ensemble`, and `weights` includes the classes'.
    criterion: str | None = None
    event: int | None = None
    costs: tuple[float, ...] = ()
    class_weights: tuple[float, ...] = ()
    fitted_with: Mapping[str, Any] = field(default_factory=dict)
    # By feature: 1 or -1, as the mean or the second class's share must rise or fall with it.
    directions: Mapping[int, int] = field(default_factory=dict)
    steps: Mapping[int, float] = field(default_factory=dict)  # By feature, from `round_to`.
    whole: frozenset[int] = frozenset()  # The features that are cut at whole numbers.

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            columns={feature: values[rows] for feature, values in self.columns.items()},
            targets=self.targets[rows],
            weights=None if self.weights is None else self.weights[rows],
            top=self.top and self.top._replace(leaves=self.top.leaves[rows]),
        )

    def feature_named(self, name: object) -> int:
        return position_of(name, [feature.name for feature in self.features], "input column")

    def ranked_values(self, feature: int, rows: Ints | slice = slice(None)) -> Array:
        """A column's values as the search sees them. Those between two allowed cuts are equal."""
        values = self.columns[feature][rows]
        return rounded_up(values, self.steps[feature]) if feature in self.steps else values

    def encoded(self, rows: Ints, needed: Sequence[int]) -> Floats:
        """Some rows as a model reads them. Only the `needed` features are filled in."""
        columns = {**self.columns, self.top.feature: self.top.leaves} if self.top else self.columns
        matrix = np.zeros((len(rows), len(self.features)))
        for feature in needed:
            values = columns[feature][rows]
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


def read_dataset(
    source: Any,
    given: Any,
    options: FitOptions,
    read_options: ReadOptions,
    needs_columns: bool = True,
) -> tuple[Dataset, Decisions]:
    """`given` is the target's name or its values."""
    table = read_table(source, read_options, (*options.categorical, *(options.ordered or ())))
    orders = {table.column(name).name: order for name, order in (options.ordered or {}).items()}
    target = read_target(table, given)
    y = target.column
    weights = None if options.weights is None else column_of(table, options.weights, "weights")
    names, left_out, notes = choose_columns(table, target, weights, options, needs_columns)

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
    # An array's columns have no names to be found by, so all of them keep their places.
    positions = {name: i for i, name in enumerate(names if table.named else table.names)}
    wanted = set(names)
    used = {column.name: column for column in table.columns if column.name in wanted}
    features = {name: column.feature for name, column in used.items()}
    values = {name: column.values for name, column in used.items()}
    for name, order in orders.items():
        if name in used:
            features[name], new_codes = in_order(features[name], order)
            values[name] = new_codes[values[name]]
    dataset = Dataset(
        features=tuple(features.get(name) or Feature(name) for name in positions),
        columns={positions[name]: _narrowed(each) for name, each in values.items()},
        targets=y.values,
        classes=classes,
        # A series such as `frame.age > 40` keeps the name of the column that it was made from.
        target_name=None if target.name in used else target.name,
        weights=row_weights,
        missing_marks=table.source.options.missing_marks,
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
            f"Weights must be numbers from 0 to {LARGEST:g}, but {column.name!r} is {found} "
            f"in row {row + 1} of the data."
        )
    if not numbers[needed].any():
        raise DtvizError("All the weights are zero, so there is nothing to learn.")
    return numbers
