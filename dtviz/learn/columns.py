"""Choose the columns to learn from."""

from typing import NamedTuple

from dtviz.errors import DtvizError, listing
from dtviz.learn.identifiers import identifies_rows
from dtviz.learn.target import Target, have_same_cells
from dtviz.model import Label
from dtviz.options import FitOptions
from dtviz.tables import Column, Table

EQUALS_TARGET = "it equals the target"
_FEWEST_ROWS_OF_A_COPY = 5  # In fewer rows, as in a truth table, a real feature may well match.


class ChosenColumns(NamedTuple):
    names: list[str]  # In the order of the option `features`, or else of the table.
    left_out: dict[str, str]  # Each column that seemed to be no feature, and why.
    notes: tuple[str, ...] = ()


def choose_columns(
    table: Table, target: Target, weights: Column | None, options: FitOptions, needed: bool
) -> ChosenColumns:
    has_target = _is_in(table, target.column, target.labels)
    taken = {target.column.name} if has_target else set()
    if weights is not None and _is_in(table, weights):
        taken.add(weights.name)
    names = _wanted(table, options, taken)
    if needed and not names:
        raise DtvizError("No column is left to learn from. A tree needs one besides the target.")
    if options.features is not None:
        return ChosenColumns(names, {})

    left_out = {}
    for name in names:
        is_first = table.named and name == table.names[0]
        if reason := identifies_rows(table.column(name), is_first, is_alone=len(names) == 1):
            left_out[name] = reason
    chosen = ChosenColumns([name for name in names if name not in left_out], left_out)
    return chosen if has_target else _without_copies(chosen, table, target)


def _wanted(table: Table, options: FitOptions, taken: set[str]) -> list[str]:
    """The columns that the options allow. The `taken` ones are the target and the weights."""
    ignored = {table.column(name).name for name in options.ignore}
    if options.features is None:
        names = [name for name in table.names if name not in ignored and name not in taken]
    else:
        given = dict.fromkeys(table.column(name).name for name in options.features)
        names = [name for name in given if name not in ignored]
    for name in taken.intersection(names):
        raise DtvizError(f"{name!r} is the target or the weights, so a tree cannot split on it.")
    return names


def _without_copies(chosen: ChosenColumns, table: Table, target: Target) -> ChosenColumns:
    """Leave out the column that the target's values were taken from, as by `frame.y.values`."""
    copies = [
        name
        for name in chosen.names
        if have_same_cells(table.column(name), target.column, target.labels)
    ]
    if not copies:
        return chosen
    others = [name for name in chosen.names if name not in copies]
    # Values with a name of their own did not come from these columns, and an array is taken to
    # hold only features, as in scikit-learn.
    if target.name is None and table.named and table.n_rows >= _FEWEST_ROWS_OF_A_COPY and others:
        return ChosenColumns(others, chosen.left_out | dict.fromkeys(copies, EQUALS_TARGET))
    note = f"The target equals {listing(copies)}. If that is no feature, name it in ignore."
    return chosen._replace(notes=(note,))


def _is_in(table: Table, column: Column, labels: tuple[Label, ...] = ()) -> bool:
    """Whether the table holds this column, as it does in `fit(frame, frame["y"])` too."""
    if column.name not in table.names:
        return False
    namesake = table.column(column.name)
    return namesake is column or have_same_cells(namesake, column, labels)
