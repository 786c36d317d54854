"""The column to predict: where it comes from, and whether it holds classes or quantities."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from dtviz.errors import DtvizError, suggest
from dtviz.model import Label
from dtviz.model.arrays import Array, Bools
from dtviz.options import FitOptions
from dtviz.tables import Column, Table, read_column
from dtviz.wording.phrases import plural

_MOST_CLASSES = 10  # Of whole numbers that each occur twice on average.
_MOST_RARE_CLASSES, _LARGEST_RARE_CLASS = 4, 100  # Of whole numbers that occur less often.
SMALLEST, LARGEST = 1e-130, 1e150  # Of targets and weights, whose squares must be doubles too.


@dataclass(frozen=True)
class Target:
    column: Column
    name: str | None  # None for values that came without one.
    # The estimators must keep their classes exactly as given, so they pass positions in `labels`.
    labels: tuple[Label, ...] = ()


def read_target(table: Table, given: Any) -> Target:
    if isinstance(given, Target):
        _check_length(table, len(given.column.values), "target")
        return given
    column = column_of(table, given, "target")
    return Target(column, column.name if isinstance(given, str | Integral) else name_of(given))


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
    _check_length(table, len(given), role)
    return read_column(given, name_of(given) or role, beside=table)


def _check_length(table: Table, n_values: int, role: str) -> None:
    if n_values != table.n_rows:
        raise DtvizError(
            f"The table has {plural(table.n_rows, 'row')}, but {role} has "
            f"{plural(n_values, 'value')}. Give one for each row."
        )


def name_of(values: Any) -> str | None:
    """The name of a series, or of a frame's only column."""
    columns = list(getattr(values, "columns", ()))
    name = columns[0] if len(columns) == 1 else getattr(values, "name", None)
    return str(name) if isinstance(name, str) and name else None


def is_present(column: Column) -> Bools:
    return column.values >= 0 if column.kind == "category" else ~np.isnan(column.values)


def have_same_cells(column: Column, other: Column, labels: tuple[Label, ...] = ()) -> bool:
    """Whether two columns agree in every row. With `labels`, `other` holds positions in them."""
    for rows in (slice(64), slice(None)):  # The first rows tell nearly all columns apart.
        ours, theirs = _cells(column, rows), _cells(other, rows)
        if labels:
            theirs = np.array(labels, object)[theirs.astype(int)]
        both_missing = (ours != ours) & (theirs != theirs)
        if not ((ours == theirs) | both_missing).all():
            return False
    return True


def _cells(column: Column, rows: slice) -> Array:
    """Each row's label or number, with NaN where it is missing."""
    if column.kind != "category":
        return column.values[rows]
    return np.asarray(np.array([*column.categories, np.nan], object)[column.values[rows]])


def infer_task(target: Column, options: FitOptions) -> tuple[str, str]:
    """The task, "classification" or "regression", and the reason for it."""
    name = repr(target.name)
    if target.kind in ("date", "time") and options.task != "classification":
        raise DtvizError(
            f"The target {name} holds {target.kind}s. Turn them into numbers, or set task to "
            "classification to take each for a class."
        )
    reasons = {}
    if target.kind == "category":
        reasons["classification"] = f"{name} holds categories"
    if options.task != "auto":
        reasons.setdefault(options.task, f"the task was set to {options.task}")
    if options.criterion != "auto":
        task = "regression" if options.criterion == "squared_error" else "classification"
        reasons.setdefault(task, f"the criterion is {options.criterion}")
    if options.class_weights is not None:
        reasons.setdefault("classification", "there are class weights")
    if options.costs is not None or options.event is not None:
        reasons.setdefault("classification", "a class was named in event or costs")
    if len(reasons) > 1:
        raise DtvizError(
            f"The task is unclear: {reasons['classification']}, but {reasons['regression']}. "
            "Change one of them."
        )
    if reasons:
        return reasons.popitem()
    if _numbers_are_classes(target):
        count = plural(target.n_distinct, "different whole number")
        return "classification", f"{name} holds only {count}"
    return "regression", f"{name} holds numbers"


def _numbers_are_classes(target: Column) -> bool:
    """Classes repeat. Where a table is too short to show that, they are few and small."""
    if not target.is_integer or target.n_distinct > _MOST_CLASSES:
        return False
    if len(target.values) >= 2 * target.n_distinct:
        return True
    are_small = bool(np.abs(target.values).max() <= _LARGEST_RARE_CLASS)
    return are_small and target.n_distinct <= _MOST_RARE_CLASSES


def check_scale(target: Column) -> None:
    largest = np.abs(target.values).max()
    if largest and not SMALLEST <= largest <= LARGEST:
        raise DtvizError(
            f"The target {target.name!r} reaches {largest:g}, and regression needs a scale between "
            f"{SMALLEST:g} and {LARGEST:g}. Blank or rescale such values."
        )
