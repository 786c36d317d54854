"""From a table to what is to be learned: the task, the columns, the rows and their weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from dtviz.errors import DtvizError, suggest
from dtviz.learn.identifiers import identifies_rows
from dtviz.learn.options import ClassWeights, Settings, is_amount, read_options, settings_from
from dtviz.limits import MAX_CLASSES, check_limit
from dtviz.model import Feature, Label
from dtviz.model.arrays import Array, Bools, Floats, Ints
from dtviz.model.features import label_text
from dtviz.tables import Column, Table, read_column, read_table
from dtviz.wording.phrases import plural

_MOST_INFERRED_CLASSES = 10
_SMALLEST, _LARGEST = 1e-130, 1e150  # Of targets and weights, whose squares must be doubles too.


@dataclass(frozen=True)
class Problem:
    features: tuple[Feature, ...]
    columns: Mapping[int, Array]  # The values of the features that may be split, as in `Column`.
    targets: Array  # Numbers, or positions in `classes`.
    classes: tuple[Label, ...]
    target_name: str | None
    criterion: str
    weights: Floats | None = None

    @property
    def n_rows(self) -> int:
        return len(self.targets)

    def take(self, rows: Ints) -> "Problem":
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
class Choices:
    """What was decided for the user on the way to a `Problem`."""

    settings: Settings  # As given.
    task_reason: str
    left_out: Mapping[str, str]  # Each identifying column, and why it seems so.
    kept: Bools  # By row of the table.
    rows_without_target: int
    rows_without_weight: int
    table_notes: tuple[str, ...]


def pose(source: Any, target: Any, options: Mapping[str, Any]) -> tuple[Problem, Choices]:
    settings = settings_from(options)
    table = read_table(source, categorical=settings.categorical, **read_options(options))
    answers = column_of(table, target, "target")
    weights = None if settings.weights is None else column_of(table, settings.weights, "weights")
    roles = [column.name for column in (answers, weights) if column and _is_in(table, column)]
    names, left_out = _candidates(table, roles, settings)

    known = is_present(answers)
    if not known.any():
        raise DtvizError(f"No row has a value for {answers.name!r}, so there is nothing to learn.")
    row_weights = None if weights is None else _row_weights(weights, known)
    kept = known if row_weights is None else known & (row_weights > 0)
    if not kept.all():
        rows = np.flatnonzero(kept)
        table, answers = table.take(rows), answers.take(rows)
        row_weights = None if row_weights is None else row_weights[rows]

    is_classification, reason = _infer_task(answers, settings)
    if is_classification:
        advice = "For a target that is a quantity, set task to regression."
        check_limit(f"classes in {answers.name!r}", answers.n_distinct, MAX_CLASSES, advice)
        answers = answers.as_categories()
    classes = answers.feature.categories
    if settings.class_weights is not None:
        factors = _class_factors(settings.class_weights, answers, row_weights)[answers.values]
        row_weights = factors if row_weights is None else row_weights * factors

    # An array's columns have no names to be found by, so all of them keep their places.
    listed = [column for column in table.columns if not table.named or column.name in names]
    target_name = answers.name if isinstance(target, str | Integral) else _name_of(target)
    default_criterion = "gini" if is_classification else "squared_error"
    problem = Problem(
        features=tuple(c.feature if c.name in names else Feature(c.name) for c in listed),
        columns={i: _narrowed(c.values) for i, c in enumerate(listed) if c.name in names},
        targets=answers.values,
        classes=classes,
        # A series such as `frame.age > 40` keeps the name of the column that it was made from.
        target_name=None if target_name in names else target_name,
        criterion=default_criterion if settings.criterion == "auto" else settings.criterion,
        weights=row_weights,
    )
    n_dropped = int(np.count_nonzero(~known)), int(np.count_nonzero(known & ~kept))
    notes = table.notes
    if options.get("missing") is not None:
        notes += ("The model does not keep the missing option. Give it again when predicting.",)
    return problem, Choices(settings, reason, left_out, kept, *n_dropped, notes)


def column_of(table: Table, given: Any, role: str) -> Column:
    """The column that `given` names, or whose values it holds."""
    if isinstance(given, str | Integral):
        return table.column(given)
    if isinstance(given, tuple | list) and len(given) != table.n_rows:
        name = " ".join(map(str, given))  # As a table names a column with several header rows.
        if name in table.names:
            raise DtvizError(f"Give {role} as the one name {name!r}.")
    if not hasattr(given, "__len__") or getattr(given, "shape", None) == ():
        raise DtvizError(
            f"Give {role} as a column's name or as a value for each row, not {given!r}. "
            f"{suggest(given, table.names)}"
        )
    if len(given) != table.n_rows:
        raise DtvizError(
            f"The table has {plural(table.n_rows, 'row')}, but {role} has "
            f"{plural(len(given), 'value')}. Give one for each row."
        )
    return read_column(given, _name_of(given) or role)


def is_present(column: Column) -> Bools:
    return column.values >= 0 if column.kind == "category" else ~np.isnan(column.values)


def _is_in(table: Table, column: Column) -> bool:
    """Whether the table holds this column, as it does in `fit(frame, frame["y"])` too."""
    twin = table.find(column.name) if column.name in table.names else None
    return twin is not None and np.array_equal(twin.values, column.values, equal_nan=True)


def _narrowed(values: Array) -> Array:
    """A smaller copy in place of an array that reading made, where that changes no value."""
    if values.dtype.kind == "i":
        return values.astype(np.min_scalar_type(-1 - max(int(values.max()), 0)))
    with np.errstate(over="ignore"):
        if values.flags.owndata and (values[:8].astype(np.float32) == values[:8]).any():
            single = values.astype(np.float32)
            return single if np.array_equal(single, values, equal_nan=True) else values
    return values


def _name_of(values: Any) -> str | None:
    """The name of a series, or of a frame's only column."""
    columns = list(getattr(values, "columns", ()))
    name = columns[0] if len(columns) == 1 else getattr(values, "name", None)
    return str(name) if isinstance(name, str) and name else None


