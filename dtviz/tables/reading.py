"""The ways in: a whole table, a table in chunks, and a lone column."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from dtviz.errors import DtvizError
from dtviz.tables.column import Column
from dtviz.tables.files import is_file, read_file
from dtviz.tables.memory import cells_of, is_cell, is_instance, table_in_memory
from dtviz.tables.options import ReadOptions, check_options
from dtviz.tables.raw import Origin
from dtviz.tables.table import Table, make_table


def read_table(
    source: Any,
    *,
    columns: Iterable[object] | None = None,
    categorical: Iterable[object] = (),
    **options: Unpack[ReadOptions],
) -> Table:
    """Read a file or a table in memory. Each column is typed when it is first used.

    `columns` keeps only those named, in that order. `categorical` names columns to be read as
    categories whatever they hold.
    """
    (table,) = _tables(source, options, in_chunks=False)
    if not table.columns:
        raise DtvizError("The table has no columns.")
    labelled = {table.column(name) for name in _names(categorical)}
    chosen = table.columns if columns is None else [table.column(name) for name in _names(columns)]
    if columns is None and len(set(table.names)) < len(table.names):
        for name in table.names:
            table.column(name)  # Refuses a name that two columns share.
    if columns is None and not labelled:
        return table
    typed = (column.as_categories() if column in labelled else column for column in chosen)
    return replace(table, columns=tuple(typed))


def read_chunks(source: Any, **options: Unpack[ReadOptions]) -> Iterator[Table]:
    """A table to predict for, in pieces that fit in memory; always at least one.

    An empty row between others is kept, so that the answers line up with the rows of the file.
    """
    return _tables(source, options, in_chunks=True)


def read_column(values: Any, name: str, *, categorical: bool = False) -> Column:
    """Read a target or weights that come apart from their table."""
    if len(getattr(values, "shape", ())) == 2 and values.shape[1] == 1:
        is_frame = is_instance(values, "pandas", "DataFrame")
        values = values.iloc[:, 0] if is_frame else np.asarray(values)[:, 0]
    if is_cell(values) and not hasattr(values, "__array__"):
        raise DtvizError(f"{name!r} must be a list or an array of values, not {values!r:.60}.")
    (column,) = make_table([name], [cells_of(values)], Origin({})).columns
    return column.as_categories() if categorical else column


def _tables(source: Any, options: ReadOptions, in_chunks: bool) -> Iterator[Table]:
    check_options(options)
    if isinstance(source, Table):
        return iter([source])
    if is_file(source):
        return read_file(source, Origin(options), in_chunks)
    return iter([table_in_memory(source, Origin(options))])


def _names(names: Iterable[object] | None) -> Iterable[object]:
    return () if names is None else [names] if isinstance(names, str) else names
