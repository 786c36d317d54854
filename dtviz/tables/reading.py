"""The ways in: a whole table, a table in chunks, and a lone column."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from dtviz.errors import DtvizError
from dtviz.model import Feature
from dtviz.tables.column import Column
from dtviz.tables.files import is_file, read_file
from dtviz.tables.memory import cells_of, is_cell, is_instance, table_in_memory
from dtviz.tables.options import ReadOptions, table_options
from dtviz.tables.source import Source
from dtviz.tables.summaries import without_summaries
from dtviz.tables.table import Table, make_table


def read_table(
    given: Any,
    *,
    columns: Iterable[object] | None = None,
    categorical: Iterable[object] = (),
    **options: Unpack[ReadOptions],
) -> Table:
    """Read a file or a table in memory. Each column is typed when it is first used.

    `columns` keeps only those named, in that order. `categorical` names columns to be read as
    categories whatever they hold.
    """
    (table,) = _tables(given, Source(table_options(options)))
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


def read_chunks(
    given: Any, features: Sequence[Feature] = (), **options: Unpack[ReadOptions]
) -> Iterator[Table]:
    """A table to predict for, in pieces that fit in memory; always at least one.

    An empty row between others is kept, so that the answers line up with the rows of the file.
    """
    return _tables(given, Source(table_options(options), for_prediction=True), features)


def read_column(
    values: Any, name: str, *, categorical: bool = False, beside: Table | None = None
) -> Column:
    """Read a target or weights that come apart from their table, and share its options."""
    if len(getattr(values, "shape", ())) == 2 and values.shape[1] == 1:
        is_frame = is_instance(values, "pandas", "DataFrame")
        values = values.iloc[:, 0] if is_frame else np.asarray(values)[:, 0]
    if is_cell(values) and not hasattr(values, "__array__"):
        raise DtvizError(f"{name!r} must be a list or an array of values, not {values!r:.60}.")
    source = Source(beside.source.options, notes=beside.source.notes) if beside else Source()
    (column,) = make_table([name], [cells_of(values)], source).columns
    return column.as_categories() if categorical else column


def _tables(given: Any, source: Source, features: Sequence[Feature] = ()) -> Iterator[Table]:
    if isinstance(given, Table):
        yield given
    elif is_file(given):
        categories = {category for feature in features for category in feature.categories}
        for table in read_file(given, source):
            may_have_totals = table.source.is_untyped and table.is_whole
            yield without_summaries(table, categories) if may_have_totals else table
    else:
        yield table_in_memory(given, source)


def _names(names: Iterable[object] | None) -> Iterable[object]:
    return () if names is None else [names] if isinstance(names, str) else names