def _candidates(
    table: Table, roles: list[str], settings: Settings
) -> tuple[set[str], dict[str, str]]:
    """The names of the columns to learn from, and those left out as identifiers."""
    ignored = {table.column(name).name for name in settings.ignore}
    if settings.features is not None:
        names = {table.column(name).name for name in settings.features} - ignored
        for name in names.intersection(roles):
            raise DtvizError(
                f"{name!r} is the target or the weights, so a tree cannot split on it."
            )
    else:
        names = {table.column(name).name for name in table.names} - ignored - set(roles)
    if not names:
        raise DtvizError("No column is left to learn from. A tree needs one besides the target.")
    left_out = {}
    if settings.features is None:
        for position, column in enumerate(table.columns):
            if column.name in names:
                is_first = position == 0 and table.named
                if reason := identifies_rows(column, is_first, is_alone=len(names) == 1):
                    left_out[column.name] = reason
    return names - left_out.keys(), left_out


def _infer_task(answers: Column, settings: Settings) -> tuple[bool, str]:
    """Whether to classify, and why."""
    name = repr(answers.name)
    wishes = {}
    if answers.kind == "category":
        wishes[True] = f"{name} holds categories"
    if settings.task != "auto":
        wishes.setdefault(settings.task == "classification", f"the task was set to {settings.task}")
    if settings.criterion != "auto":
        by_classes = settings.criterion != "squared_error"
        wishes.setdefault(by_classes, f"the criterion is {settings.criterion}")
    if settings.class_weights is not None:
        wishes.setdefault(True, "there are class weights")
    if len(wishes) > 1:
        raise DtvizError(
            f"The task is unclear: {wishes[True]}, but {wishes[False]}. Change one of them."
        )
    if answers.kind == "date":
        raise DtvizError(f"The target {name} holds dates. Turn them into numbers or categories.")
    if not wishes:
        n_values = answers.n_distinct if answers.whole else 0
        few = n_values <= min(_MOST_INFERRED_CLASSES, max(4, len(answers.values) // 2))
        if n_values and few:
            return True, f"{name} holds only {plural(n_values, 'different whole number')}"
        wishes[False] = f"{name} holds numbers"
    largest = np.abs(answers.values).max() if False in wishes else 0
    if largest and not _SMALLEST <= largest <= _LARGEST:
        raise DtvizError(
            f"The target {name} reaches {largest:g}, and regression needs a scale between "
            f"{_SMALLEST:g} and {_LARGEST:g}. Blank or rescale such values."
        )
    return wishes.popitem()


def _row_weights(column: Column, needed: Bools) -> Floats:
    if column.kind == "category" and set(column.feature.categories) <= {False, True}:
        numbers = np.array([*column.feature.categories, np.nan], np.float64)[column.values]
    elif column.kind == "number":
        numbers = column.values
    else:
        raise DtvizError(f"Weights must be numbers, and {column.name!r} holds something else.")
    wrong = needed & ~((numbers >= 0) & (numbers <= _LARGEST))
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


def _class_factors(wanted: ClassWeights, answers: Column, row_weights: Floats | None) -> Floats:
    classes = answers.feature.categories
    if isinstance(wanted, str) and wanted == "balanced":
        totals = np.bincount(answers.values, row_weights, len(classes))
        return np.asarray(totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, 1))
    if not hasattr(wanted, "items"):
        raise DtvizError(f"class_weights is 'balanced' or a weight by class, not {wanted!r}.")
    # In the shell every class is spelt as text.
    positions = {key: i for i, label in enumerate(classes) for key in (label_text(label), label)}
    factors = np.ones(len(classes))
    for label, weight in wanted.items():
        if label not in positions:
            raise DtvizError(f"There is no class {label!r} to weigh. {suggest(label, classes)}")
        if not is_amount(weight) or not 0 < weight <= _LARGEST:
            raise DtvizError(f"The weight of class {label!r} must be above 0, not {weight!r}.")
        factors[positions[label]] = weight
    return factors
